"""Streams as bytes: events in any legal framing, cut anywhere, and sometimes ended by an error."""

from collections.abc import Collection
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

from nyro_conformance.protocols.facts.samples import StreamPlan
from nyro_conformance.sampling.dice import Dice
from nyro_conformance.sampling.frames import Frame
from nyro_conformance.sampling.templates import UNKNOWN, TemplateWriter
from nyro_generators.registry import samples_of
from nyro_generators.wire import roll_response
from nyro_generators.wire.errors import error_body
from nyro_ir import AiErrorKind
from nyro_ir.jsonio import JsonObject
from nyro_ir.protocol import Protocol


class Stream(NamedTuple):
    protocol: Protocol
    data: bytes
    cuts: tuple[int, ...]
    """Where the bytes are flushed."""
    ending: int
    """The length of the shortest start of `data` that holds the whole of its ending, or of its error."""
    plain: JsonObject
    """The same response, not streamed."""
    failure: AiErrorKind | None = None
    """The cause of the error that it ends with."""
    boundaries: tuple[int, ...] = ()
    """Where each event's content ends, and where its terminator does."""

    @property
    def chunks(self) -> list[bytes]:
        return [self.data[start:end] for start, end in pairwise([0, *self.cuts, len(self.data)])]


def roll_stream(dice: Dice, protocol: Protocol, *, quirks: bool = True) -> Stream:
    samples = samples_of(protocol)
    streams = samples.streams
    plain = roll_response(dice, protocol, quirks=False).body
    events = list(streams.events(dice, plain))
    last = next(number for number, event in enumerate(events) if streams.is_ending(event))
    failure = None
    if dice.chance(20):
        writer = TemplateWriter(dice, quirks=False)
        form = dice.pick(samples.errors.forms)
        body = error_body(writer, form)
        failure = form.kind
        last = dice.between(0, last)
        events[last:] = [streams.error_event(form, body, last)]
    if quirks and streams.unknown_event and last > 0 and dice.chance(10):
        events.insert(dice.between(1, last), streams.unknown_event)
        last += 1
    if quirks and dice.chance(30):
        events = _with_unknown_keys(dice, events, streams.free_form_keys)
    frames = streams.frames(dice, StreamPlan(events, fails=failure is not None, quirks=quirks))
    data = _joined(frames)
    ending = len(_joined(frames[:last]) + frames[last].content)
    return Stream(protocol, data, _roll_cuts(dice, len(data)), ending, plain, failure, _boundaries(frames))


def _with_unknown_keys(dice: Dice, value: Any, free_form_keys: Collection[str]) -> Any:
    if type(value) is list:
        return [_with_unknown_keys(dice, item, free_form_keys) for item in value]
    if type(value) is not dict:
        return value
    members = {}
    for key, item in value.items():
        members[key] = item if key in free_form_keys else _with_unknown_keys(dice, item, free_form_keys)
    if dice.chance(15):
        members[UNKNOWN] = dice.pick((1, None, {"inner": []}))
    return members


def _joined(frames: list[Frame]) -> bytes:
    return b"".join(frame.content + frame.terminator for frame in frames)


def _boundaries(frames: list[Frame]) -> tuple[int, ...]:
    return tuple(accumulate(len(part) for frame in frames for part in frame))


def _roll_cuts(dice: Dice, length: int) -> tuple[int, ...]:
    if step := dice.pick((0, 0, 0, 0, 0, 37, 5, 1)):
        return tuple(range(step, length, step))
    return tuple(sorted(dice.some(lambda: dice.between(0, length), 0, 6)))
