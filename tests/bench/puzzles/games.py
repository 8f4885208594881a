def split(text: str, separator: str) -> list[str]:
    return [part.strip(" ") for part in text.split(separator)]


def game_line(n: int) -> str:
    return f"Game {n}: {n % 17} red, {n % 13} blue; {n % 11} green, {n % 7} red; {n % 19} blue"


def power(line: str) -> int:
    most = {"red": 0, "green": 0, "blue": 0}
    colon = line.find(": ")
    for turn in split(line[colon + 2 :], ";"):
        for draw in split(turn, ","):
            count, colour = split(draw, " ")
            most[colour] = max(most[colour], int(count))
    return int(line[5:colon]) + most["red"] * most["green"] * most["blue"]


print(sum(power(game_line(n)) for n in range(1, 40001)))
