"""Decode, encode, forward, and the same on the way back."""

from collections.abc import AsyncIterator, Iterable
from contextlib import suppress
from hashlib import sha256
from typing import Any, NamedTuple

import nyro_ir as ir
from nyro_conformance.hosts.facts import Host
from nyro_conformance.hosts.table import find_host
from nyro_conformance.pointers import dig
from nyro_conformance.protocols.registry import spec_of, specs
from nyro_conformance.reference.header_relay import HeaderRelay
from nyro_conformance.reference.hosts import for_host, from_host
from nyro_conformance.reference.made_media import as_link, with_links
from nyro_conformance.reference.messages import Call, HttpResponse, Send
from nyro_ir import AiError, AiErrorKind, Protocol
from nyro_ir.api import write_request, write_response
from nyro_ir.codecs.shared.failures import says_failure
from nyro_ir.jsonio import loads
from nyro_ir.options import DEFAULT_OPTIONS

_ID_DIGITS = 24
_JSON = "application/json"


class Refused(Exception):
    def __init__(self, response: HttpResponse) -> None:
        self.response = response


class Translated(NamedTuple):
    upstream: Protocol
    request: ir.AiRequest
    wire: ir.WireRequest
    host: Host | None


def for_upstream(call: Call, options: ir.EncodeOptions = DEFAULT_OPTIONS) -> Translated:
    """The request's model is the upstream's protocol, or `PROTOCOL/MODEL`, with any `@HOST` after the protocol.

    Raises `Refused`.
    """
    client = call.protocol
    upstreams = {spec.protocol.value: spec.protocol for spec in specs()}
    try:
        request = ir.decode_request(client, call.body, path=call.path, headers=call.headers)
        name, _, model = (request.model or "").partition("/")
        name, _, host_name = name.partition("@")
        upstream = upstreams.get(name)
        host = find_host(upstream, host_name) if upstream else None
        if upstream is None or (host_name and host is None):
            message = f"The models are {', '.join(upstreams)}."
            raise Refused(refusal(client, AiErrorKind.MODEL_NOT_AVAILABLE, message, 404))
        request.model = model or spec_of(upstream).endpoints.unlisted_model
        wire = _encode(request, client, upstream, options)
        if host:
            wire = for_host(host, wire, request.model, stream=request.stream)
    except ir.NyroError as error:
        raise Refused(refusal(client, AiErrorKind.INVALID_REQUEST, str(error), 400)) from None
    if missing := ir.missing_tools(upstream, request):
        message = f"A tool cannot be offered: {missing[0].reason}."
        raise Refused(refusal(client, AiErrorKind.INVALID_REQUEST, message, 400))
    return Translated(upstream, request, wire, host)


async def translate(call: Call, send: Send, options: ir.EncodeOptions = DEFAULT_OPTIONS) -> HttpResponse:
    relay = HeaderRelay(call, send)
    return relay.to_client(await _translate(call, relay.send, options))


async def _translate(call: Call, send: Send, options: ir.EncodeOptions) -> HttpResponse:
    client = call.protocol
    try:
        upstream, request, wire, host = for_upstream(call, options)
        stream = _ClientStream(call, loads(call.body), wire.renames) if request.stream else None
        response = await send(Call(upstream, wire.path, dict(wire.headers), wire.content))
        if response.status != 200:
            sender = host.errors.protocol if host and host.errors else upstream
            return await translate_error(response, sender, client, stream)
        if host:
            response = from_host(host, response)
        if stream is not None and not _is_plain(response, upstream):
            return HttpResponse(200, stream.headers, _translate_stream(response, upstream, stream))
        answer = _whole_answer(response, await response.read(), upstream, client)
        if stream is not None:
            return HttpResponse(200, stream.headers, stream.write(ir.unfold(answer)) + stream.close())
        answer.content = [as_link(block, client) for block in answer.content]
        if not answer.id and upstream != client:
            answer.id = _answer_id(call)
        return _from_wire(write_response(client, answer, wire.renames))
    except Refused as refused:
        return refused.response
    except ConnectionError as error:
        return refusal(client, AiErrorKind.SERVER_ERROR, f"The upstream failed: {error}", 502)
    except ir.NyroError as error:
        return refusal(client, AiErrorKind.SERVER_ERROR, f"The upstream's response is unreadable: {error}", 502)


def _whole_answer(response: HttpResponse, body: bytes, upstream: Protocol, client: Protocol) -> ir.AiResponse:
    """Some servers stream whatever they are asked. Raises `Refused` for an error with a good status."""
    if _content_type(response) == spec_of(upstream).framings[0].content_type:
        answer = ir.fold(ir.decode_stream(upstream, body))
        if answer.error is not None:
            raise Refused(_from_wire(ir.encode_error(client, answer.error)))
        return answer
    if says_failure(dig(loads(body), "error")):
        raise Refused(_error_in_200(body, upstream, client))
    return ir.decode_response(upstream, body)


