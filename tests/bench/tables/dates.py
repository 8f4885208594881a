from datetime import date, timedelta

weeks: dict[tuple[int, int, int], int] = {}
for i in range(60000):
    text = f"{1990 + i % 37:04d}-{i % 12 + 1:02d}-{i % 28 + 1:02d}"
    day = date(int(text[:4]), int(text[5:7]), int(text[8:])) + timedelta(days=45)
    key = (day.year, day.month, day.weekday())
    weeks[key] = weeks.get(key, 0) + 1
print(len(weeks))
