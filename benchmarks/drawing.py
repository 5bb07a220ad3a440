"""Whether the laws' counterexamples shrink better if Hypothesis knows where the items of each list are."""

from collections.abc import Callable
from itertools import count
from statistics import median
from typing import Any, TypeVar

from hypothesis import strategies as st

import nyro_ir as ir
from benchmarks.replaying import RecordingDice, Shrunk, shrink_from
from nyro_conformance.sampling.dice import Dice
from nyro_generators.laws.reading import decoded, found
from nyro_generators.registry import sampled_protocols
from nyro_generators.wire import Request, roll_request

T = TypeVar("T")
_WAYS = ("integers", "spans", "st.lists")
FAULTS: dict[str, Callable[[ir.Node], bool]] = {
    "two results": lambda request: len(found(request, ir.ToolResult)) > 1,
    "an image": lambda request: bool(found(request, ir.Image)),
    "a tool's description": lambda request: any(tool.description for _, tool in found(request, ir.ToolSpec)),
}
"""What a request must have to break a law."""


class _DrawingDice(Dice):
    def __init__(self, draw: st.DrawFn, way: str) -> None:
        super().__init__(lambda bound: draw(st.integers(0, bound - 1)))
        self._draw = draw
        self._way = way

    def some(self, make: Callable[[], T], least: int, most: int) -> list[T]:
        if self._way == "integers":
            return super().some(make, least, most)
        item = st.none().map(lambda _: make())
        if self._way == "spans":
            return super().some(lambda: self._draw(item), least, most)
        return self._draw(st.lists(item, min_size=least, max_size=most))


class _ListRecordingDice(RecordingDice):
    """`st.lists` chooses before each item whether to go on, unless the length is fixed."""

    def some(self, make: Callable[[], T], least: int, most: int) -> list[T]:
        if least == most:
            return super().some(make, least, most)
        length = self.between(least, most)
        self.choices.pop()
        items = []
        for _ in range(length):
            self.choices.append(True)
            items.append(make())
        self.choices.append(False)
        return items


def report() -> None:
    print("Medians of one request of each protocol: trials, and bytes of the shrunk body.")
    print(f"{'':24}" + "".join(f"{way:>16}" for way in _WAYS))
    for name, fault in FAULTS.items():
        cells = ""
        for way in _WAYS:
            results = [_shrunk(fault, protocol, way) for protocol in sampled_protocols()]
            cells += f"{median(one.trials for one in results):9.0f}{median(one.size for one in results):7.0f}"
        print(f"{name:24}{cells}", flush=True)


def _shrunk(fault: Callable[[ir.Node], bool], protocol: ir.Protocol, way: str) -> Shrunk:
    def fails(request: Request) -> bool:
        return fault(decoded(request))

    @st.composite
    def requests(draw: st.DrawFn) -> Any:
        return roll_request(_DrawingDice(draw, way), protocol)

    seed = next(seed for seed in count() if fails(roll_request(Dice.seeded(seed), protocol)))
    dice = _ListRecordingDice(seed) if way == "st.lists" else RecordingDice(seed)
    roll_request(dice, protocol)
    return shrink_from(dice.choices, requests(), fails, lambda request: len(ir.jsonio.dumps(request.body)))


if __name__ == "__main__":
    report()
