def surface(n: int) -> int:
    space = [[["air"] * n for _ in range(n)] for _ in range(n)]
    stack, faces = [[0, 0, 0]], 0
    for x in range(1, n - 1):
        for y in range(1, n - 1):
            for z in range(1, n - 1):
                if (x * y + y * z * 3 + z * z + x) % 10 < 3:
                    space[x][y][z] = "rock"
    while stack:
        here = stack.pop()
        for step in ((1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, 1), (0, 0, -1)):
            x, y, z = near = [a + b for a, b in zip(here, step)]
            if all(0 <= i < n for i in near):
                if space[x][y][z] == "rock":
                    faces += 1
                elif space[x][y][z] == "air":
                    space[x][y][z] = "water"
                    stack.append(near)
    return faces


print(surface(50))
