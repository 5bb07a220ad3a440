"""AWS event streams: binary frames with two checksums, read from bytes that may be cut anywhere.

A frame is its length, the length of its headers, the CRC-32 of those eight bytes, the headers, the payload, and the
CRC-32 of all that came before.
"""

import struct
from collections.abc import Iterator
from zlib import crc32

from nyro_ir.exceptions import DecodeError
from nyro_ir.framing import Frame, FrameParser, FrameWriter, Framing, too_large
from nyro_ir.jsonio import MAX_BYTES, dumps

EXCEPTION = "exception:"
"""Stands before the name of a frame that reports a failure, as in `exception:throttlingException`."""

_PRELUDE = struct.Struct(">III")
_CHECKSUM_SIZE = 4
_EMPTY_FRAME_SIZE = _PRELUDE.size + _CHECKSUM_SIZE
_BYTES, _STRING = 6, 7
_MAX_STRING_SIZE = 2**15 - 1
_VALUE_SIZES = {0: 0, 1: 0, 2: 1, 3: 2, 4: 4, 5: 8, 8: 8, 9: 16}
"""By a header's type: true, false, four sizes of integer, a time and a UUID."""


class EventStreamParser(FrameParser):
    """A length is checked before anything is kept for it, and the frames before a fault are given first."""

    def __init__(self) -> None:
        self._buffer = bytearray()
        self._sizes: tuple[int, int] | None = None
        """Of the frame that is arriving and of its headers, once its prelude has come."""

    def feed(self, chunk: bytes) -> Iterator[Frame]:
        self._buffer += chunk
        return self._frames()

    def close(self) -> list[Frame]:
        # Without its checksum, nothing of a frame can be trusted.
        return []

    def describe_cut(self) -> str | None:
        if not self._buffer:
            return None
        if self._sizes is None:
            return f"The last frame was cut after {len(self._buffer)} bytes, inside its prelude."
        return f"The last frame was cut after {len(self._buffer)} of its {self._sizes[0]} bytes."

    def _frames(self) -> Iterator[Frame]:
        buffer = self._buffer
        while len(buffer) >= _PRELUDE.size:
            self._sizes = self._sizes or _read_prelude(bytes(buffer[: _PRELUDE.size]))
            size, headers_size = self._sizes
            if len(buffer) < size:
                return
            frame = _read_frame(bytes(buffer[:size]), headers_size)
            # A bytearray drops its first bytes without moving the rest.
            del buffer[:size]
            self._sizes = None
            yield frame


def _read_prelude(prelude: bytes) -> tuple[int, int]:
    size, headers_size, checksum = _PRELUDE.unpack(prelude)
    if crc32(prelude[:-_CHECKSUM_SIZE]) != checksum:
        raise DecodeError(f"the checksum of a frame's prelude is wrong; the frame starts with {prelude!r}")
    if size > MAX_BYTES:
        raise too_large()
    if size < _EMPTY_FRAME_SIZE + headers_size:
        raise DecodeError(f"a frame's length, {size}, is too short for its checksums and {headers_size} header bytes")
    return size, headers_size


def _read_frame(raw: bytes, headers_size: int) -> Frame:
    if crc32(memoryview(raw)[:-_CHECKSUM_SIZE]) != int.from_bytes(raw[-_CHECKSUM_SIZE:]):
        raise DecodeError("a frame's message checksum is wrong")
    payload_start = _PRELUDE.size + headers_size
    headers, payload = _read_headers(raw[_PRELUDE.size : payload_start]), raw[payload_start:-_CHECKSUM_SIZE]
    kind = headers.get(":message-type")
    if kind == "exception":
        return Frame(EXCEPTION + headers.get(":exception-type", ""), payload or b"{}")
    if kind == "error":
        # An error that the service's model does not list is all in the headers.
        return Frame(EXCEPTION + headers.get(":error-code", ""), dumps({"message": headers.get(":error-message", "")}))
    return Frame(headers.get(":event-type"), payload)


def _read_headers(raw: bytes) -> dict[str, str]:
    """The headers whose values are strings."""
    headers, position = {}, 0

    def take(size: int) -> bytes:
        nonlocal position
        position += size
        if position > len(raw):
            raise DecodeError("a header runs past the length of its frame's headers")
        return raw[position - size : position]

    while position < len(raw):
        name = take(take(1)[0]).decode("utf-8", "replace")
        kind = take(1)[0]
        if kind in _VALUE_SIZES:
            take(_VALUE_SIZES[kind])
        elif kind == _BYTES:
            take(int.from_bytes(take(2)))
        elif kind == _STRING:
            headers[name] = take(int.from_bytes(take(2))).decode("utf-8", "replace")
        else:
            raise DecodeError(f"the header {name!r} has the unknown type {kind}")
    return headers


class EventStreamWriter(FrameWriter):
    def __init__(self) -> None:
        self._headers: dict[str | None, bytes] = {}

    def write(self, data: bytes, name: str | None = None) -> bytes:
        if name not in self._headers:
            self._headers[name] = _write_headers(name or "")
        headers = self._headers[name]
        sizes = struct.pack(">II", _EMPTY_FRAME_SIZE + len(headers) + len(data), len(headers))
        frame = sizes + _checksum(sizes) + headers + data
        return frame + _checksum(frame)


def _write_headers(name: str) -> bytes:
    kind = "exception" if name.startswith(EXCEPTION) else "event"
    named = _write_header(f":{kind}-type", name.removeprefix(EXCEPTION))
    return named + _write_header(":content-type", "application/json") + _write_header(":message-type", kind)


def _write_header(name: str, value: str) -> bytes:
    raw = value.encode("utf-8", "replace")[:_MAX_STRING_SIZE]
    return bytes([len(name)]) + name.encode() + bytes([_STRING]) + len(raw).to_bytes(2) + raw


def _checksum(data: bytes) -> bytes:
    return crc32(data).to_bytes(_CHECKSUM_SIZE)


# The first byte is the highest of a length within the limit.
EVENT_STREAM = Framing(
    name="event-stream",
    content_type="application/vnd.amazon.eventstream",
    first_bytes=bytes(range((MAX_BYTES >> 24) + 1)),
    parser=EventStreamParser,
    writer=EventStreamWriter,
)
