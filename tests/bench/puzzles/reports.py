def safe(levels: list[int]) -> bool:
    steps = [levels[i + 1] - levels[i] for i in range(len(levels) - 1)]
    steady = all(step > 0 for step in steps) or all(step < 0 for step in steps)
    return steady and not any(abs(step) > 3 for step in steps)


def dampened(levels: list[int]) -> bool:
    return any(safe(levels[:i] + levels[i + 1 :]) for i in range(len(levels)))


def report(seed: int) -> str:
    levels = [50]
    for i in range(1, 7):
        levels.append(levels[-1] + seed * seed // (i + 3) % 4)
    return " ".join(map(str, levels))


print(sum(dampened([int(word) for word in report(seed).split(" ")]) for seed in range(30000)))