def refusal(client: Protocol, kind: AiErrorKind, message: str, status: int) -> HttpResponse:
    return _from_wire(ir.encode_error(client, AiError(kind, message, status)))


def _is_plain(response: HttpResponse, upstream: Protocol) -> bool:
    """It says that it is JSON, and no stream of its protocol does."""
    is_json = _content_type(response) == _JSON
    return is_json and all(framing.content_type != _JSON for framing in spec_of(upstream).framings)


def _content_type(response: HttpResponse) -> str:
    return response.headers.get("content-type", "").partition(";")[0]


def _error_in_200(body: bytes, upstream: Protocol, client: Protocol) -> HttpResponse:
    """Routers send errors with a good status, and only a bad one makes every SDK raise."""
    error = ir.decode_error(upstream, 200, body)
    kind = AiErrorKind.SERVER_ERROR if error.kind == AiErrorKind.UNKNOWN else error.kind
    return _from_wire(ir.encode_error(client, AiError(kind, error.message)))


def _encode(request: ir.AiRequest, client: Protocol, upstream: Protocol, options: ir.EncodeOptions) -> ir.WireRequest:
    if client == upstream:
        return write_request(upstream, request, options)
    if spec_of(client).client.expects_reasoning(request):
        # The client has no word for a summary, and the upstream may show no reasoning without it.
        request.reasoning.summary = "auto"
    wire = write_request(upstream, request, options)
    # The IR keeps each protocol's count apart, though it converts the candidates of a response.
    source, target = spec_of(client).client.candidate_count, spec_of(upstream).client.candidate_count
    if source and target and (count := source.read(request)):
        target.write(wire.body, count)
    return wire


def _answer_id(call: Call) -> str:
    """Claude Code joins messages that share an id, and two answers without one may be alike."""
    return f"answer_{sha256(call.body).hexdigest()[:_ID_DIGITS]}"


def _from_wire(wire: ir.WireResponse) -> HttpResponse:
    return HttpResponse(wire.status, dict(wire.headers), wire.content)


class _ClientStream:
    """Deltas in, and out the bytes of the client's protocol, in the framing that the client asked for."""

    def __init__(self, call: Call, body: Any, renames: ir.Renames) -> None:
        spec = spec_of(call.protocol)
        switch = spec.client.usage_switch
        include_usage = switch is None or switch.is_on(body)
        self._encoder = ir.StreamEncoder(
            call.protocol, renames=renames, include_usage=include_usage, answer_id=_answer_id(call)
        )
        self._encoded_framing = spec.framings[0]
        self._framing = spec.endpoints.framing_asked(call.path)
        self._protocol = call.protocol
        self._count = 0
        self.headers = {"content-type": self._framing.content_type}

    def write(self, deltas: Iterable[ir.AiStreamDelta]) -> bytes:
        return self._reframed(b"".join(map(self._encoded, deltas)))

    def close(self) -> bytes:
        """Writes an error if the deltas had no end."""
        return self._reframed(self._encoder.close()) + self._framing.closing(self._count)

    def _encoded(self, delta: ir.AiStreamDelta) -> bytes:
        return b"".join(map(self._encoder.feed, with_links(delta, self._protocol)))

    def _reframed(self, encoded: bytes) -> bytes:
        if self._framing is self._encoded_framing:
            return encoded
        chunks = []
        for event in self._encoded_framing.read(encoded):
            chunks.append(self._framing.write_next(event, self._count))
            self._count += 1
        return b"".join(chunks)


async def translate_error(
    response: HttpResponse, upstream: Protocol, client: Protocol, stream: _ClientStream | None = None
) -> HttpResponse:
    error = ir.decode_error(upstream, response.status, await response.read(), headers=response.headers)
    wire = ir.encode_error(client, error)
    if stream is not None and wire.status == 200:
        # The client's protocol tells of this error, such as a blocked prompt, in a response. So it expects a stream.
        return HttpResponse(200, stream.headers, stream.write([ir.StreamError(error)]) + stream.close())
    return _from_wire(wire)


async def _translate_stream(response: HttpResponse, upstream: Protocol, stream: _ClientStream) -> AsyncIterator[bytes]:
    decoder = ir.StreamDecoder(upstream)
    # However the upstream breaks off, closing the decoder gives the error that the client must get.
    with suppress(ConnectionError, ir.DecodeError):
        async for chunk in response.chunks():
            yield stream.write(decoder.feed(chunk))
    with suppress(ir.DecodeError):
        yield stream.write(decoder.close())
    yield stream.close()
