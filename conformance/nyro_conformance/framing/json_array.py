"""A stream as one JSON array, with an item for each event."""

from collections.abc import Callable, Sequence

from nyro_conformance.framing.events import Event, Flaw, events_of, parsed
from nyro_conformance.framing.interface import Framing


class JsonArray(Framing):
    name = "json-array"
    content_type = "application/json"

    def looks_like(self, body: bytes) -> bool:
        return body.lstrip().startswith(b"[")

    def is_named_by(self, content_type: str) -> bool:
        """A response that is no stream has the same content type."""
        return False

    def read(self, body: bytes) -> list[Event]:
        items = parsed(body)
        if type(items) is list and items:
            return events_of(items)
        items = parsed(body.rstrip(b", \r\n") + b"]")
        if type(items) is list:
            events = events_of(items)
            return events[:-1] + [last._replace(flaw=Flaw.UNCLOSED) for last in events[-1:]]
        return [Event(0, None, body, None, flaw=Flaw.MALFORMED)]

    def write(self, events: Sequence[Event]) -> list[bytes]:
        chunks = [self.write_next(event, place) for place, event in enumerate(events)]
        if events and events[-1].flaw is not Flaw.UNCLOSED:
            chunks[-1] += b"]"
        return chunks

    def write_next(self, event: Event, place: int) -> bytes:
        return (b",\r\n" if place else b"[") + event.data

    def closing(self, count: int) -> bytes:
        return b"]" if count else b"[]"

    def edit(self, chunk: bytes, edit: Callable[[bytes], bytes]) -> bytes:
        return edit(chunk)


JSON_ARRAY = JsonArray()
