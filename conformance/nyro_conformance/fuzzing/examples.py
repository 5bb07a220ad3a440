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
from nyro_generators.values import THEMES
from nyro_ir import AiResponse, Protocol, unfold
from nyro_ir.folding import PIECES
from nyro_ir.protocol import ANTHROPIC

_FAILURE_EVERY = 20
_WHOLE = 1_000_000
_MOST_PIECES = 24
_LONGEST_CUT_FINELY = 1000


class Example(Part):
    sketch: Sketch = field(default_factory=Sketch)
    piece_length: Annotated[int, Meta(ge=1)] = _WHOLE
    split: Split = "events"
    framing: list[Framing] = []


def is_failure(number: int) -> bool:
    """Whether the upstream answers this example with an error."""
    return number % _FAILURE_EVERY == _FAILURE_EVERY - 1


def example(seed: int, route: Route, number: int) -> Example:
    """Every other example puts one theme in every place, so that no pair of a theme and a place is left to chance."""
    dice = Dice.seeded(f"{seed} {route} {number}")
    if is_failure(number):
        return Example(roll_failure(dice))
    if number % 2:
        sketch = roll_sketch(dice, fullness=dice.pick((25, 50, 75)))
    else:
        sweep, place = divmod(number // 2, len(THEMES))
        theme = Dice.seeded(f"{seed} {route}").sample(THEMES, len(THEMES))[place]
        sketch = roll_sketch(dice, (theme,), fullness=80 if sweep % 2 else 100)
    size = _longest(answer_of(sketch))
    piece_length = max(dice.pick((_WHOLE, _WHOLE, _WHOLE, 1, 3, 7, 16, 64)), size // _MOST_PIECES)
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
        script=Script(min(example.piece_length, _longest(answer)), example.split, tuple(example.framing)),
    )


def _longest(answer: AiResponse) -> int:
    """A piece of this length holds any block whole. It is the default where that will do."""
    pieces = (delta.delta for delta in unfold(answer) if isinstance(delta, PIECES))
    return max([Script().piece_length, *map(len, pieces)])
