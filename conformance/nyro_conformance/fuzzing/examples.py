"""The examples that a seed stands for, and the ordinary case that each makes."""

from collections.abc import Collection
from typing import Annotated, get_args

from msgspec import Meta, field
from msgspec.structs import replace

from nyro_conformance.corpus.case import Case, Framing, Script, Split
from nyro_conformance.routes import Mode, Route
from nyro_generators.dice import Dice
from nyro_generators.sketch import Part, Sketch, answer_of, request_of
from nyro_generators.sketching import roll_failure, roll_sketch
from nyro_generators.values import MOTIFS, Catalogue, Monochrome, Palette
from nyro_ir import AiResponse, Protocol, TextDelta, ThinkingDelta, ToolCallArgsDelta, unfold
from nyro_ir.protocol import ANTHROPIC

_FAILURE_EVERY = 20
_CATALOGUE_EVERY = 40
_WHOLE = 1_000_000
_MOST_PIECES = 24
_LONGEST_CUT_FINELY = 1000
_USUAL_FRAMINGS = frozenset({"crlf", "no-space", "comments"})
"""Real hosts send these. The others are legal too, but misreading one is a lesser finding, as in the corpus."""


class Example(Part):
    sketch: Sketch = field(default_factory=Sketch)
    piece_length: Annotated[int, Meta(ge=1)] = _WHOLE
    split: Split = "events"
    framing: list[Framing] = []


def is_failure(number: int) -> bool:
    """Whether the upstream answers this example with an error."""
    return number % _FAILURE_EVERY == _FAILURE_EVERY - 1


def example(seed: int, route: Route, number: int) -> Example:
    """Every other example puts one motif in every place, so that no such pair is left to chance."""
    dice = Dice.seeded(f"{seed} {route} {number}")
    if is_failure(number):
        return Example(roll_failure(dice))
    if number % 2 == 0:
        sweep, place = divmod(number // 2, len(MOTIFS))
        sketch = roll_sketch(dice, Monochrome(dice, MOTIFS[place]), fullness=80 if sweep % 2 else 100)
    elif number % _CATALOGUE_EVERY == 3:
        sketch = roll_sketch(dice, Catalogue(dice, ()), fullness=100)
    else:
        sketch = roll_sketch(dice, Palette(dice, mixing=70) if number % 4 == 1 else None, dice.pick((25, 50, 75)))
    size = _longest(answer_of(sketch))
    # The first sweep keeps each text in one event, where a gateway can mistake it for something else.
    is_whole = dice.chance(100 if number % 2 == 0 and number < 2 * len(MOTIFS) else 25)
    piece_length = _WHOLE if is_whole else max(dice.pick((1, 2, 3, 7, 16, 64)), size // _MOST_PIECES)
    split: Split = dice.pick(get_args(Split)) if size < _LONGEST_CUT_FINELY and dice.chance(15) else "events"
    return Example(sketch, piece_length, split, [dice.pick(get_args(Framing))] if dice.chance(8) else [])


def as_case(example: Example, routes: Collection[Route], modes: Collection[Mode], why: str = "Generated.") -> Case:
    sketch = example.sketch
    if any(ANTHROPIC in route for route in routes):
        # It refuses a stop sequence that is only whitespace.
        sketch = replace(sketch, stop=[stop for stop in sketch.stop if stop.strip()])
    answer = answer_of(sketch)
    return Case(
        why,
        request_of(sketch),
        answer,
        tags=["fuzz"],
        clients=[protocol for protocol in Protocol if any(route.client == protocol for route in routes)],
        upstreams=[protocol for protocol in Protocol if any(route.upstream == protocol for route in routes)],
        modes=[mode for mode in Mode if mode in modes],
        tolerance=not _USUAL_FRAMINGS.issuperset(example.framing),
        script=Script(min(example.piece_length, _longest(answer)), example.split, tuple(example.framing)),
    )


def _longest(answer: AiResponse) -> int:
    """A piece of this length holds any block whole. It is the default where that will do."""
    pieces = (
        delta.delta for delta in unfold(answer) if isinstance(delta, TextDelta | ThinkingDelta | ToolCallArgsDelta)
    )
    return max([Script().piece_length, *map(len, pieces)])
