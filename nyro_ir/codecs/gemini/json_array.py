"""Without `alt=sse`, a Gemini stream is one JSON array that arrives an element at a time."""

import re

from nyro_ir.exceptions import DecodeError
from nyro_ir.jsonio import MAX_BYTES
from nyro_ir.sse import SseEvent

_OUTSIDE_STRING = re.compile(rb'[{}"]')
_INSIDE_STRING = re.compile(rb'["\\]')


class ArraySplitter:
    """Finds the top-level objects, looking at each byte once."""

    def __init__(self) -> None:
        self._buffer = bytearray()
        self._position = 0
        self._depth = 0
        self._in_string = False

    def feed(self, chunk: bytes) -> list[SseEvent]:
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
                events.append(SseEvent(None, bytes(buffer[: self._position]).lstrip(b"[, \t\r\n")))
                del buffer[: self._position]
                self._position = self._depth = 0
        self._position = max(self._position, len(buffer))
        if len(buffer) > MAX_BYTES:
            raise DecodeError(f"an event is larger than the limit of {MAX_BYTES >> 20} MiB")
        return events
