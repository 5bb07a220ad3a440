"""AWS event streams: binary frames, each with its lengths, its headers and two checksums.

A frame has its type in a header. An event has it in its JSON, as the SDKs hand it over: `{"messageStop": {…}}`. So
whatever reads or edits JSON needs no headers. An event's `name` is the frame's `:message-type`, and None for a plain
event that could be nothing else.
"""

import re
import struct
from collections.abc import Callable, Iterator, Mapping, Sequence
from zlib import crc32

from nyro_conformance.framing.events import Event, Flaw, parsed
from nyro_conformance.framing.interface import Framing
from nyro_conformance.pointers import string
from nyro_ir.jsonio import dumps

EVENT, EXCEPTION, ERROR = "event", "exception", "error"
"""The types of message. The SDKs raise at the last two."""
FRAME_FLAWS = frozenset({Flaw.CHECKSUM, Flaw.LENGTH, Flaw.TOO_LARGE, Flaw.HEADERS, Flaw.UNTYPED, Flaw.CUT})

_PRELUDE = struct.Struct(">III")
"""The length of the frame, that of its headers, and the checksum of those two."""
_CHECKSUM_SIZE = 4
_MOST_HEADER_BYTES, _MOST_PAYLOAD_BYTES = 128 << 10, 24 << 20
_BYTES, _STRING = 6, 7
_FIXED_SIZES = {0: 0, 1: 0, 2: 1, 3: 2, 4: 4, 5: 8, 8: 8, 9: 16}
"""By the type of a header: true, false, four sizes of integer, a time and a UUID."""
_TYPE_HEADERS = {EVENT: ":event-type", EXCEPTION: ":exception-type", ERROR: ":error-code"}
_FIRST_HEADER = re.compile(rb"[\x0b-\x0f]:[a-z]{5,9}-type\x07")
_WRAPPED = re.compile(rb'\s*\{\s*("(?:[^"\\]|\\.)*+")\s*:(.*)\}\s*', re.DOTALL)


class EventStream(Framing):
    name = "eventstream"
    content_type = "application/vnd.amazon.eventstream"

    def looks_like(self, body: bytes) -> bool:
        """By its first prelude, or where that is damaged by the header that follows it."""
        has_prelude = len(body) >= _PRELUDE.size and _has_checksum(body[: _PRELUDE.size])
        return has_prelude or _FIRST_HEADER.match(body, _PRELUDE.size) is not None

    def read(self, body: bytes) -> list[Event]:
        return [_event(number, frame, flaw) for number, (frame, flaw) in enumerate(_frames(body))]

    def write(self, events: Sequence[Event]) -> list[bytes]:
        """A frame that could not be read is written as it came."""
        return [event.written if event.flaw in FRAME_FLAWS else _frame_of(event) for event in events]

    def split(self, body: bytes) -> list[bytes]:
        return [frame for frame, _ in _frames(body)]


EVENT_STREAM = EventStream()


def write_frame(headers: Mapping[str, str], payload: bytes) -> bytes:
    return _framed(_write_headers(headers), payload)


def _write_headers(headers: Mapping[str, str]) -> bytes:
    written = b""
    for name, value in headers.items():
        key, text = name.encode(), value.encode("utf-8", "replace")[:0xFFFF]
        written += struct.pack(f">B{len(key)}sBH", len(key), key, _STRING, len(text)) + text
    return written


def edit_body(body: bytes, edit: Callable[[bytes], bytes]) -> bytes:
    """Any body, with words replaced in it. A frame that had the right lengths and checksums still has them."""
    if not EVENT_STREAM.looks_like(body):
        return edit(body)
    frames = []
    for frame, flaw in _frames(body):
        if flaw is None:
            headers, payload = _parts(frame)
            frames.append(_framed(_edit_headers(headers, edit), edit(payload)))
        else:
            frames.append(edit(frame))
    return b"".join(frames)


def _edit_headers(headers: bytes, edit: Callable[[bytes], bytes]) -> bytes:
    """An error has its message in a header, which has a length of its own."""
    if edit(headers) == headers or (read := _read_headers(headers)) is None:
        return edit(headers)
    return _write_headers({name: edit(value.encode()).decode("utf-8", "replace") for name, value in read.items()})


def _framed(headers: bytes, payload: bytes) -> bytes:
    length = _PRELUDE.size + len(headers) + len(payload) + _CHECKSUM_SIZE
    return _with_checksum(_with_checksum(struct.pack(">II", length, len(headers))) + headers + payload)


