def run(n: int) -> int:
    x, s = 1, 0
    for _ in range(n):
        x = (x * 6364136223846793005 + 1442695040888963407) & 0xFFFFFFFFFFFFFFFF
        s += (x ^ (x >> 33)) % 1000
    return s


print(run(1300000))
