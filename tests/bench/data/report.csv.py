import csv
import io
import sys

rows = list(csv.reader(io.StringIO(sys.stdin.read())))[1:]
lines = (
    f"{n:8} {date} {name:20} {int(cents) / 100:10.2f}\n" for n, date, _, name, cents in rows
)
print(len("".join(lines)))