def _parts(frame: bytes) -> tuple[bytes, bytes]:
    """Its headers and its payload."""
    headers_end = _PRELUDE.size + _PRELUDE.unpack_from(frame)[1]
    return frame[_PRELUDE.size : headers_end], frame[headers_end:-_CHECKSUM_SIZE]


def _with_checksum(data: bytes) -> bytes:
    return data + crc32(data).to_bytes(_CHECKSUM_SIZE)


def _has_checksum(data: bytes) -> bool:
    return crc32(data[:-_CHECKSUM_SIZE]) == int.from_bytes(data[-_CHECKSUM_SIZE:])


def _frames(body: bytes) -> Iterator[tuple[bytes, Flaw | None]]:
    """Where a prelude is wrong, the next frame cannot be found, so all that is left counts as one."""
    start = 0
    while start < len(body):
        if flaw := _flaw_of_prelude(body[start : start + _PRELUDE.size], len(body) - start):
            yield body[start:], flaw
            return
        end = start + _PRELUDE.unpack_from(body, start)[0]
        frame = body[start:end]
        yield frame, None if _has_checksum(frame) else Flaw.CHECKSUM
        start = end


def _flaw_of_prelude(prelude: bytes, bytes_left: int) -> Flaw | None:
    if len(prelude) < _PRELUDE.size:
        return Flaw.CUT
    if not _has_checksum(prelude):
        return Flaw.CHECKSUM
    length, header_bytes, _ = _PRELUDE.unpack(prelude)
    payload_bytes = length - _PRELUDE.size - header_bytes - _CHECKSUM_SIZE
    if payload_bytes < 0:
        return Flaw.LENGTH
    if header_bytes > _MOST_HEADER_BYTES or payload_bytes > _MOST_PAYLOAD_BYTES:
        return Flaw.TOO_LARGE
    return Flaw.CUT if length > bytes_left else None


def _event(number: int, frame: bytes, flaw: Flaw | None) -> Event:
    if flaw is not None:
        return Event(number, None, frame, None, flaw is Flaw.CUT, flaw, frame)
    written_headers, content = _parts(frame)
    headers = _read_headers(written_headers)
    if headers is None:
        return Event(number, None, content, None, False, Flaw.HEADERS, frame)
    message_type = headers.get(":message-type", "")
    kind = headers.get(_TYPE_HEADERS.get(message_type, ""))
    if not kind:
        return Event(number, None, content, None, False, Flaw.UNTYPED, frame)
    if message_type == ERROR:
        content = dumps({"message": headers.get(":error-message", "")})
    # The SDKs take an empty payload for an object with no members.
    value = parsed(content or b"{}")
    data = b"{%b:%b}" % (dumps(kind), content or b"{}")
    name = None if message_type == EVENT == _usual_type(kind) else message_type
    return Event(number, name, data, None if value is None else {kind: value}, False, None, frame)


def _usual_type(kind: str) -> str:
    return EXCEPTION if kind.endswith("Exception") else EVENT


def _read_headers(data: bytes) -> dict[str, str] | None:
    """None if they are malformed, or one comes twice. A value that is no string reads as empty."""
    headers: dict[str, str] = {}
    place = 0
    try:
        while place < len(data):
            name_end = place + 1 + data[place]
            name, kind = data[place + 1 : name_end].decode(), data[name_end]
            start = name_end + 1
            if kind in (_BYTES, _STRING):
                start, size = start + 2, int.from_bytes(data[start : start + 2])
            else:
                size = _FIXED_SIZES[kind]
            place = start + size
            if place > len(data) or name in headers:
                return None
            headers[name] = data[start:place].decode() if kind == _STRING else ""
    except (LookupError, UnicodeDecodeError):
        return None
    return headers


def _frame_of(event: Event) -> bytes:
    """With no `name`, the type tells an exception from an event. Data that names no type gets a frame with none."""
    wrapped = _WRAPPED.fullmatch(event.data)
    if wrapped is None:
        return write_frame({":message-type": EVENT}, event.data)
    kind, content = parsed(wrapped[1]) or "", wrapped[2]
    message_type = event.name or _usual_type(kind)
    type_header = _TYPE_HEADERS.get(message_type, _TYPE_HEADERS[EVENT])
    if message_type == ERROR:
        message = string(parsed(content), "message")
        return write_frame({type_header: kind, ":error-message": message, ":message-type": ERROR}, b"")
    return write_frame({type_header: kind, ":content-type": "application/json", ":message-type": message_type}, content)
