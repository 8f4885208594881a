class Square:
    def __init__(self, side: int) -> None:
        self.side = side

    def area(self) -> int:
        return self.side * self.side


print(sum(Square(i).area() for i in range(100000)))
