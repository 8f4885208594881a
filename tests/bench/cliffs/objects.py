class Rect:
    def __init__(self, w: int, h: int) -> None:
        self.w = w
        self.h = h

    def area(self) -> int:
        return self.w * self.h


class Square:
    def __init__(self, side: int) -> None:
        self.side = side

    def area(self) -> int:
        return self.side * self.side


print(sum((Rect(w=i, h=3) if i % 2 == 0 else Square(side=i % 100)).area() for i in range(750000)))
