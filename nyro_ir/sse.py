"""Server-sent events, read from bytes that may be cut anywhere."""

from typing import Any

import msgspec

from nyro_ir.exceptions import DecodeError
from nyro_ir.jsonio import MAX_BYTES, dumps

_BOM = b"\xef\xbb\xbf"
_SLICE = 1 << 20


class SseEvent(msgspec.Struct, frozen=True, gc=False):
    name: str | None
    data: bytes
    bare: bool = False
    """The lines were not SSE fields at all. Gemini sends an error that way."""
    unterminated: bool = False
    """The stream ended before the blank line, so the data may be incomplete."""


class SseParser:
    """Feed it bytes and get whole events. Comments, `id`, `retry` and events without data are skipped."""

    def __init__(self) -> None:
        self._tail = bytearray()
        self._after_cr = False
        self._first_line = True
        self._name: str | None = None
        self._data = bytearray()
        self._bare = bytearray()
        self._size = 0
        self._between_events = False

    def feed(self, chunk: bytes) -> list[SseEvent]:
        if len(chunk) > _SLICE:
            # A list of all its lines could take many times the chunk's own memory.
            return [event for at in range(0, len(chunk), _SLICE) for event in self.feed(chunk[at : at + _SLICE])]
        # bytes.splitlines knows only CR, LF and CRLF, as SSE does.
        lines = chunk.splitlines()
        if self._between_events and (event := _lone_event(lines)):
            return [event]
        if not chunk:
            return []
        if self._after_cr and chunk.startswith(b"\n"):
            del lines[0]
        self._after_cr = chunk.endswith(b"\r")
        rest = lines.pop() if lines and not chunk.endswith((b"\n", b"\r")) else b""
        if lines and self._tail:
            lines[0] = bytes(self._tail) + lines[0]
            self._tail.clear()
        self._tail += rest
        events = self._read(lines)
        self._check_size(self._size + len(self._tail))
        self._between_events = (
            not (self._first_line or self._after_cr or self._tail or self._size) and self._name is None
        )
        return events

    def close(self) -> list[SseEvent]:
        """The last event, if the stream ended inside it."""
        events = self._read([bytes(self._tail), b""])
        self._tail.clear()
        return [msgspec.structs.replace(event, unterminated=True) for event in events]

    def _read(self, lines: list[bytes]) -> list[SseEvent]:
        if self._first_line and lines:
            lines[0] = lines[0].removeprefix(_BOM)
            self._first_line = False
        events = []
        for line in lines:
            if not line:
                self._check_size(self._size)
                if self._data:
                    events.append(SseEvent(self._name, bytes(self._data[1:])))
                    self._data.clear()
                if self._bare:
                    events.append(SseEvent(None, bytes(self._bare[1:]), bare=True))
                    self._bare.clear()
                self._name, self._size = None, 0
                continue
            field, _, value = line.partition(b":")
            if field == b"data":
                self._data += b"\n" + value.removeprefix(b" ")
                self._size += len(line)
            elif field == b"event":
                self._name = value.removeprefix(b" ").decode("utf-8", "replace")
            elif self._bare or line.startswith(b"{"):
                self._bare += b"\n" + line
                self._size += len(line)
        return events

    @staticmethod
    def _check_size(size: int) -> None:
        if size > MAX_BYTES:
            raise DecodeError(f"an event is larger than the limit of {MAX_BYTES >> 20} MiB")


def _lone_event(lines: list[bytes]) -> SseEvent | None:
    """What a chunk of a live stream usually is: one event with one line of data."""
    if len(lines) == 2 and not lines[1] and lines[0][:6] == b"data: ":
        return SseEvent(None, lines[0][6:])
    if len(lines) == 3 and not lines[2] and lines[1][:6] == b"data: " and lines[0][:7] == b"event: ":
        return SseEvent(lines[0][7:].decode("utf-8", "replace"), lines[1][6:])
    return None


def parse(stream: bytes) -> list[SseEvent]:
    """The events of a whole transcript."""
    parser = SseParser()
    return parser.feed(stream) + parser.close()


def frame(payload: Any, name: str | None = None) -> bytes:
    if not name:
        return b"data: %b\n\n" % dumps(payload)
    # An unknown event is replayed under its own type, which must not be able to start a new line.
    return b"event: %b\ndata: %b\n\n" % (dumps(name)[1:-1], dumps(payload))
