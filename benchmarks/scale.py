"""How conversion grows when its input is ten times as large. Linear growth is a factor of about 10."""

import tracemalloc
from collections import deque
from collections.abc import Callable
from functools import partial
from time import process_time
from typing import NamedTuple

import nyro_ir as ir
from benchmarks.inputs import Input
from benchmarks.shapes import SHAPES, Shape
from nyro_generators.registry import sampled_protocols

FACTOR = 10
_ROUNDS = 5
_ENOUGH_SECONDS = 0.5


class Cost(NamedTuple):
    seconds: float
    peak_bytes: int


def report(shapes: list[Shape] = SHAPES) -> None:
    print_heading("Conversion: the worst route, and the growth of all")
    for shape in shapes:
        pairs = []
        sources = list(filter(shape.applies_to, sampled_protocols()))
        for source in sources:
            small, large = shape.make(source, shape.size), shape.make(source, FACTOR * shape.size)
            for target in _targets(small, len(sources)):
                pairs.append((measure(partial(_convert, small, target)), measure(partial(_convert, large, target))))
        print_row(f"{shape.size:,} to {FACTOR * shape.size:,} {shape.name}", pairs)


def print_heading(title: str) -> None:
    print(f"\n{title:56}{'CPU ms':>10}{'growth':>8}{'peak MB':>10}{'growth':>8}")


def print_row(name: str, pairs: list[tuple[Cost, Cost]]) -> None:
    """Each pair has the costs of the smaller input and of the larger."""
    seconds = max(large.seconds for _, large in pairs)
    peak = max(large.peak_bytes for _, large in pairs)
    slower = sum(large.seconds for _, large in pairs) / sum(small.seconds for small, _ in pairs)
    larger = sum(large.peak_bytes for _, large in pairs) / sum(small.peak_bytes for small, _ in pairs)
    print(f"{name:56}{seconds * 1e3:10.0f}{slower:8.1f}{peak / 1e6:10.1f}{larger:8.1f}", flush=True)


def _targets(item: Input, source_count: int) -> list[str]:
    """A stream's reader and writer share only deltas, so each writer runs for its own protocol and for one other."""
    protocols: list[str] = [*sampled_protocols()]
    if item.kind != "streams" or source_count == 1:
        return protocols
    return [item.protocol, protocols[protocols.index(item.protocol) - 1]]


def measure(work: Callable[[], object]) -> Cost:
    times: list[float] = []
    while len(times) < _ROUNDS and sum(times) < _ENOUGH_SECONDS:
        start = process_time()
        work()
        times.append(process_time() - start)
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return Cost(min(times), peak)


def _convert(item: Input, target: str) -> object:
    if item.kind == "streams":
        return deque(ir.convert_stream(item.protocol, target, item.chunks), maxlen=1)
    wire = (
        ir.convert_request(item.protocol, target, item.chunks[0], path=item.path)
        if item.kind == "requests"
        else ir.convert_response(item.protocol, target, item.chunks[0])
    )
    return wire.content, wire.losses
