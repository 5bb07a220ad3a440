"""A recorded stream as a list of events, read with no codec."""

from typing import Any, NamedTuple

from nyro_conformance.pointers import string
from nyro_ir import sse
from nyro_ir.exceptions import DecodeError
from nyro_ir.jsonio import loads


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
