class Pulse:
    def __init__(self, to: "Module", high: bool) -> None:
        self.to = to
        self.high = high


class Module:
    def __init__(self, name: int) -> None:
        self.name = name
        self.outputs: list[Module] = []

    def receive(self, pulse: Pulse) -> list[Pulse]:
        return [Pulse(to=to, high=pulse.high) for to in self.outputs]


class FlipFlop(Module):
    on = False

    def receive(self, pulse: Pulse) -> list[Pulse]:
        if pulse.high:
            return []
        self.on = not self.on
        return [Pulse(to=to, high=self.on) for to in self.outputs]


class Counter(Module):
    seen = 0

    def receive(self, pulse: Pulse) -> list[Pulse]:
        self.seen += 1
        return super().receive(pulse)


def main() -> int:
    modules: list[Module] = [FlipFlop(i) if i % 2 else Counter(i) for i in range(12)]
    for i, module in enumerate(modules):
        module.outputs = modules[i + 1 : i + 3]
    for _ in range(3000):
        queue = [Pulse(to=modules[0], high=False)]
        while queue:
            pulse = queue.pop(0)
            queue += pulse.to.receive(pulse)
    return sum(module.seen for module in modules if isinstance(module, Counter))


print(main())
