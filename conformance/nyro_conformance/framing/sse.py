"""Server-sent events, as WHATWG HTML defines them."""

import re
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

from nyro_conformance.framing.events import Event, Flaw, parsed
from nyro_conformance.framing.interface import Framing
from nyro_ir.exceptions import DecodeError
from nyro_ir.jsonio import MAX_BYTES

_END_OF_EVENT = re.compile(rb"\n(?:(?<=\n\n)|(?<=\r\n\r\n))")
LINE = re.compile(rb"(?!\Z)([^\r\n]*)(?:\r\n|\r|\n|\Z)")
"""The group is the line without its end."""
_PLAIN_EVENT = re.compile(rb"(?:event: (.*)\n)?data: (.*)\n\n")


class Sse(Framing):
    name = "sse"
    content_type = "text/event-stream"

    def looks_like(self, body: bytes) -> bool:
        is_json = not body.startswith((b"data:", b"event:")) and parsed(body) is not None
        return not is_json and any(event.payload is not None for event in _events(body))

    def is_named_by(self, content_type: str) -> bool:
        return "event-stream" in content_type.partition(";")[0].lower()

    def read(self, body: bytes) -> list[Event]:
        events = list(_events(body))
        length = sum(len(event.written) for event in events)
        if events and length < len(body):
            events[-1] = events[-1]._replace(trailing=body[length:])
        return events

    def write(self, events: Sequence[Event]) -> list[bytes]:
        return [_chunk(event) for event in events]

    def split(self, body: bytes) -> list[bytes]:
        """The bytes stay as they are, with their comments and line ends."""
        cuts = [0, *(found.end() for found in _END_OF_EVENT.finditer(body)), len(body)]
        return [body[start:end] for start, end in pairwise(cuts) if start < end]

    def edit(self, chunk: bytes, edit: Callable[[bytes], bytes]) -> bytes:
        return edit(chunk)


SSE = Sse()


class _Block:
    """The lines up to a blank one. Comments and unknown fields are skipped, as the standard has it."""

    def __init__(self) -> None:
        self._name: str | None = None
        self._data = bytearray()
        self._bare = bytearray()
        """JSON with no field name. The standard skips it too, but then its loss could not be reported."""

    def add(self, line: bytes) -> None:
        field, _, value = line.partition(b":")
        if field == b"data":
            self._data += b"\n" + value.removeprefix(b" ")
        elif field == b"event":
            self._name = value.removeprefix(b" ").decode("utf-8", "replace")
        elif self._bare or line.startswith(b"{"):
            self._bare += b"\n" + line
        if len(self._data) + len(self._bare) > MAX_BYTES:
            raise DecodeError(f"an event is larger than the limit of {MAX_BYTES >> 20} MiB")

    @property
    def is_empty(self) -> bool:
        return not (self._data or self._bare)

    def events(self, number: int, written: bytes, *, unterminated: bool) -> Iterator[Event]:
        if self._data:
            data = bytes(self._data[1:])
            yield Event(number, self._name, data, parsed(data), unterminated, None, written)
            number, written = number + 1, b""
        if self._bare:
            data = bytes(self._bare[1:])
            yield Event(number, None, data, parsed(data), unterminated, Flaw.BARE, written)


def _events(body: bytes) -> Iterator[Event]:
    count = start = 0
    # Most streams have nothing but a name and one line of data, which need not be read line by line.
    while (plain := _PLAIN_EVENT.match(body, start)) and b"\r" not in plain[0] and len(plain[0]) < MAX_BYTES:
        name = None if plain[1] is None else plain[1].decode("utf-8", "replace")
        yield Event(count, name, plain[2], parsed(plain[2]), False, None, plain[0])
        count, start = count + 1, plain.end()
    if start == len(body):
        return
    block = _Block()
    # A list of all the lines could take many times the body's memory.
    for line in LINE.finditer(body, len(BOM_UTF8) if body.startswith(BOM_UTF8) else start):
        if line[1]:
            block.add(line[1])
            continue
        if not block.is_empty:
            events = list(block.events(count, body[start : line.end()], unterminated=False))
            yield from events
            count, start = count + len(events), line.end()
        block = _Block()
    yield from block.events(count, body[start:], unterminated=True)


def _chunk(event: Event) -> bytes:
    prefix = b"" if event.flaw is Flaw.BARE else b"data: "
    lines = [prefix + line for line in event.data.splitlines() or [b""]]
    if event.name:
        # A line break in a name would start a field of its own.
        lines.insert(0, b"event: " + b" ".join(event.name.encode("utf-8", "replace").splitlines()))
    return b"\n".join(lines) + (b"" if event.unterminated else b"\n\n")
