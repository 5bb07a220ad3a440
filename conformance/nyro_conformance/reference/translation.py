"""Decode, encode, forward, and the same on the way back."""

import re
from collections.abc import AsyncIterator
from contextlib import suppress

import nyro_ir as ir
from nyro_conformance.pointers import dig
from nyro_conformance.protocols.registry import spec_of
from nyro_conformance.reference.messages import Call, HttpResponse, Send
from nyro_ir import AiError, AiErrorKind, Protocol
from nyro_ir.framing import sse
from nyro_ir.jsonio import JsonObject, loads

_HOSTED_TOOL = re.compile(r"/ext/(?:(?:server|builtin)_tools/\d+|web_search_options)")


async def translate(call: Call, send: Send) -> HttpResponse:
    client = call.protocol
    try:
        body = loads(call.body)
        request = ir.decode_request(client, body, path=call.path, headers=call.headers)
        upstream = next((protocol for protocol in Protocol if protocol == request.model), None)
        if upstream is None:
            return refusal(client, AiErrorKind.MODEL_NOT_AVAILABLE, f"The models are {', '.join(Protocol)}.", 404)
        request.model = spec_of(upstream).endpoints.default_model
        if client != upstream and _shows_thoughts(client, request):
            request.reasoning.summary = "auto"
        wire = ir.encode_request(upstream, request)
    except ir.NyroError as error:
        return refusal(client, AiErrorKind.INVALID_REQUEST, str(error), 400)
    if lost := next((loss for loss in wire.losses if _HOSTED_TOOL.fullmatch(loss.path)), None):
        # Without its search or its sandbox, the model would answer another question.
        return refusal(client, AiErrorKind.INVALID_REQUEST, f"A tool cannot be offered: {lost.reason}.", 400)
    if client != upstream:
        _carry_candidate_count(request, upstream, wire.body)
    usage = client != Protocol.OPENAI_CHAT or bool(dig(body, "stream_options", "include_usage"))
    encoder = ir.StreamEncoder(client, renames=wire.renames, include_usage=usage)
    framing = _Framing(as_array=request.vendor.ingress.get("alt") == "json")
    try:
        answer = await send(Call(upstream, wire.path, dict(wire.headers), wire.content))
        if answer.status != 200:
            failure = ir.decode_error(upstream, answer.status, await answer.read(), headers=answer.headers)
            told = ir.encode_error(client, failure)
            if request.stream and told.status == 200:
                # Gemini tells of a blocked prompt in an answer, so a client that streams expects a stream.
                content = framing.frame(encoder.feed(ir.StreamError(failure))) + framing.close()
                return HttpResponse(200, framing.headers, content)
            return _answer(told)
        if request.stream:
            return HttpResponse(200, framing.headers, _stream(answer, ir.StreamDecoder(upstream), encoder, framing))
        return _answer(ir.convert_response(upstream, client, await answer.read(), renames=wire.renames))
    except ConnectionError as error:
        return refusal(client, AiErrorKind.SERVER_ERROR, f"The upstream failed: {error}", 502)
    except ir.NyroError as error:
        return refusal(client, AiErrorKind.SERVER_ERROR, f"The upstream's answer is unreadable: {error}", 502)


def _shows_thoughts(client: Protocol, request: ir.AiRequest) -> bool:
    """These clients have no word for a summary. They get the thoughts that they turn on, so the gateway asks."""
    asked = request.reasoning
    if client == Protocol.ANTHROPIC:
        return bool(asked.enabled) and asked.display != "omitted"
    return client == Protocol.OPENAI_CHAT and asked.effort not in (None, "none")


def _carry_candidate_count(request: ir.AiRequest, upstream: Protocol, body: JsonObject) -> None:
    """The IR keeps each protocol's count apart, though it converts the answers."""
    count = getattr(request.ext, "n", None) or getattr(request.ext, "candidate_count", None)
    if count and upstream == Protocol.OPENAI_CHAT:
        body["n"] = count
    elif count and upstream == Protocol.GEMINI:
        body.setdefault("generationConfig", {})["candidateCount"] = count


def refusal(client: Protocol, kind: AiErrorKind, message: str, status: int) -> HttpResponse:
    return _answer(ir.encode_error(client, AiError(kind, message, status)))


def _answer(wire: ir.WireResponse) -> HttpResponse:
    return HttpResponse(wire.status, dict(wire.headers), wire.content)


class _Framing:
    """Server-sent events as they are, or as the JSON array that Gemini sends without `alt=sse`."""

    def __init__(self, *, as_array: bool) -> None:
        self.headers = {"content-type": "application/json" if as_array else "text/event-stream"}
        self._as_array = as_array
        self._separator = b"["

    def frame(self, events: bytes) -> bytes:
        if not self._as_array:
            return events
        elements = b""
        for event in sse.parse(events):
            elements += self._separator + event.data
            self._separator = b",\r\n"
        return elements

    def close(self) -> bytes:
        return b"]" if self._as_array else b""


async def _stream(
    answer: HttpResponse, decoder: ir.StreamDecoder, encoder: ir.StreamEncoder, framing: _Framing
) -> AsyncIterator[bytes]:
    # However the upstream breaks off, closing the decoder gives the error that the client must get.
    with suppress(ConnectionError, ir.DecodeError):
        async for chunk in answer.chunks():
            yield framing.frame(b"".join(map(encoder.feed, decoder.feed(chunk))))
    with suppress(ir.DecodeError):
        yield framing.frame(b"".join(map(encoder.feed, decoder.close())))
    yield framing.frame(encoder.close()) + framing.close()
