"""What every framing can do."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from nyro_conformance.framing.events import Event, parsed


class Framing(ABC):
    name: str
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
