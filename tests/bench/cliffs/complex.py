def run(n: int, passes: int) -> int:
    g = {complex(x, y): True for x in range(n) for y in range(n) if (x * x + 3 * y) % 5}
    s = 0
    for _ in range(passes):
        for p in g:
            for d in (1j, 1 + 1j, 1, 1 - 1j, -1j, -1 - 1j, -1, -1 + 1j):
                if g.get(p + d):
                    s += 1
    return s


print(run(140, 16))
