"""Decoding, encoding and converting streams."""

from collections.abc import Iterable, Iterator

from nyro_ir.api import encode_error, encode_response
from nyro_ir.codecs import codec
from nyro_ir.codecs.shared.stream_reader import StreamReader
from nyro_ir.deltas import AiStreamDelta, ForeignEvent, ServerToolEvent
from nyro_ir.exceptions import DecodeError, UnknownFraming
from nyro_ir.folding import fold
from nyro_ir.framing import Framing, parser_for
from nyro_ir.losses import Loss
from nyro_ir.renames import Renames


class StreamDecoder:
    """Bytes in, cut anywhere; deltas out. The last delta is always `Done` or `StreamError`.

    An event that cannot be read raises `DecodeError`, whose pointer starts with the event's number. `close` then
    returns the deltas that came before it, and a `StreamError`.
    """

    def __init__(self, protocol: str) -> None:
        self._reader = _reader(protocol)

    def feed(self, chunk: bytes | str) -> list[AiStreamDelta]:
        return self._reader.feed(_as_bytes(chunk))

    def close(self) -> list[AiStreamDelta]:
        return self._reader.feed(None)


class StreamEncoder:
    """Deltas in, bytes out. Closing before `Done` writes an error.

    `include_usage=False` leaves out a usage chunk that a client gets only if it asks. `framing` names one of the
    protocol's framings other than its usual one. `content_type` is that of the bytes. `answer_id` is for a stream that
    has no id of its own.
    """

    def __init__(
        self,
        protocol: str,
        *,
        renames: Renames | None = None,
        include_usage: bool = True,
        framing: str | None = None,
        answer_id: str | None = None,
    ) -> None:
        chosen = _framing(protocol, framing)
        self.content_type = chosen.content_type
        self._writer = codec(protocol).stream_writer(chosen.writer(), renames, include_usage=include_usage)
        self._writer.fallback_id = answer_id
        self._protocol, self._renames = protocol, renames
        self._deltas: list[AiStreamDelta] = []

    @property
    def losses(self) -> list[Loss]:
        """What did not arrive as it was, of the deltas so far. The paths point into their `fold`."""
        return _losses(self._protocol, self._deltas, self._renames)

    def feed(self, delta: AiStreamDelta) -> bytes:
        self._deltas.append(delta)
        return self._writer.feed(delta)

    def close(self) -> bytes:
        return self._writer.close()


def decode_stream(protocol: str, chunks: Iterable[bytes] | bytes) -> Iterator[AiStreamDelta]:
    """All the deltas of a stream. If it cannot be read, a `StreamError` comes before the exception."""
    read = _reader(protocol).feed
    try:
        for chunk in [chunks] if isinstance(chunks, bytes) else chunks:
            yield from read(chunk if type(chunk) is bytes else _as_bytes(chunk))
        yield from read(None)
    except DecodeError:
        yield from read(None)
        raise


def encode_stream(
    protocol: str, deltas: Iterable[AiStreamDelta], *, renames: Renames | None = None, losses: list[Loss] | None = None
) -> Iterator[bytes]:
    """`losses` is a list to which the loss report is added when the stream ends."""
    seen: list[AiStreamDelta] = []
    if losses is not None:
        deltas = _recorded(deltas, seen)
    target = codec(protocol)
    writer = target.stream_writer(target.framings[0].writer(), renames, include_usage=True)
    try:
        for delta in deltas:
            if chunk := writer.feed(delta):
                yield chunk
    finally:
        if losses is not None:
            losses += _losses(protocol, seen, renames)
    if chunk := writer.close():
        yield chunk


def convert_stream(
    source: str,
    target: str,
    chunks: Iterable[bytes] | bytes,
    *,
    renames: Renames | None = None,
    losses: list[Loss] | None = None,
) -> Iterator[bytes]:
    return encode_stream(target, decode_stream(source, chunks), renames=renames, losses=losses)


def _recorded(deltas: Iterable[AiStreamDelta], seen: list[AiStreamDelta]) -> Iterator[AiStreamDelta]:
    for delta in deltas:
        seen.append(delta)
        yield delta


def _losses(protocol: str, deltas: list[AiStreamDelta], renames: Renames | None) -> list[Loss]:
    """A stream loses what its body would, and the events that no body has."""
    response = fold(deltas)
    # A body has no place for content beside an error, but a stream has sent its content by then.
    error, response.error = response.error, None
    losses = list(encode_response(protocol, response, renames=renames).losses)
    if error is not None:
        losses += [Loss(f"/error{loss.path}", loss.reason) for loss in encode_error(protocol, error).losses]
    source = response.vendor.protocol
    if source != codec(protocol).facts.protocol:
        events = (delta for delta in deltas if isinstance(delta, ForeignEvent | ServerToolEvent) and delta.payload)
        for name in dict.fromkeys(event.event_type for event in events):
            losses.append(Loss("/events", f"only {source or 'its own protocol'} has the event {name}"))
    return losses


def _as_bytes(chunk: bytes | str) -> bytes:
    return chunk.encode("utf-8", "surrogatepass") if isinstance(chunk, str) else bytes(chunk)


def _reader(protocol: str) -> StreamReader:
    source = codec(protocol)
    return source.stream_reader(parser_for(source.framings))


def _framing(protocol: str, name: str | None) -> Framing:
    framings = codec(protocol).framings
    for framing in framings:
        if name is None or framing.name == name:
            return framing
    names = ", ".join(framing.name for framing in framings)
    raise UnknownFraming(f"{protocol} has no framing {name!r}; use one of {names}")
