"""Hypothesis strategies. Each builds valid values directly, and shrinks toward the plainest."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any, TypeVar

from hypothesis import strategies as st

from nyro_generators import wire
from nyro_generators.dice import Dice
from nyro_generators.sketch import answer_of, request_of
from nyro_generators.sketching import roll_sketch
from nyro_generators.values import Palette
from nyro_generators.wire.errors import Error, roll_error
from nyro_generators.wire.garbage import Garbage, roll_garbage
from nyro_generators.wire.streams import Stream, roll_stream
from nyro_ir import AiRequest, AiResponse, Protocol
from nyro_ir.protocol import protocol_named

T = TypeVar("T")


def rolled(roll: Callable[[Dice], T]) -> st.SearchStrategy[T]:
    """Any function of dice as a strategy."""

    @st.composite
    def values(draw: st.DrawFn) -> T:
        return roll(Dice(lambda bound: draw(_below(bound))))

    return values()


def texts() -> st.SearchStrategy[str]:
    """Never blank, and mostly awkward."""
    return rolled(lambda dice: Palette(dice).text())


def json_values() -> st.SearchStrategy[Any]:
    return rolled(lambda dice: Palette(dice).json_value())


def conversations() -> st.SearchStrategy[tuple[AiRequest, AiResponse]]:
    """Authored IR that all four protocols can say: a request, with its history, and an answer to it."""
    return rolled(_conversation)


def requests() -> st.SearchStrategy[AiRequest]:
    return conversations().map(lambda conversation: conversation[0])


def answers() -> st.SearchStrategy[AiResponse]:
    return conversations().map(lambda conversation: conversation[1])


def wire_requests(protocol: str | None = None, *, quirks: bool = True) -> st.SearchStrategy[wire.Request]:
    """Of one protocol or of any. `quirks` are nulls, blank texts, unknown keys and blocks, and rare spellings."""
    return _of(protocol, partial(wire.roll_request, quirks=quirks))


def wire_answers(protocol: str | None = None, *, quirks: bool = True) -> st.SearchStrategy[wire.Answer]:
    return _of(protocol, partial(wire.roll_answer, quirks=quirks))


def wire_streams(protocol: str | None = None, *, quirks: bool = True) -> st.SearchStrategy[Stream]:
    """`quirks` are unknown events and keys, and Gemini's JSON array."""
    return _of(protocol, partial(roll_stream, quirks=quirks))


def wire_errors(protocol: str | None = None) -> st.SearchStrategy[Error]:
    return _of(protocol, roll_error)


def garbage(protocol: str | None = None) -> st.SearchStrategy[Garbage]:
    """Any bytes, any JSON, and damaged messages and streams."""
    return _of(protocol, roll_garbage)


def _conversation(dice: Dice) -> tuple[AiRequest, AiResponse]:
    sketch = roll_sketch(dice)
    request = request_of(sketch)
    request.model = "model"
    return request, answer_of(sketch)


def _of(protocol: str | None, roll: Callable[[Dice, Protocol], T]) -> st.SearchStrategy[T]:
    protocols = list(Protocol) if protocol is None else [protocol_named(protocol)]
    return rolled(lambda dice: roll(dice, dice.pick(protocols)))


@cache
def _below(bound: int) -> st.SearchStrategy[int]:
    return st.integers(0, bound - 1)
