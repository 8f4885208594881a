def power(base: int, exponent: int, modulus: int) -> int:
    result = 1
    while exponent > 0:
        if exponent & 1:
            result = result * base % modulus
        base = base * base % modulus
        exponent >>= 1
    return result


print(sum(power(a, 2**127 - 3, 2**127 - 1) for a in range(2, 101)))
