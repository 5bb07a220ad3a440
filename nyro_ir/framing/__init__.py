"""Framing: how a stream's bytes are divided into frames, each of which holds one event. It knows no protocol."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence

import msgspec

from nyro_ir.exceptions import DecodeError
from nyro_ir.jsonio import MAX_BYTES

BOM = b"\xef\xbb\xbf"
_LEADING_BYTES = BOM + b" \t\r\n"


class Frame(msgspec.Struct, frozen=True, gc=False):
    name: str | None
    """The type of the event, where the framing has a place for one."""
    data: bytes
    unterminated: bool = False
    """The stream ended inside the frame, so the data may be incomplete."""
    bare: bool = False
    """The data stood outside the framing's syntax."""


class FrameParser(ABC):
    """Reads one stream from bytes that may be cut anywhere. Raises `DecodeError` for bytes that cannot be a frame."""

    @abstractmethod
    def feed(self, chunk: bytes) -> Iterable[Frame]:
        """The frames that the chunk completes. A generator can give the good ones before it raises."""

    @abstractmethod
    def close(self) -> Iterable[Frame]:
        """The last frame, if the stream ended inside it and its data may still be of use."""

    def describe_cut(self) -> str | None:
        """A sentence on the frame that the stream ended inside, where the framing can tell how much is missing."""
        return None

    def is_end_mark(self, frame: Frame) -> bool:
        """Asked of a frame whose data is not JSON."""
        return False

    def is_keep_alive(self, frame: Frame) -> bool:
        """Asked of a frame whose data is not JSON."""
        return False


class FrameWriter(ABC):
    """Writes one stream."""

    @abstractmethod
    def write(self, data: bytes, name: str | None = None) -> bytes:
        """`data` is compact JSON, or an end mark."""

    def close(self) -> bytes:
        """What follows the last frame."""
        return b""


class Framing(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    content_type: str
    first_bytes: bytes
    """The bytes, one of which starts a stream in this framing. They tell it from a protocol's usual one."""
    parser: Callable[[], FrameParser]
    writer: Callable[[], FrameWriter]


def parser_for(framings: Sequence[Framing]) -> FrameParser:
    """Reads a stream in any of the framings. The first is the usual one."""
    return framings[0].parser() if len(framings) == 1 else _Detector(framings)


def too_large() -> DecodeError:
    return DecodeError(f"an event is larger than the limit of {MAX_BYTES >> 20} MiB")


class _Detector(FrameParser):
    """Hands the stream to the framing that its first byte names, not counting a BOM and whitespace."""

    def __init__(self, framings: Sequence[Framing]) -> None:
        self._framings = framings
        self._parser: FrameParser | None = None

    def feed(self, chunk: bytes) -> Iterable[Frame]:
        if self._parser is None:
            chunk = chunk.lstrip(_LEADING_BYTES)
            if not chunk:
                return ()
            self._parser = self._framing_of(chunk[0]).parser()
        return self._parser.feed(chunk)

    def close(self) -> Iterable[Frame]:
        return () if self._parser is None else self._parser.close()

    def is_end_mark(self, frame: Frame) -> bool:
        return self._parser is not None and self._parser.is_end_mark(frame)

    def is_keep_alive(self, frame: Frame) -> bool:
        return self._parser is not None and self._parser.is_keep_alive(frame)

    def _framing_of(self, first_byte: int) -> Framing:
        for framing in self._framings:
            if first_byte in framing.first_bytes:
                return framing
        return self._framings[0]
