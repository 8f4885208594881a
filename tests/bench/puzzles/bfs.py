from collections import deque


def explore(maze: list[str], start: tuple[int, int]) -> int:
    n, seen, queue = len(maze), {start: 0}, deque([start])
    while queue:
        r, c = here = queue.popleft()
        for dr, dc in ((0, 1), (1, 0), (0, -1), (-1, 0)):
            to = (r + dr, c + dc)
            if 0 <= to[0] < n and 0 <= to[1] < n and maze[to[0]][to[1]] != "#" and to not in seen:
                seen[to] = seen[here] + 1
                queue.append(to)
    return max(seen.values())


maze = [
    "".join("#" if (r * r * 7 + c * 13 + r * c) % 17 < 3 else "." for c in range(200))
    for r in range(200)
]
print(sum(explore(maze, (100, 7 * c)) for c in range(1, 6)))
