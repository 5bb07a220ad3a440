"""Decoding, encoding and converting streams."""

from collections.abc import Iterable, Iterator

from nyro_ir.codecs import codec
from nyro_ir.deltas import AiStreamDelta
from nyro_ir.exceptions import DecodeError
from nyro_ir.renames import Renames


class StreamDecoder:
    """Bytes in, cut anywhere; deltas out. The last delta is always `Done` or `StreamError`.

    An event that cannot be read raises `DecodeError`, whose pointer starts with the event's number. `close` then
    returns the deltas that came before it, and a `StreamError`.
    """

    def __init__(self, protocol: str) -> None:
        self._reader = codec(protocol).stream_reader()

    def feed(self, chunk: bytes | str) -> list[AiStreamDelta]:
        return self._reader.feed(_as_bytes(chunk))

    def close(self) -> list[AiStreamDelta]:
        return self._reader.feed(None)


class StreamEncoder:
    """Deltas in, server-sent events out. Closing before `Done` writes an error.

    `include_usage=False` leaves out Chat's usage chunk, for a client that did not ask for one.
    """

    def __init__(self, protocol: str, *, renames: Renames | None = None, include_usage: bool = True) -> None:
        self._writer = codec(protocol).stream_writer(renames, include_usage=include_usage)

    def feed(self, delta: AiStreamDelta) -> bytes:
        return self._writer.feed(delta)

    def close(self) -> bytes:
        return self._writer.close()


def decode_stream(protocol: str, chunks: Iterable[bytes] | bytes) -> Iterator[AiStreamDelta]:
    """All the deltas of a stream. If it cannot be read, a `StreamError` comes before the exception."""
    read = codec(protocol).stream_reader().feed
    try:
        for chunk in [chunks] if isinstance(chunks, bytes) else chunks:
            yield from read(chunk if type(chunk) is bytes else _as_bytes(chunk))
        yield from read(None)
    except DecodeError:
        yield from read(None)
        raise


def encode_stream(protocol: str, deltas: Iterable[AiStreamDelta], *, renames: Renames | None = None) -> Iterator[bytes]:
    writer = codec(protocol).stream_writer(renames, include_usage=True)
    yield from filter(None, map(writer.feed, deltas))
    if chunk := writer.close():
        yield chunk


def convert_stream(
    source: str, target: str, chunks: Iterable[bytes] | bytes, *, renames: Renames | None = None
) -> Iterator[bytes]:
    return encode_stream(target, decode_stream(source, chunks), renames=renames)


def _as_bytes(chunk: bytes | str) -> bytes:
    return chunk.encode("utf-8", "surrogatepass") if isinstance(chunk, str) else bytes(chunk)
