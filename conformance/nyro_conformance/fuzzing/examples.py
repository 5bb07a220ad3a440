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
from nyro_ir import AiResponse, TextDelta, ThinkingDelta, ToolCallArgsDelta, unfold
from nyro_ir.protocol import protocols

_FAILURE_EVERY = 20
_EXHAUSTIVE_EVERY = 40
_WHOLE = 1_000_000
_MOST_PIECES = 24
_LONGEST_CUT_FINELY = 1000
_ROLLED_FRAMINGS: tuple[Framing, ...] = (
    "crlf",
    "cr",
    "no-space",
    "comments",
    "fields",
    "multiline",
    "name-last",
    "bom",
)
"""The legal ones. Another here would change what every seed gives."""
_USUAL_FRAMINGS = frozenset({"crlf", "no-space", "comments"})
"""Real hosts send these. The others are legal too, but misreading one is a lesser finding, as in the corpus."""


class Example(Part):
    sketch: Sketch = field(default_factory=Sketch)
    piece_length: Annotated[int, Meta(ge=1)] = _WHOLE
    split: Split = "events"
    framing: list[Framing] = []


def is_failure(number: int) -> bool:
    """Whether the upstream responds to this example with an error."""
    return number % _FAILURE_EVERY == _FAILURE_EVERY - 1


def example(seed: int, route: Route, number: int) -> Example:
    return roll_example(Dice.seeded(f"{seed} {route} {number}"), number)


def roll_example(dice: Dice, number: int) -> Example:
    if is_failure(number):
        return Example(roll_failure(dice))
    sketch = _roll_sketch(dice, number)
    size = _longest(response_of(sketch))
    made = Example(sketch)
    # The first pass over the patterns keeps each text in one event, where a gateway can mistake it for something else.
    is_first_pass = number % 2 == 0 and number < 2 * len(TEXT_PATTERNS)
    if not is_first_pass and not dice.chance(25):
        made.piece_length = max(dice.pick((1, 2, 3, 7, 16, 64)), size // _MOST_PIECES)
    if size < _LONGEST_CUT_FINELY and dice.chance(15):
        made.split = dice.pick(get_args(Split))
    if dice.chance(8):
        made.framing = [dice.pick(_ROLLED_FRAMINGS)]
    return made


def _roll_sketch(dice: Dice, number: int) -> Sketch:
    """Every other example puts one pattern in every place, so that no such pair is left to chance."""
    if number % 2 == 0:
        passes, place = divmod(number // 2, len(TEXT_PATTERNS))
        return roll_sketch(dice, PatternValues(dice, TEXT_PATTERNS[place]), fullness=80 if passes % 2 else 100)
    if number % _EXHAUSTIVE_EVERY == 3:
        return roll_sketch(dice, ExhaustiveValues(dice, ()), fullness=100)
    values = Values(dice, mixing=70) if number % 4 == 1 else None
    return roll_sketch(dice, values, dice.pick((25, 50, 75)))


def as_case(example: Example, routes: Collection[Route], modes: Collection[Mode], why: str = "Generated.") -> Case:
    sketch = example.sketch
    clients = {route.client for route in routes}
    upstreams = {route.upstream for route in routes}
    if not all(spec_of(protocol).requests.accepts_blank_text for protocol in clients | upstreams):
        sketch = replace(sketch, stop=[stop for stop in sketch.stop if stop.strip()])
    response = response_of(sketch)
    return Case(
        why,
        request_of(sketch),
        response,
        tags=["fuzz"],
        clients=[protocol for protocol in protocols() if protocol in clients],
        upstreams=[protocol for protocol in protocols() if protocol in upstreams],
        modes=[mode for mode in Mode if mode in modes],
        tolerance=not _USUAL_FRAMINGS.issuperset(example.framing),
        script=Script(min(example.piece_length, _longest(response)), example.split, tuple(example.framing)),
    )


def _longest(response: AiResponse) -> int:
    """A piece of this length holds any block whole. It is the default where that will do."""
    pieces = (
        delta.delta for delta in unfold(response) if isinstance(delta, TextDelta | ThinkingDelta | ToolCallArgsDelta)
    )
    return max([Script().piece_length, *map(len, pieces)])
