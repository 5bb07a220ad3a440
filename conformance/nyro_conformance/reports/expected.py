"""What `nyro_ir` makes of a recorded message, for a reader to hold beside what the gateway made of it."""

import nyro_ir as ir
from nyro_conformance.results import Message, Result
from nyro_conformance.routes import protocols_of
from nyro_conformance.rules import Side

_OF_ONE_TURN = 4
_OF_A_REFUSAL = 2


def our_translation(result: Result, side: Side) -> Message | None:
    """There is none where `nyro_ir` refuses, or where the right one depends on a host, an earlier turn or new names."""
    client, upstream = protocols_of(result.route)
    if side == Side.SERVER or client == upstream or result.host or len(result.messages) != _OF_ONE_TURN:
        return None
    asked, forwarded, answered, _ = result.messages
    try:
        request = _decoded(asked, client)
        request.model = ir.decode_request(upstream, forwarded.content, path=forwarded.path).model
        wire = ir.encode_request(upstream, request)
        if side == Side.REQUEST:
            return _to_upstream(wire)
        return None if wire.renames else _response(answered, upstream, client, is_stream=request.stream)
    except (ir.NyroError, UnicodeDecodeError):
        return None


def our_request(result: Result) -> Message | None:
    """What `nyro_ir` sends to the upstream for a request that the gateway kept from it."""
    client, upstream = protocols_of(result.route)
    if client == upstream or result.host or len(result.messages) != _OF_A_REFUSAL:
        return None
    try:
        return _to_upstream(ir.encode_request(upstream, _decoded(result.messages[0], client)))
    except ir.NyroError:
        return None


def _decoded(asked: Message, client: str) -> ir.AiRequest:
    return ir.decode_request(client, asked.content, path=asked.path, headers=asked.headers)


def _to_upstream(wire: ir.WireRequest) -> Message:
    return Message("gateway", "upstream", {}, wire.content.decode(), path=wire.path)


def _response(answered: Message, upstream: str, client: str, *, is_stream: bool) -> Message:
    if answered.status != 200:
        error = ir.decode_error(upstream, answered.status or 0, answered.content, headers=answered.headers)
        wire = ir.encode_error(client, error)
    elif is_stream:
        events = b"".join(ir.convert_stream(upstream, client, [answered.content]))
        return Message("gateway", "client", {"content-type": "text/event-stream"}, events.decode(), status=200)
    else:
        wire = ir.convert_response(upstream, client, answered.content)
    return Message("gateway", "client", {}, wire.content.decode(), status=wire.status)
