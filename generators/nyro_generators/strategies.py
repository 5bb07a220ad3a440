"""Hypothesis strategies. Each builds valid values directly, and shrinks toward the plainest."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any, TypeVar

from hypothesis import strategies as st

from nyro_conformance.sampling.dice import Dice
from nyro_conformance.sampling.sketch import request_of, response_of
from nyro_conformance.sampling.sketching import roll_sketch
from nyro_conformance.sampling.values import Values
from nyro_generators import wire
from nyro_generators.registry import sampled_protocols, samples_of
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
    return rolled(lambda dice: Values(dice).text())


def json_values() -> st.SearchStrategy[Any]:
    return rolled(lambda dice: Values(dice).json_value())


def conversations() -> st.SearchStrategy[tuple[AiRequest, AiResponse]]:
    """Authored IR that every protocol can say: a request, with its history, and an answer to it."""
    return rolled(_conversation)


def requests() -> st.SearchStrategy[AiRequest]:
    return conversations().map(lambda conversation: conversation[0])


def answers() -> st.SearchStrategy[AiResponse]:
    return conversations().map(lambda conversation: conversation[1])


def wire_requests(protocol: str | None = None, *, quirks: bool = True) -> st.SearchStrategy[wire.Request]:
    """Of one protocol or of any. `quirks` are nulls, blank texts, unknown keys and blocks, and rare spellings."""
    return _of(protocol, partial(wire.roll_request, quirks=quirks))


def wire_answers(protocol: str | None = None, *, quirks: bool = True) -> st.SearchStrategy[wire.Answer]:
    return _of(protocol, partial(wire.roll_response, quirks=quirks))


def wire_streams(protocol: str | None = None, *, quirks: bool = True) -> st.SearchStrategy[Stream]:
    """`quirks` are unknown events and keys, a protocol's rarer framings, and forms that some SDK cannot read."""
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
    return request, response_of(sketch)


def _of(protocol: str | None, roll: Callable[[Dice, Protocol], T]) -> st.SearchStrategy[T]:
    if protocol is None:
        return rolled(lambda dice: roll(dice, dice.pick(sampled_protocols())))
    named = protocol_named(protocol)
    # A protocol without samples is refused here, and not in the middle of a test.
    samples_of(named)
    return rolled(lambda dice: roll(dice, named))


@cache
def _below(bound: int) -> st.SearchStrategy[int]:
    return st.integers(0, bound - 1)
