def slug(text: str) -> str:
    return "".join(c if c.isalnum() else "-" for c in text.lower()).strip("-")


def amount(text: str) -> int | None:
    try:
        return int(text.lstrip("$").replace(",", ""))
    except ValueError:
        return None


total = 0
names: dict[str, str] = {}
for i in range(60000):
    name, cell = f" Client {i % 977} & Sons ", "n/a" if i % 9 == 0 else f"${i * 37:,}"
    names[slug(name)] = name.strip().title()
    total += amount(cell) or 0
print(total, len(names))
