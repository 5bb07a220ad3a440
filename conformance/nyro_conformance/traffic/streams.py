"""Streams in a file of their own: as a transcript or as bare events, and perhaps one after another."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from nyro_conformance.pointers import dig, nodes, objects, string
from nyro_conformance.traffic.entries import Damage
from nyro_conformance.transcript import Event, parsed, read_events
from nyro_ir.framing import sse

DONE = "[DONE]"
SSE_FIELDS = (b"data:", b"event:", b"id:", b"retry:", b":")
_EVENT_TYPES = ("response.", "message_", "content_block_")
_FIRST_TYPES = ("message_start", "response.created")
_LAST_TYPES = ("message_stop", "response.completed", "response.incomplete", "response.failed", "error")
_AFTER_EVENT = re.compile(rb"(?<=\n\n)(?!\n)")


def is_event(value: Any) -> bool:
    """Gemini's events have the form of its answers, so `are_events` has to tell those."""
    if string(value, "object") == "chat.completion.chunk" or dig(value, "choices", 0, "delta") is not None:
        return dig(value, "choices", 0, "message") is None
    return string(value, "type").startswith(_EVENT_TYPES) or string(value, "type") == "ping"


def are_events(values: list[Any]) -> bool:
    """Whether values that begin like these are a stream's events, and not a message each."""
    first = values[0]
    if objects(first, "candidates"):
        own_id = string(first, "responseId")
        return not _has_stop_reason(first) or bool(own_id and own_id == string(values, 1, "responseId"))
    # Azure's first chunk has only the results of its filter.
    return is_event(first) or (dig(first, "choices") == [] and is_event(dig(values, 1)))


def from_events(events: list[Any]) -> list[bytes]:
    """The streams, framed as their protocol frames them. An SDK hands on every event but Chat's last."""
    streams = []
    for start, end in _stream_ranges(events):
        own = events[start:end]
        is_chat = any(objects(event, "choices") for event in own)
        if is_chat and DONE not in own and any(map(_has_stop_reason, own)):
            own.append(DONE)
        streams.append(b"".join(map(_frame, own)))
    return streams


def from_transcript(data: bytes) -> list[bytes]:
    """Editors and shells change the line ends of a text file and trim its last blank line, so neither is judged."""
    lines = data.strip().splitlines()
    whole = [line for line in lines if line.startswith(b"data:") and parsed(line[5:]) is not None]
    if len(whole) > 1 and b"" not in lines:
        raise Damage("no blank line parts the events of this stream: the gateway sent none, or a tool took them out")
    blocks = _AFTER_EVENT.split(b"\n".join(lines))
    events = list(map(_event_in, blocks))
    is_cut = events[-1] is None and bool(read_events(blocks[-1]))
    if not is_cut:
        blocks[-1] += b"\n\n"
    return [b"".join(blocks[start:end]) for start, end in _stream_ranges(events)]


def joined_deltas(events: list[Event]) -> list[str]:
    """The texts that come in pieces, also those that the meaning leaves out, such as a hosted tool's arguments."""
    pieces: dict[str, list[str]] = defaultdict(list)
    for event in events:
        block = dig(event.payload, "index"), dig(event.payload, "output_index")
        for pointer, value in nodes(event.payload):
            if type(value) is str and "/delta" in pointer:
                pieces[f"{block} {pointer}"].append(value)
    return ["".join(texts) for texts in pieces.values()]


def _event_in(block: bytes) -> Any:
    for event in read_events(block):
        return DONE if event.is_done else event.payload
    return None


def _frame(event: Any) -> bytes:
    if event == DONE:
        return b"data: [DONE]\n\n"
    return sse.frame(event, string(event, "type"))


def _stream_ranges(events: list[Any]) -> Iterator[tuple[int, int]]:
    start, stream = 0, _Stream()
    for number, event in enumerate(events):
        if stream.is_followed_by(event):
            yield start, number
            start, stream = number, _Stream()
        stream.add(event)
    yield start, len(events)


class _Stream:
    """An event that is only late or repeated stays in its stream, where it is a fault."""

    def __init__(self) -> None:
        self._id = ""
        self._has_stopped = False
        self._has_ended = False

    def add(self, event: Any) -> None:
        self._id = _answer_id(event) or self._id
        self._has_stopped |= _has_stop_reason(event)
        self._has_ended |= event == DONE or string(event, "type") in _LAST_TYPES

    def is_followed_by(self, event: Any) -> bool:
        has_other_id = bool(self._id) and _answer_id(event) not in ("", self._id)
        if string(event, "type") in _FIRST_TYPES:
            return self._has_ended or has_other_id
        if objects(event, "candidates"):
            return self._has_stopped and has_other_id
        if dig(event, "choices") is None:
            return False
        has_role = bool(string(event, "choices", 0, "delta", "role"))
        if self._has_ended:
            return has_role or has_other_id or "prompt_filter_results" in event
        return self._has_stopped and has_role and has_other_id


def _answer_id(event: Any) -> str:
    paths = (("message", "id"), ("response", "id"), ("responseId",), ("id",))
    return next(filter(None, (string(event, *path) for path in paths)), "")


def _has_stop_reason(event: Any) -> bool:
    choices = objects(event, "choices") + objects(event, "candidates")
    return any(choice.get("finish_reason") or choice.get("finishReason") for choice in choices)
