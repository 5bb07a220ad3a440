"""The examples that a seed stands for, and the ordinary case that each makes."""

from collections.abc import Collection
from typing import Annotated, get_args

from msgspec import Meta, field
from msgspec.structs import replace

from nyro_conformance.corpus.case import Case, Framing, Script, Split
from nyro_conformance.protocols.registry import spec_of
from nyro_conformance.routes import Mode, Route
from nyro_conformance.sampling.dice import Dice
from nyro_conformance.sampling.sketch import Part, Sketch, request_of, response_of
from nyro_conformance.sampling.sketching import roll_failure, roll_sketch
from nyro_conformance.sampling.values import TEXT_PATTERNS, ExhaustiveValues, PatternValues, Values
from nyro_ir import AiResponse, Protocol, TextDelta, ThinkingDelta, ToolCallArgsDelta, unfold
from nyro_ir.protocol import protocols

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
    """Every other example puts one pattern in every place, so that no such pair is left to chance."""
    dice = Dice.seeded(f"{seed} {route} {number}")
    if is_failure(number):
        return Example(roll_failure(dice))
    if number % 2 == 0:
        sweep, place = divmod(number // 2, len(TEXT_PATTERNS))
        sketch = roll_sketch(dice, PatternValues(dice, TEXT_PATTERNS[place]), fullness=80 if sweep % 2 else 100)
    elif number % _CATALOGUE_EVERY == 3:
        sketch = roll_sketch(dice, ExhaustiveValues(dice, ()), fullness=100)
    else:
        sketch = roll_sketch(dice, Values(dice, mixing=70) if number % 4 == 1 else None, dice.pick((25, 50, 75)))
    size = _longest(response_of(sketch))
    # The first sweep keeps each text in one event, where a gateway can mistake it for something else.
    is_whole = dice.chance(100 if number % 2 == 0 and number < 2 * len(TEXT_PATTERNS) else 25)
    piece_length = _WHOLE if is_whole else max(dice.pick((1, 2, 3, 7, 16, 64)), size // _MOST_PIECES)
    split: Split = dice.pick(get_args(Split)) if size < _LONGEST_CUT_FINELY and dice.chance(15) else "events"
    return Example(sketch, piece_length, split, [dice.pick(get_args(Framing))] if dice.chance(8) else [])


def as_case(example: Example, routes: Collection[Route], modes: Collection[Mode], why: str = "Generated.") -> Case:
    sketch = example.sketch
    clients = {route.client for route in routes}
    upstreams = {route.upstream for route in routes}
    if any(map(_refuses_blank_stop, clients | upstreams)):
        sketch = replace(sketch, stop=[stop for stop in sketch.stop if stop.strip()])
    answer = response_of(sketch)
    return Case(
        why,
        request_of(sketch),
        answer,
        tags=["fuzz"],
        clients=[protocol for protocol in protocols() if protocol in clients],
        upstreams=[protocol for protocol in protocols() if protocol in upstreams],
        modes=[mode for mode in Mode if mode in modes],
        tolerance=not _USUAL_FRAMINGS.issuperset(example.framing),
        script=Script(min(example.piece_length, _longest(answer)), example.split, tuple(example.framing)),
    )


def _refuses_blank_stop(protocol: Protocol) -> bool:
    samples = spec_of(protocol).samples
    return samples is not None and not samples.requests.accepts_blank_stop


def _longest(answer: AiResponse) -> int:
    """A piece of this length holds any block whole. It is the default where that will do."""
    pieces = (
        delta.delta for delta in unfold(answer) if isinstance(delta, TextDelta | ThinkingDelta | ToolCallArgsDelta)
    )
    return max([Script().piece_length, *map(len, pieces)])
