def run(n: int, steps: int) -> int:
    g = [[int((i * i + 7 * j + i * j) % 11 < 4) for j in range(n)] for i in range(n)]
    for _ in range(steps):
        h = [[0] * n for i in range(n)]
        for i in range(n):
            for j in range(n):
                c = 0
                for a, b in ((-1, -1), (-1, 0), (-1, 1), (0, -1), (0, 1), (1, -1), (1, 0), (1, 1)):
                    if 0 <= i + a < n and 0 <= j + b < n:
                        c += g[i + a][j + b]
                if c == 3 or c == 2 and g[i][j] == 1:
                    h[i][j] = 1
        g = h
    return sum(map(sum, g))


print(run(100, 36))
