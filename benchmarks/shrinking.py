"""The shrinker of `fuzz` beside Hypothesis's. Both start from the same failing example."""

import re
from collections.abc import Callable
from contextlib import suppress
from statistics import median
from typing import Any, NamedTuple

from benchmarks.replaying import RecordingDice, Shrunk, shrink_from
from nyro_conformance.fuzzing.examples import Example, roll_example
from nyro_conformance.fuzzing.shrinking import Shrinker
from nyro_conformance.pointers import nodes
from nyro_conformance.sampling.sketch import request_of, response_of
from nyro_generators.strategies import rolled
from nyro_ir import to_json
from nyro_ir.jsonio import dumps

_SEEDS = range(3)
_EXAMPLES = 100
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")


class Fault(NamedTuple):
    """It stands for a gateway that damages some values, on one leg."""

    name: str
    message_of: Callable[..., Any]
    damages: Callable[[Any], bool]

    def shows_in(self, example: Example) -> bool:
        return any(self.damages(value) for _, value in nodes(to_json(self.message_of(example.sketch))))


class Start(NamedTuple):
    example: Example
    choices: list[int]


FAULTS = [
    Fault("astral characters in a request", request_of, lambda v: type(v) is str and bool(_ASTRAL.search(v))),
    Fault("U+2028 in a response", response_of, lambda v: type(v) is str and "\u2028" in v),
    Fault("NUL in a response", response_of, lambda v: type(v) is str and "\0" in v),
    Fault("the key __proto__ in a request", request_of, lambda v: type(v) is dict and "__proto__" in v),
    Fault("integers above 2^53 in a response", response_of, lambda v: type(v) is int and abs(v) > 2**53),
]


def report() -> None:
    print(f"Medians of {len(_SEEDS)} seeds. A size is the bytes of the request and the response as IR.")
    print(f"{'':36}{'start':>8}{'our trials':>12}{'size':>7}{'Hypothesis':>12}{'size':>7}")
    for fault in FAULTS:
        rows = []
        for seed in _SEEDS:
            start = _smallest_failure(fault, seed)
            rows.append((_size(start.example), *_by_our_shrinker(fault, start.example), *_by_hypothesis(fault, start)))
        medians = [median(column) for column in zip(*rows, strict=True)]
        print("{:36}{:8}{:12}{:7}{:12}{:7}".format(fault.name, *medians), flush=True)


def _smallest_failure(fault: Fault, seed: int) -> Start:
    """The example that `fuzz` would shrink, of those that it sends by default."""
    starts = (_recorded(seed, number) for number in range(_EXAMPLES))
    return min((start for start in starts if fault.shows_in(start.example)), key=lambda start: _size(start.example))


def _recorded(seed: int, number: int) -> Start:
    dice = RecordingDice(f"{seed} {number}")
    return Start(roll_example(dice, number), [number, *dice.choices])


def _by_hypothesis(fault: Fault, start: Start) -> Shrunk:
    # The number decides the kind of example, so Hypothesis may change that too.
    strategy = rolled(lambda dice: roll_example(dice, dice.below(_EXAMPLES)))
    return shrink_from(start.choices, strategy, fault.shows_in, _size)


def _by_our_shrinker(fault: Fault, start: Example) -> Shrunk:
    steps = Shrinker(start, Example).steps()
    smallest, trials = start, 0
    with suppress(StopIteration):
        candidate = next(steps)
        while True:
            trials += 1
            if shows := fault.shows_in(candidate):
                smallest = candidate
            candidate = steps.send(shows)
    return Shrunk(trials, _size(smallest))


def _size(example: Example) -> int:
    return sum(len(dumps(to_json(message_of(example.sketch)))) for message_of in (request_of, response_of))


if __name__ == "__main__":
    report()
