"""Has Hypothesis shrink an example that a seed gave. Only its engine, which is not public, can be given a start."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from random import Random
from typing import NamedTuple, TypeVar

import hypothesis
from hypothesis.control import BuildContext
from hypothesis.internal.conjecture.data import ConjectureData
from hypothesis.internal.conjecture.engine import ConjectureRunner, RunIsComplete
from hypothesis.internal.escalation import InterestingOrigin
from hypothesis.strategies import SearchStrategy

from nyro_conformance.sampling.dice import Dice

T = TypeVar("T")
_SETTINGS = hypothesis.settings(
    database=None, phases=[hypothesis.Phase.shrink], suppress_health_check=list(hypothesis.HealthCheck)
)


class Shrunk(NamedTuple):
    trials: int
    size: int


class RecordingDice(Dice):
    """Seeded dice that note their rolls as Hypothesis's choices."""

    def __init__(self, seed: object) -> None:
        super().__init__(self._roll)
        self.choices: list[int] = []
        self._seeded = Dice.seeded(seed)

    def _roll(self, bound: int) -> int:
        self.choices.append(self._seeded.below(bound))
        return self.choices[-1]


def shrink_from(
    choices: Sequence[int], strategy: SearchStrategy[T], fails: Callable[[T], bool], size_of: Callable[[T], int]
) -> Shrunk:
    """A repeated example need not be sent again, so it is no trial."""
    tried: set[str] = set()
    sizes = []

    def test(data: ConjectureData) -> None:
        with BuildContext(data, wrapped_test=test):
            example = data.draw(strategy)
        tried.add(repr(example))
        if fails(example):
            sizes.append(size_of(example))
            data.mark_interesting(InterestingOrigin.from_exception(AssertionError()))

    runner = ConjectureRunner(test, settings=_SETTINGS, random=Random(0))
    assert runner.cached_test_function(choices).status.name == "INTERESTING"
    # It gives up after 500 improvements or five minutes.
    with suppress(RunIsComplete):
        runner.shrink_interesting_test_cases()
    return Shrunk(len(tried) - 1, min(sizes))
