"""One JSON array of objects that arrives an element at a time, as Google's APIs stream without `alt=sse`."""

import re

from nyro_ir.framing import Frame, FrameParser, FrameWriter, Framing, too_large
from nyro_ir.jsonio import MAX_BYTES

_OUTSIDE_STRING = re.compile(rb'[{}"]')
_INSIDE_STRING = re.compile(rb'["\\]')


class ArrayParser(FrameParser):
    """Finds the top-level objects, looking at each byte once."""

    def __init__(self) -> None:
        self._buffer = bytearray()
        self._position = 0
        self._depth = 0
        self._in_string = False

    def feed(self, chunk: bytes) -> list[Frame]:
        buffer, events = self._buffer, []
        buffer += chunk
        while found := (_INSIDE_STRING if self._in_string else _OUTSIDE_STRING).search(buffer, self._position):
            mark, self._position = found[0], found.end()
            if mark == b"\\":
                self._position += 1
            elif mark == b'"':
                self._in_string = not self._in_string
            elif mark == b"{":
                self._depth += 1
            elif self._depth > 1:
                self._depth -= 1
            else:
                events.append(Frame(None, bytes(buffer[: self._position]).lstrip(b"[, \t\r\n")))
                del buffer[: self._position]
                self._position = self._depth = 0
        self._position = max(self._position, len(buffer))
        if len(buffer) > MAX_BYTES:
            raise too_large()
        return events

    def close(self) -> list[Frame]:
        # An object whose closing brace has not come cannot be read.
        return []


class ArrayWriter(FrameWriter):
    def __init__(self) -> None:
        self._is_open = False

    def write(self, data: bytes, name: str | None = None) -> bytes:
        separator = b",\r\n" if self._is_open else b"["
        self._is_open = True
        return separator + data

    def close(self) -> bytes:
        return b"]" if self._is_open else b"[]"


JSON_ARRAY = Framing(
    name="json-array", content_type="application/json", first_bytes=b"[", parser=ArrayParser, writer=ArrayWriter
)
