"""OpenTrans's flat model, as a view over the IR: normalise, edit, marshal."""

from collections.abc import Iterable, Iterator, Mapping

from nyro_ir.api import decode_request, decode_response, encode_request, encode_response
from nyro_ir.exceptions import DecodeError
from nyro_ir.jsonio import Body
from nyro_ir.opentrans.events import StreamMarshaller, StreamNormalizer
from nyro_ir.opentrans.messages import flat_request, flat_response, full_request, full_response
from nyro_ir.opentrans.model import (
    ContentPart,
    EventType,
    Message,
    PartType,
    Request,
    Response,
    StreamEvent,
    Tool,
    Usage,
)
from nyro_ir.options import DEFAULT_OPTIONS, EncodeOptions
from nyro_ir.renames import Renames
from nyro_ir.wire import WireRequest, WireResponse

__all__ = [
    "ContentPart",
    "EventType",
    "Message",
    "PartType",
    "Request",
    "Response",
    "StreamEvent",
    "StreamMarshaller",
    "StreamNormalizer",
    "Tool",
    "Usage",
    "flat_request",
    "flat_response",
    "full_request",
    "full_response",
    "marshal_request",
    "marshal_response",
    "marshal_stream_events",
    "normalize_request",
    "normalize_response",
    "normalize_stream_events",
]


def normalize_request(
    protocol: str, body: Body, *, path: str | None = None, headers: Mapping[str, str] | None = None
) -> Request:
    return flat_request(decode_request(protocol, body, path=path, headers=headers))


def marshal_request(protocol: str, request: Request, *, options: EncodeOptions = DEFAULT_OPTIONS) -> WireRequest:
    return encode_request(protocol, full_request(request), options=options)


def normalize_response(protocol: str, body: Body) -> Response:
    return flat_response(decode_response(protocol, body))


def marshal_response(protocol: str, response: Response, *, renames: Renames | None = None) -> WireResponse:
    return encode_response(protocol, full_response(response), renames=renames)


def normalize_stream_events(protocol: str, chunks: Iterable[bytes]) -> Iterator[StreamEvent]:
    """If the stream cannot be read, a `response_stop` that says so comes before the exception."""
    normalizer = StreamNormalizer(protocol)
    try:
        for chunk in chunks:
            yield from normalizer.feed(chunk)
        yield from normalizer.close()
    except DecodeError:
        yield from normalizer.close()
        raise


def marshal_stream_events(
    protocol: str, events: Iterable[StreamEvent], *, renames: Renames | None = None
) -> Iterator[bytes]:
    marshaller = StreamMarshaller(protocol, renames=renames)
    yield from filter(None, map(marshaller.feed, events))
    if chunk := marshaller.close():
        yield chunk
