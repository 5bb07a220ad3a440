"""Server-sent events, as WHATWG HTML defines them."""

import io
import re
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator, Sequence

from nyro_conformance.framing.events import Event, Flaw, parsed
from nyro_conformance.framing.interface import Framing
from nyro_ir.exceptions import DecodeError
from nyro_ir.jsonio import MAX_BYTES

_AFTER_EVENT = re.compile(rb"(?<=\n\n)|(?<=\r\n\r\n)")


class Sse(Framing):
    name = "sse"
    content_type = "text/event-stream"

    def looks_like(self, body: bytes) -> bool:
        return parsed(body) is None and any(event.payload is not None for event in _events(body))

    def is_named_by(self, content_type: str) -> bool:
        return "event-stream" in content_type.partition(";")[0].lower()

    def read(self, body: bytes) -> list[Event]:
        return list(_events(body))

    def write(self, events: Sequence[Event]) -> list[bytes]:
        return [_chunk(event) for event in events]

    def split(self, body: bytes) -> list[bytes]:
        """The bytes stay as they are, with their comments and line ends."""
        return [chunk for chunk in _AFTER_EVENT.split(body) if chunk]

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

    def events(self, number: int, *, unterminated: bool) -> list[Event]:
        events = []
        if self._data:
            data = bytes(self._data[1:])
            events.append(Event(number, self._name, data, parsed(data), unterminated))
        if self._bare:
            data = bytes(self._bare[1:])
            events.append(Event(number + len(events), None, data, parsed(data), unterminated, Flaw.BARE))
        return events


def _events(body: bytes) -> Iterator[Event]:
    text = body.removeprefix(BOM_UTF8).replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    block, count = _Block(), 0
    # A list of all the lines could take many times the body's memory.
    for line in io.BytesIO(text):
        if line == b"\n":
            events = block.events(count, unterminated=False)
            yield from events
            block, count = _Block(), count + len(events)
        else:
            block.add(line.removesuffix(b"\n"))
    yield from block.events(count, unterminated=True)


def _chunk(event: Event) -> bytes:
    prefix = b"" if event.flaw is Flaw.BARE else b"data: "
    lines = [prefix + line for line in event.data.splitlines() or [b""]]
    if event.name:
        # A line break in a name would start a field of its own.
        lines.insert(0, b"event: " + b" ".join(event.name.encode("utf-8", "replace").splitlines()))
    return b"\n".join(lines) + (b"" if event.unterminated else b"\n\n")
