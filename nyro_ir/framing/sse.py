"""Server-sent events, read from bytes that may be cut anywhere."""

from typing import Any

import msgspec

from nyro_ir.framing import BOM, Frame, FrameParser, FrameWriter, Framing, too_large
from nyro_ir.jsonio import MAX_BYTES, dumps

END_MARK = b"[DONE]"
_SLICE = 1 << 20


class SseParser(FrameParser):
    """Feed it bytes and get whole events. Comments, `id`, `retry` and events without data are skipped."""

    def __init__(self) -> None:
        self._tail = bytearray()
        self._after_cr = False
        self._first_line = True
        self._name: str | None = None
        self._data = bytearray()
        self._bare = bytearray()
        """Lines of JSON with no field name, which is how Google's servers send an error in mid-stream."""
        self._size = 0
        self._between_events = False

    def feed(self, chunk: bytes) -> list[Frame]:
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
        if self._size + len(self._tail) > MAX_BYTES:
            raise too_large()
        self._between_events = (
            not (self._first_line or self._after_cr or self._tail or self._size) and self._name is None
        )
        return events

    def close(self) -> list[Frame]:
        """The last event, if the stream ended inside it."""
        events = self._read([bytes(self._tail), b""])
        self._tail.clear()
        return [msgspec.structs.replace(event, unterminated=True) for event in events]

    def is_end_mark(self, frame: Frame) -> bool:
        return frame.data.strip() == END_MARK

    def is_keep_alive(self, frame: Frame) -> bool:
        return frame.name == "ping" or not frame.data.strip()

    def _drop_bom(self, lines: list[bytes]) -> None:
        if self._first_line and lines:
            lines[0] = lines[0].removeprefix(BOM)
            self._first_line = False

    def _read(self, lines: list[bytes]) -> list[Frame]:
        self._drop_bom(lines)
        events = []
        for line in lines:
            if not line:
                if self._size > MAX_BYTES:
                    raise too_large()
                if self._data:
                    events.append(Frame(self._name, bytes(self._data[1:])))
                    self._data.clear()
                if self._bare:
                    events.append(Frame(None, bytes(self._bare[1:]), bare=True))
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


def _lone_event(lines: list[bytes]) -> Frame | None:
    """What a chunk of a live stream usually is: one event with one line of data."""
    if len(lines) == 2 and not lines[1] and lines[0][:6] == b"data: ":
        return Frame(None, lines[0][6:])
    if len(lines) == 3 and not lines[2] and lines[1][:6] == b"data: " and lines[0][:7] == b"event: ":
        return Frame(lines[0][7:].decode("utf-8", "replace"), lines[1][6:])
    return None


def parse(stream: bytes) -> list[Frame]:
    """The events of a whole transcript."""
    parser = SseParser()
    return parser.feed(stream) + parser.close()


class SseWriter(FrameWriter):
    def __init__(self) -> None:
        self._name_lines: dict[str, bytes] = {}

    def write(self, data: bytes, name: str | None = None) -> bytes:
        if not name:
            return b"data: %b\n\n" % data
        if name not in self._name_lines:
            # An unknown event is replayed under its own type, which must not be able to start a new line.
            self._name_lines[name] = b"event: %b\n" % dumps(name)[1:-1]
        return b"%bdata: %b\n\n" % (self._name_lines[name], data)


def frame(payload: Any, name: str | None = None) -> bytes:
    """One event that holds a JSON value."""
    return SseWriter().write(dumps(payload), name)


# A stream may start with any field, or with a comment, so no first byte is its sign.
SSE = Framing(name="sse", content_type="text/event-stream", first_bytes=b"", parser=SseParser, writer=SseWriter)
