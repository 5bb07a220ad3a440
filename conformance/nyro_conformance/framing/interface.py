"""What every framing can do."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

from nyro_conformance.framing.events import Event, parsed


class Framing(ABC):
    name: str
    """Also the suffix of a wire file in this framing."""
    content_type: str
    """What a server sends it as."""

    @abstractmethod
    def looks_like(self, body: bytes) -> bool:
        """Whether the bytes alone show a stream in this framing."""

    def is_named_by(self, content_type: str) -> bool:
        """Whether the value of a `content-type` header announces a stream in this framing."""
        return content_type.partition(";")[0].strip().lower() == self.content_type

    @abstractmethod
    def read(self, body: bytes) -> list[Event]:
        """Bytes that are wrong give an event that says so. Only one past the size limit may raise `DecodeError`."""

    @abstractmethod
    def write(self, events: Sequence[Event]) -> list[bytes]:
        """One chunk for each event, from its name and its data."""

    def write_next(self, event: Event, place: int) -> bytes:
        """One event of a stream whose end is not yet known. `place` is counted from 0."""
        return b"".join(self.write([event]))

    def closing(self, count: int) -> bytes:
        """What ends a stream of so many events from `write_next`."""
        return b""

    def split(self, body: bytes) -> list[bytes]:
        """A stored stream as one chunk for each event."""
        return self.write(self.read(body))

    def edit(self, chunk: bytes, edit: Callable[[bytes], bytes]) -> bytes:
        """A chunk with words replaced in its JSON text. It is written anew, so that lengths and checksums hold."""
        return b"".join(self.write([event._replace(data=edit(event.data)) for event in self.read(chunk)]))

    def __repr__(self) -> str:
        return f"<framing {self.name}>"


def find_framing(framings: Sequence[Framing], body: bytes, content_type: str = "") -> Framing | None:
    """None if the body is no stream. The bytes count for more than the header, which gateways often get wrong."""
    for framing in framings:
        if framing.looks_like(body):
            return framing
    for framing in framings:
        if framing.is_named_by(content_type) and parsed(body) is None:
            return framing
    return None
