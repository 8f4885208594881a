from fractions import Fraction

for _ in range(30):
    h = sum(Fraction(1, k) for k in range(1, 3001))
print(h.numerator % 1000000007)
