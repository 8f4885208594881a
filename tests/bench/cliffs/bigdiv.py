def digit_sum(n: int) -> int:
    s = 0
    while n > 0:
        n, r = divmod(n, 10)
        s += r
    return s


print(sum(digit_sum(7**e) for e in range(1000, 1650)))
