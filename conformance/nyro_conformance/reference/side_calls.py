"""The reference gateway's token counts and model list, and its refusal of a WebSocket."""

from dataclasses import replace

import nyro_ir as ir
from nyro_conformance.exchange import CallKind, Request
from nyro_conformance.framing import parsed
from nyro_conformance.pointers import integer
from nyro_conformance.protocols.registry import spec_of, specs
from nyro_conformance.protocols.side_calls import count_of, counted_prompt, model_asked_about
from nyro_conformance.reference.messages import Call, HttpResponse, Send
from nyro_conformance.reference.translation import Refused, for_upstream, refusal, translate_error
from nyro_ir import AiErrorKind, Protocol
from nyro_ir.jsonio import JsonObject, dumps

_BYTES_PER_TOKEN = 4


async def answer_side_call(call: Call, send: Send) -> HttpResponse:
    endpoints = spec_of(call.protocol).endpoints
    if call.kind == CallKind.COUNT:
        return await _count(call, send)
    if call.kind == CallKind.MODELS:
        return _models(call)
    assert endpoints.websocket is not None
    return not_served(call.protocol, endpoints.websocket.fallback_status)


def not_served(client: Protocol, status: int) -> HttpResponse:
    """The status is set apart, since an error is encoded with the one that its vendor has for its kind."""
    response = refusal(client, AiErrorKind.INVALID_REQUEST, "This gateway has no such endpoint.", status)
    return replace(response, status=status)


def _models(call: Call) -> HttpResponse:
    model_list, names = spec_of(call.protocol).endpoints.model_list, [spec.protocol.value for spec in specs()]
    assert model_list is not None
    model = model_asked_about(call.path)
    if model is None:
        return as_json(model_list.response(names))
    if model in names:
        return as_json(model_list.entry(model))
    return refusal(call.protocol, AiErrorKind.MODEL_NOT_AVAILABLE, f"The models are {', '.join(names)}.", 404)


def as_generation(call: Call) -> Call:
    """The request whose prompt a count is about. Raises `Refused`."""
    prompt = counted_prompt(call.protocol, Request(call.path, call.headers, call.body))
    if prompt is None:
        raise Refused(refusal(call.protocol, AiErrorKind.INVALID_REQUEST, "The count has no readable prompt.", 400))
    return Call(call.protocol, prompt.path, call.headers, dumps(prompt.body))


async def _count(call: Call, send: Send) -> HttpResponse:
    client = call.protocol
    try:
        upstream, _, wire, host = for_upstream(as_generation(call))
    except Refused as refused:
        return refused.response
    count = spec_of(upstream).endpoints.token_count
    if count is None or host is not None:
        # The only number that such an upstream gives comes with an answer, which would be paid for.
        return count_response(client, estimate(wire.content))
    request = count_of(upstream, Request(wire.path, dict(wire.headers), wire.content))
    try:
        response = await send(Call(upstream, request.path, request.headers, request.body, CallKind.COUNT))
        if response.status != 200:
            return await translate_error(response, upstream, client)
        tokens = integer(parsed(await response.read()), count.count_key)
    except (ConnectionError, ir.NyroError) as error:
        return refusal(client, AiErrorKind.SERVER_ERROR, f"The upstream failed: {error}", 502)
    if tokens is None:
        return refusal(client, AiErrorKind.SERVER_ERROR, "The upstream's response has no count.", 502)
    return count_response(client, tokens)


def estimate(body: bytes) -> int:
    return 1 + len(body) // _BYTES_PER_TOKEN


def count_response(client: Protocol, tokens: int) -> HttpResponse:
    count = spec_of(client).endpoints.token_count
    assert count is not None
    return as_json(count.response(tokens))


def as_json(body: JsonObject) -> HttpResponse:
    return HttpResponse(200, {"content-type": "application/json"}, dumps(body))
