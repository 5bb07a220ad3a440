"""An AWS event stream that carries another protocol's events, each in base64 in a frame of the type `chunk`.

An exception frame reads as the error event that Anthropic's SDK makes of it.
"""

import base64
import binascii
from collections.abc import Sequence
from itertools import takewhile

from nyro_conformance.framing.event_stream import ERROR, EVENT, EVENT_STREAM, EXCEPTION
from nyro_conformance.framing.events import Event, Flaw, parsed
from nyro_conformance.framing.interface import Framing
from nyro_conformance.pointers import dig, string
from nyro_ir.jsonio import dumps

_EXCEPTIONS = {
    "invalid_request_error": "validationException",
    "rate_limit_error": "throttlingException",
    "api_error": "internalServerException",
    "timeout_error": "modelTimeoutException",
    "overloaded_error": "serviceUnavailableException",
}
"""The members of `ResponseStream` in botocore, by the type of the error that each is played for."""
_ANY_EXCEPTION = "modelStreamErrorException"


class ChunkFrames(Framing):
    name = "chunks"
    content_type = EVENT_STREAM.content_type

    def looks_like(self, body: bytes) -> bool:
        return EVENT_STREAM.looks_like(body) and b":event-type\x07\x00\x05chunk" in body[:256]

    def read(self, body: bytes) -> list[Event]:
        return list(map(_inner, EVENT_STREAM.read(body)))

    def readable(self, body: bytes) -> list[Event]:
        return list(takewhile(lambda event: event.flaw is None, self.read(body)))

    def write(self, events: Sequence[Event]) -> list[bytes]:
        """An event that was cut gives half a frame."""
        frames = EVENT_STREAM.write(list(map(_outer, events)))
        cuts = (len(frame) // 2 if event.unterminated else None for event, frame in zip(events, frames, strict=True))
        return [frame[:cut] for frame, cut in zip(frames, cuts, strict=True)]

    def split(self, body: bytes) -> list[bytes]:
        return EVENT_STREAM.split(body)


CHUNK_FRAMES = ChunkFrames()


def _inner(frame: Event) -> Event:
    if frame.flaw is not None:
        return frame
    if frame.name in (EXCEPTION, ERROR) and frame.payload:
        ((kind, content),) = frame.payload.items()
        data = dumps({"type": "error", "error": {"type": kind, "message": string(content, "message")}})
    else:
        try:
            data = base64.b64decode(string(frame.payload, "chunk", "bytes"), validate=True)
        except (binascii.Error, ValueError):
            return frame._replace(flaw=Flaw.MALFORMED)
    payload = parsed(data)
    return Event(frame.number, string(payload, "type") or None, data, payload)


def _outer(event: Event) -> Event:
    if event.type == "error":
        kind = _EXCEPTIONS.get(string(event.payload, "error", "type"), _ANY_EXCEPTION)
        return Event(event.number, EXCEPTION, dumps({kind: {"message": dig(event.payload, "error", "message")}}), None)
    return Event(event.number, EVENT, dumps({"chunk": {"bytes": base64.b64encode(event.data).decode()}}), None)
