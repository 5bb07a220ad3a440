"""The one source of chance. Every generator is a function of it, so Hypothesis or a seed can drive the same code."""

from collections.abc import Callable, Sequence
from random import Random
from typing import TypeVar

T = TypeVar("T")


class Dice:
    """A roll of 0 always gives the plainest choice, which is what Hypothesis shrinks toward."""

    def __init__(self, below: Callable[[int], int]) -> None:
        self.below = below
        self._serial = 0

    @classmethod
    def seeded(cls, seed: object) -> "Dice":
        # Of all its methods, Python promises only this one the same numbers in every release.
        fraction = Random(str(seed)).random
        return cls(lambda bound: int(fraction() * bound))

    def chance(self, percent: int) -> bool:
        return percent >= 100 or (percent > 0 and self.below(100) >= 100 - percent)

    def between(self, least: int, most: int) -> int:
        return least + self.below(most - least + 1) if most > least else least

    def pick(self, options: Sequence[T]) -> T:
        return options[self.between(0, len(options) - 1)]

    def some(self, make: Callable[[], T], least: int, most: int) -> list[T]:
        return [make() for _ in range(self.between(least, most))]

    def sample(self, options: Sequence[T], count: int) -> list[T]:
        left = list(options)
        return [left.pop(self.between(0, len(left) - 1)) for _ in range(min(count, len(left)))]

    def serial(self) -> int:
        """A number that no earlier call gave."""
        self._serial += 1
        return self._serial
