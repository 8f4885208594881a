PATTERNS = ["r", "wr", "b", "g", "bwu", "rb", "gb", "br", "w", "ur", "ub", "ggr", "u"]


def ways(design: str, memo: dict[str, int]) -> int:
    if design == "":
        return 1
    if design not in memo:
        memo[design] = sum(ways(design[len(p) :], memo) for p in PATTERNS if design.startswith(p))
    return memo[design]


def design(seed: int) -> str:
    letters = []
    for _ in range(40):
        seed = seed * 48271 % 2147483647
        letters.append("rwbgu"[seed % 5])
    return "".join(letters)


print(sum(ways(design(seed), {}) for seed in range(1, 4001)))
