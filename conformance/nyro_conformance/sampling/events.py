"""The choices that a provider has when it turns a response into events."""

from collections.abc import Iterator
from itertools import pairwise

from nyro_conformance.sampling.dice import Dice
from nyro_ir.jsonio import JsonObject

Events = Iterator[JsonObject]


def pieces(dice: Dice, text: str) -> list[str]:
    """The text cut in up to three places. A piece may be empty."""
    cuts = sorted(dice.some(lambda: dice.between(0, len(text)), 0, 3))
    return [text[start:end] for start, end in pairwise([0, *cuts, len(text)])]


def interleaved(dice: Dice, runs: list[list[JsonObject]]) -> Events:
    """Each run keeps its order, and starts after the one before it has started."""
    overlap = dice.chance(50)
    started = 0
    while unfinished := [number for number, run in enumerate(runs[: started + 1]) if run]:
        number = dice.pick(unfinished) if overlap else unfinished[0]
        started = max(started, number + 1)
        yield runs[number].pop(0)
