"""One event of a stream, whatever its framing."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Any, NamedTuple

from nyro_conformance.pointers import string
from nyro_ir.exceptions import DecodeError
from nyro_ir.jsonio import dumps, loads


class Flaw(StrEnum):
    """What is wrong with the bytes around an event."""

    BARE = "it has no `data:` before it"
    UNCLOSED = "the array has no closing bracket after it"
    MALFORMED = "the bytes are malformed, or cut where nothing can be read"
    CHECKSUM = "a checksum is wrong"
    LENGTH = "its length is too short for its headers"
    TOO_LARGE = "it is past the limit of 24 MiB for a payload, or 128 KiB for headers"
    HEADERS = "its headers are malformed, or one comes twice"
    UNTYPED = "its headers do not say which type of message and of event it is"
    CUT = "the stream ends inside it"


class Event(NamedTuple):
    number: int
    """Counted from 0."""
    name: str | None
    data: bytes
    payload: Any
    """None if the data is not JSON."""
    unterminated: bool = False
    """The stream ends inside it, so its data may be incomplete."""
    flaw: Flaw | None = None
    written: bytes = b""
    """As it was read, with all that came since the event before it. It is empty where a reader keeps only the data."""
    trailing: bytes = b""
    """What follows the last event of a stream, and makes no event."""

    @property
    def pointer(self) -> str:
        """Into the list of the stream's payloads."""
        return f"/{self.number}"

    @property
    def type(self) -> str:
        word = self.payload.get("type") if isinstance(self.payload, dict) else None
        return word if isinstance(word, str) else ""

    @property
    def is_done(self) -> bool:
        return self.data.strip() == b"[DONE]"


def events_of(payloads: Iterable[Any], *, named: bool = False) -> list[Event]:
    """Events to write. Bytes are taken as the data itself. If `named`, each has the name of its `type`."""
    events = []
    for number, payload in enumerate(payloads):
        if type(payload) is bytes:
            events.append(Event(number, None, payload, parsed(payload)))
        else:
            name = string(payload, "type") if named else None
            events.append(Event(number, name or None, dumps(payload), payload))
    return events


def parsed(data: bytes | str) -> Any:
    """The JSON value, or None."""
    try:
        return loads(data)
    except DecodeError:
        return None
