"""Server-sent events, read from bytes that may be cut anywhere."""

from typing import Any, NamedTuple

from nyro_ir.exceptions import DecodeError
from nyro_ir.jsonio import MAX_BYTES, dumps

_BOM = b"\xef\xbb\xbf"


class SseEvent(NamedTuple):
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
        self._data: list[bytes] = []
        self._bare: list[bytes] = []
        self._size = 0

    def feed(self, chunk: bytes) -> list[SseEvent]:
        if not chunk:
            return []
        if self._after_cr:
            chunk = chunk.removeprefix(b"\n")
        self._after_cr = chunk.endswith(b"\r")
        # bytes.splitlines knows only CR, LF and CRLF, as SSE does.
        lines = chunk.splitlines()
        rest = lines.pop() if lines and not chunk.endswith((b"\n", b"\r")) else b""
        if lines and self._tail:
            lines[0] = bytes(self._tail) + lines[0]
            self._tail.clear()
        self._tail += rest
        events = self._read(lines)
        self._check_size(self._size + len(self._tail))
        return events

    def close(self) -> list[SseEvent]:
        """The last event, if the stream ended inside it."""
        events = self._read([bytes(self._tail), b""])
        self._tail.clear()
        return [event._replace(unterminated=True) for event in events]

    def _read(self, lines: list[bytes]) -> list[SseEvent]:
        if self._first_line and lines:
            lines[0] = lines[0].removeprefix(_BOM)
            self._first_line = False
        events = []
        for line in lines:
            if not line:
                self._check_size(self._size)
                if self._data:
                    events.append(SseEvent(self._name, b"\n".join(self._data)))
                    self._data = []
                if self._bare:
                    events.append(SseEvent(None, b"\n".join(self._bare), bare=True))
                    self._bare = []
                self._name, self._size = None, 0
                continue
            field, _, value = line.partition(b":")
            if field == b"data":
                self._data.append(value.removeprefix(b" "))
                self._size += len(line)
            elif field == b"event":
                self._name = value.removeprefix(b" ").decode("utf-8", "replace")
            elif self._bare or line.startswith(b"{"):
                self._bare.append(line)
                self._size += len(line)
        return events

    @staticmethod
    def _check_size(size: int) -> None:
        if size > MAX_BYTES:
            raise DecodeError(f"an event is larger than the limit of {MAX_BYTES >> 20} MiB")


def parse(stream: bytes) -> list[SseEvent]:
    """The events of a whole transcript."""
    parser = SseParser()
    return parser.feed(stream) + parser.close()


def frame(payload: Any, name: str | None = None) -> bytes:
    data = b"data: " + dumps(payload) + b"\n\n"
    # An unknown event is replayed under its own type, which must not be able to start a new line.
    return b"event: " + dumps(name)[1:-1] + b"\n" + data if name else data
