TYPE_CHECKING = False  # importing `typing` would take a good part of the time
if TYPE_CHECKING:
    from typing import Any

header = ["id", "city", "plan", "seats", "active"]
rows: "list[dict[str, Any]]" = [
    dict(zip(header, [i, f"city{i % 40}", ["free", "team", "pro"][i % 3], i * 7 % 23, i % 2 == 0]))
    for i in range(80000)
]
groups: dict[str, list[int]] = {}
for row in [row for row in rows if row["active"]]:
    groups.setdefault(row["city"], []).append(row["seats"])
print(min((-sum(seats), city) for city, seats in groups.items())[1])
