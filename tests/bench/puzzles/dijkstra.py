class Node:
    def __init__(self, cost: int, row: int, column: int) -> None:
        self.cost = cost
        self.row = row
        self.column = column


def push(heap: list[Node], node: Node) -> None:
    heap.append(node)
    i = len(heap) - 1
    while i > 0:
        parent = (i - 1) // 2
        if heap[parent].cost <= heap[i].cost:
            break
        heap[parent], heap[i] = heap[i], heap[parent]
        i = parent


def pop(heap: list[Node]) -> Node:
    top, last, i = heap[0], heap.pop(), 0
    if heap:
        heap[0] = last
        while True:
            least = i
            for child in (2 * i + 1, 2 * i + 2):
                if child < len(heap) and heap[child].cost < heap[least].cost:
                    least = child
            if least == i:
                break
            heap[i], heap[least] = heap[least], heap[i]
            i = least
    return top


def cheapest(n: int) -> int:
    best = [[2**62] * n for _ in range(n)]
    heap = [Node(0, 0, 0)]
    while heap:
        node = pop(heap)
        for dr, dc in ((0, 1), (1, 0), (0, -1), (-1, 0)):
            r, c = node.row + dr, node.column + dc
            if 0 <= r < n and 0 <= c < n:
                cost = node.cost + 1 + (r * r + 3 * c + r * c) % 9
                if cost < best[r][c]:
                    best[r][c] = cost
                    push(heap, Node(cost, r, c))
    return best[-1][-1]


print(cheapest(250))
