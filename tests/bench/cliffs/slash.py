from math import floor


def rev(n: int) -> int:
    r = 0
    while n > 0:
        r = r * 10 + n % 10
        n = floor(n / 10)
    return r


def divisors(n: int) -> int:
    c, d = 0, 1
    while d <= n / 2:
        if n % d == 0:
            c += 1
        d += 1
    return c


print(sum(i == rev(i) for i in range(200000)), sum(divisors(n) for n in range(3500)))
