def schedule(principal: float, rate: float, months: int) -> list[dict[str, float]]:
    payment = principal * rate / (1 - (1 + rate) ** -months)
    rows = []
    for month in range(1, months + 1):
        interest = round(principal * rate * 100) / 100
        principal -= payment - interest
        rows.append({"month": month, "interest": interest, "left": principal})
    return rows


size = 0
for i in range(150):
    rows = schedule(100000.0 + i * 1000, 0.004, 360)
    lines = (f"{r['month']:3d} | {r['interest']:10.2f} | {r['left']:12.2f}\n" for r in rows)
    size += len("".join(lines))
print(size)
