def bits(n: int) -> list[int]:
    return [n] if n < 2 else bits(n // 2) + [n % 2]


def pal(items: list[int]) -> bool:
    return len(items) < 2 or items[0] == items[-1] and pal(items[1:][:-1])


print(sum(pal(bits(i)) for i in range(120000)))
