"""A recorded stream as a list of events, read with no codec."""

from typing import Any, NamedTuple

from nyro_conformance.pointers import string
from nyro_ir import sse
from nyro_ir.exceptions import DecodeError
from nyro_ir.jsonio import dumps, loads


class Event(NamedTuple):
    number: int
    """Counted from 0."""
    name: str | None
    data: bytes
    payload: Any
    """None if the data is not JSON."""
    unterminated: bool

    @property
    def type(self) -> str:
        return string(self.payload, "type")

    @property
    def is_done(self) -> bool:
        return self.data.strip() == b"[DONE]"


def read_events(stream: bytes) -> list[Event]:
    return [
        Event(number, event.name, event.data, parsed(event.data), event.unterminated)
        for number, event in enumerate(sse.parse(stream))
    ]


def parsed(data: bytes | str) -> Any:
    """The JSON value, or None."""
    try:
        return loads(data)
    except DecodeError:
        return None


def read_array(stream: bytes) -> list[Event]:
    """Gemini's other form of stream: one JSON array, which lacks its bracket if it was cut."""
    items = parsed(stream) or parsed(stream.rstrip(b", \r\n") + b"]")
    if type(items) is not list:
        return [Event(0, None, stream, None, False)]
    return [Event(number, None, dumps(item), item, False) for number, item in enumerate(items)]
