"""Streams whose protocol is not known yet: bare events, and several streams one after another."""

from collections.abc import Iterator
from typing import Any

from nyro_conformance.framing import EVENT_STREAM, Event, Framing, find_framing
from nyro_conformance.protocols.facts.recognition import Landmarks, StreamRecognition
from nyro_conformance.protocols.registry import all_framings, specs
from nyro_ir.protocol import Protocol


def read_any_stream(body: bytes) -> list[Event]:
    framing = find_framing(all_framings(), body)
    return framing.read(body) if framing else []


def protocol_by_start(data: bytes) -> Protocol | None:
    """Of a file that holds one stream as it was on the wire."""
    for spec in specs():
        facts = spec.recognition.streams
        if facts and facts.file_start and facts.file_start.match(data):
            return spec.protocol
    return None


def split_frames(data: bytes) -> list[bytes]:
    """The streams in a file of binary frames, without the line end that a tool may have put after the last."""
    events = EVENT_STREAM.read(data)
    if events[-1].written.isspace():
        events.pop()
    ranges = stream_ranges([event.payload for event in events])
    return [b"".join(event.written for event in events[start:end]) for start, end in ranges]


def is_event(value: Any) -> bool:
    return any(facts.is_event(value) for facts in _all_facts())


def is_end_marker(value: Any) -> bool:
    return type(value) is str and any(value == facts.end_marker for facts in _all_facts())


def are_events(values: list[Any]) -> bool:
    return _writer_of(values) is not None


def from_events(values: list[Any]) -> list[bytes]:
    """The streams, framed as their protocol frames them. `are_events` must hold for the values."""
    streams = []
    writer = _writer_of(values)
    assert writer is not None
    for start, end in stream_ranges(values):
        payloads = [value.encode() if is_end_marker(value) else value for value in values[start:end]]
        # A stream of one event may look like a whole response, and is then of the protocol of the one before it.
        writer = _writer_of(payloads) or writer
        facts, framing = writer
        streams.append(b"".join(framing.write(facts.restore(payloads))))
    return streams


def stream_ranges(values: list[Any]) -> Iterator[tuple[int, int]]:
    """Where each stream starts and ends among the values of their events."""
    all_facts = _all_facts()
    start, so_far = 0, Landmarks()
    for number, value in enumerate(values):
        if any(facts.starts_next(value, so_far) for facts in all_facts):
            yield start, number
            start, so_far = number, Landmarks()
        for facts in all_facts:
            so_far = _joined(so_far, facts.landmarks(value))
        if is_end_marker(value):
            so_far = so_far._replace(has_ended=True)
    yield start, len(values)


def _joined(earlier: Landmarks, later: Landmarks) -> Landmarks:
    return Landmarks(
        later.response_id or earlier.response_id,
        earlier.has_stopped or later.has_stopped,
        earlier.has_ended or later.has_ended,
    )


def _writer_of(values: list[Any]) -> tuple[StreamRecognition, Framing] | None:
    for spec in specs():
        facts = spec.recognition.streams
        if facts and facts.are_events(values):
            return facts, spec.framings[0]
    return None


def _all_facts() -> list[StreamRecognition]:
    return [spec.recognition.streams for spec in specs() if spec.recognition.streams]
