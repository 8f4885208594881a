from functools import cmp_to_key

CARDS = "23456789TJQKA"


def hand(seed: int) -> str:
    return "".join(CARDS[seed * seed * 31 // k % 13] for k in (1, 13, 169, 2197, 28561))


def strength(hand: str) -> list[int]:
    counts = sorted((hand.count(card) for card in set(hand)), reverse=True)
    return counts + [CARDS.index(card) for card in hand]


def compare(a: tuple[list[int], int], b: tuple[list[int], int]) -> int:
    for x, y in zip(a[0], b[0]):
        if x != y:
            return x - y
    return 0


hands = [(strength(hand(seed)), seed % 1000) for seed in range(1, 40001)]
hands.sort(key=cmp_to_key(compare))
print(sum(rank * bid for rank, (_, bid) in enumerate(hands, 1)))
