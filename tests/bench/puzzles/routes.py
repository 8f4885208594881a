TOWNS = ["Ash", "Birch", "Cedar", "Elm", "Fir", "Larch", "Oak", "Pine"]
DISTANCES = {
    (a, b): 1 + i * j * (i + j) % 23 for i, a in enumerate(TOWNS, 1) for j, b in enumerate(TOWNS, 1)
}


def permutations(items: list[str]) -> list[list[str]]:
    if not items:
        return [[]]
    return [[it, *rest] for it in items for rest in permutations([x for x in items if x != it])]


def cost(route: list[str]) -> int:
    return sum([DISTANCES[a, b] for a, b in zip(route, route[1:] + route[:1])])


print(sum(min(map(cost, permutations(TOWNS))) for _ in range(3)))
