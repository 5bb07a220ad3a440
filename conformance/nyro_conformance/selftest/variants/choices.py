"""Benign variants in what a gateway does: whether, where and how it calls the upstream, and how it writes bytes."""

import json
from base64 import b64encode
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from dataclasses import replace
from urllib.parse import urlsplit

import nyro_ir as ir
from nyro_conformance.framing import parsed
from nyro_conformance.protocols.facts.endpoints import Addressing
from nyro_conformance.protocols.facts.variants import Events, ResponseEdit
from nyro_conformance.protocols.registry import spec_of
from nyro_conformance.protocols.shared.variants.kinds import each_payload, name_of
from nyro_conformance.protocols.shared.variants.streams import EVERY_ENDING
from nyro_conformance.protocols.shared.variants.tools import escaped_and_spaced
from nyro_conformance.reference.messages import Call, HttpResponse, Send
from nyro_conformance.reference.translation import refusal, translate
from nyro_conformance.routes import Route, all_routes
from nyro_conformance.selftest.variants.payloads import (
    Frames,
    asks_for_stream,
    framing_of,
    with_body,
    with_edit,
    with_frames,
)
from nyro_conformance.selftest.variants.rewriting import (
    body_of,
    places_of,
    redrafted,
    rewritable_route,
    rewritable_routes,
)
from nyro_conformance.selftest.variants.variant import Scope, Variant
from nyro_ir.codecs import codec, same_vendor
from nyro_ir.framing import Frame
from nyro_ir.jsonio import JsonObject, dumps

_PACKET_BYTES = 61
_CONTENT_OR_END = (ir.TextDelta, ir.ThinkingDelta, ir.ToolCallArgsDelta, ir.Done)

_RoutedGateway = Callable[[Call, Send, Route], Awaitable[HttpResponse]]


def _http(wire: ir.WireResponse) -> HttpResponse:
    return HttpResponse(wire.status, dict(wire.headers), wire.content)


async def relay(call: Call, send: Send) -> HttpResponse:
    return await send(call)


async def stump_ended(call: Call, send: Send) -> HttpResponse:
    """A relay that ends each event of SSE that it passes on, be it one that was cut short."""
    response = await send(call)
    return replace(response, body=(await response.read()).rstrip() + b"\n\n")


def _in_mode(outgoing: Call, route: Route, call: Call, *, is_streamed: bool) -> Call:
    changed, _ = redrafted(outgoing, route, call, lambda draft: draft.places.set_streaming(draft, is_streamed))
    return changed


async def upstream_always_streams(call: Call, send: Send, route: Route) -> HttpResponse:
    async def folded(outgoing: Call) -> HttpResponse:
        outgoing = _in_mode(outgoing, route, call, is_streamed=True)
        response = await send(outgoing)
        if framing_of(outgoing, response) is None:
            return response
        whole = ir.fold(ir.decode_stream(outgoing.protocol, await response.read()))
        if whole.error is not None:
            return _http(ir.encode_error(outgoing.protocol, whole.error))
        return _http(ir.encode_response(outgoing.protocol, whole))

    return await translate(call, send if asks_for_stream(call) else folded)


async def upstream_never_streams(call: Call, send: Send, route: Route) -> HttpResponse:
    """As for a model that cannot."""

    async def unfolded(outgoing: Call) -> HttpResponse:
        response = await send(_in_mode(outgoing, route, call, is_streamed=False))
        if response.status != 200:
            return response
        deltas = ir.unfold(ir.decode_response(outgoing.protocol, await response.read()))
        headers = {"content-type": codec(outgoing.protocol).framings[0].content_type}
        return HttpResponse(200, headers, b"".join(ir.encode_stream(outgoing.protocol, deltas)))

    return await translate(call, unfolded if asks_for_stream(call) else send)


def _other_route_to_vendor(route: Route) -> Route | None:
    for other in rewritable_routes():
        if other != route and other.client == route.client and same_vendor(other.upstream, route.upstream):
            return other
    return None


async def other_openai_protocol_used(call: Call, send: Send, route: Route) -> HttpResponse:
    """Which of its vendor's protocols a model is asked in is the gateway's choice, as long as that one can ask."""
    other = _other_route_to_vendor(route)
    if other is None or route.is_native:
        return await translate(call, send)
    addressing = Addressing(other.upstream, asks_for_stream(call), {})
    addressed = spec_of(call.protocol).endpoints.address(parsed(call.body), addressing)
    sent = []

    async def noted(outgoing: Call) -> HttpResponse:
        sent.append(outgoing)
        return await send(outgoing)

    response = await translate(replace(call, path=addressed.path, body=addressed.body), noted)
    return response if sent else await translate(call, send)


async def failures_retried(call: Call, send: Send, _: Route) -> HttpResponse:
    async def twice(outgoing: Call) -> HttpResponse:
        response = await send(outgoing)
        return await send(outgoing) if response.status >= 500 else response

    return await translate(call, twice)


async def upstream_status_kept(call: Call, send: Send, route: Route) -> HttpResponse:
    """A 503 stays one, and so does a 529, whatever the client's own API would have chosen."""
    places, statuses = places_of(route.client), []

    async def noted(outgoing: Call) -> HttpResponse:
        response = await send(outgoing)
        statuses.append(response.status)
        return response

    def repeat_status(payload: JsonObject) -> None:
        if places.status_key is not None:
            for error in places.errors(payload):
                error[places.status_key] = statuses[-1]

    response = await translate(call, noted)
    if not statuses or min(statuses[-1], response.status) < 500:
        return response
    return with_edit(call, replace(response, status=statuses[-1]), each_payload(repeat_status))


async def _resumed(seen: bytes, rest: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    yield seen
    async for chunk in rest:
        yield chunk


async def early_stream_failure_as_a_status(call: Call, send: Send, _: Route) -> HttpResponse:
    """The status waits for the first content, so that a client's SDK can retry a failure that comes before it."""

    async def peeked(outgoing: Call) -> HttpResponse:
        response = await send(outgoing)
        if framing_of(outgoing, response) is None:
            return response
        decoder, chunks, seen = ir.StreamDecoder(outgoing.protocol), response.chunks(), b""
        async for chunk in chunks:
            seen += chunk
            deltas = decoder.feed(chunk)
            if any(isinstance(delta, _CONTENT_OR_END) for delta in deltas):
                break
            for failure in (delta.error for delta in deltas if isinstance(delta, ir.StreamError)):
                wire = ir.encode_error(outgoing.protocol, failure)
                if wire.status != 200:
                    return _http(wire)
        return replace(response, body=_resumed(seen, chunks))

    return await translate(call, peeked)


async def broken_stream_dropped_in_turn(call: Call, send: Send, route: Route) -> HttpResponse:
    """Every SDK raises when its connection is dropped, so that tells of a broken stream as well as an event does."""
    is_over = False

    async def watched(outgoing: Call) -> HttpResponse:
        response = await send(outgoing)

        async def chunks() -> AsyncIterator[bytes]:
            nonlocal is_over
            try:
                async for chunk in response.chunks():
                    yield chunk
            finally:
                is_over = True

        return replace(response, body=chunks())

    async def dropping(events: Events) -> Events:
        async for event in events:
            if is_over and type(event) is dict and places_of(route.client).errors(event):
                raise ConnectionError
            yield event

    return with_edit(call, await translate(call, watched), ResponseEdit(events=dropping))


def _declined(call: Call, what: str) -> HttpResponse:
    return refusal(call.protocol, ir.AiErrorKind.INVALID_REQUEST, f"This model cannot take {what}.", 400)


async def media_declined(call: Call, send: Send, route: Route) -> HttpResponse:
    if not route.is_native and places_of(route.client).media(body_of(call)):
        return _declined(call, "media")
    return await translate(call, send)


async def output_schema_declined(call: Call, send: Send, route: Route) -> HttpResponse:
    if not route.is_native and places_of(route.client).has_output_schema(body_of(call)):
        return _declined(call, "an output schema")
    return await translate(call, send)


async def values_out_of_range_declined(call: Call, send: Send, route: Route) -> HttpResponse:
    settings = places_of(route.client).settings(body_of(call))
    if not route.is_native and places_of(route.upstream).is_out_of_range(settings):
        return _declined(call, "one of these values")
    return await translate(call, send)


async def media_downloaded(call: Call, send: Send, route: Route) -> HttpResponse:
    """Cases name only what the scripted upstream serves, so the download goes where the request will."""
    places = places_of(route.upstream)

    async def inlined(outgoing: Call) -> HttpResponse:
        body = body_of(outgoing)
        for part in places.media(body):
            url = urlsplit(places.media_url(part))
            if not url.scheme.startswith("http"):
                continue
            file = await send(Call(outgoing.protocol, url.path, {}, b""))
            if file.status == 200:
                data = b64encode(await file.read()).decode()
                places.inline_media(part, url.path.rpartition("/")[2], file.headers["content-type"], data)
                outgoing = replace(outgoing, body=dumps(body))
        return await send(outgoing)

    return await translate(call, inlined)


async def _with_json_respelt(call: Call, send: Send, respell: Callable[[str], str]) -> HttpResponse:
    """Each JSON text that the gateway writes, on both legs."""

    def respelt(content: bytes) -> bytes:
        return respell(content.decode()).encode() if type(parsed(content)) is dict else content

    async def each_frame(frames: Frames) -> Frames:
        async for frame in frames:
            yield Frame(frame.name, respelt(frame.data))

    response = await translate(call, lambda outgoing: send(replace(outgoing, body=respelt(outgoing.body))))
    framing = framing_of(call, response)
    return with_body(response, respelt) if framing is None else with_frames(response, framing, each_frame)


async def json_escaped_and_spaced(call: Call, send: Send, _: Route) -> HttpResponse:
    return await _with_json_respelt(call, send, escaped_and_spaced)


async def keys_sorted(call: Call, send: Send, _: Route) -> HttpResponse:
    """As Go and Rust write a map."""
    return await _with_json_respelt(call, send, lambda text: json.dumps(json.loads(text), sort_keys=True))


async def written_in_small_packets(call: Call, send: Send, _: Route) -> HttpResponse:
    response = await translate(call, send)

    async def packets() -> AsyncIterator[bytes]:
        async for chunk in response.chunks():
            for start in range(0, len(chunk), _PACKET_BYTES):
                yield chunk[start : start + _PACKET_BYTES]

    return replace(response, body=packets())


async def extra_headers_in_answer(call: Call, send: Send, _: Route) -> HttpResponse:
    response = await translate(call, send)
    content_type = f"{response.headers['content-type']}; charset=UTF-8"
    extra = {"content-type": content_type, "x-request-id": "r1", "cache-control": "no-cache"}
    return replace(response, headers=response.headers | extra)


def _names(routes: Iterable[Route]) -> str:
    return ",".join(map(str, routes))


def _choice(choose: _RoutedGateway, cases: str, modes: str = "*", routes: Iterable[Route] = ()) -> Variant:
    async def gateway(call: Call, send: Send) -> HttpResponse:
        route = rewritable_route(call)
        return await (translate(call, send) if route is None else choose(call, send, route))

    return Variant(name_of(choose), gateway, (Scope(cases, _names(routes or rewritable_routes()), modes),))


def variants() -> list[Variant]:
    native = [route for route in all_routes() if route.is_native]
    with_alternative = [route for route in rewritable_routes() if _other_route_to_vendor(route)]
    return [
        Variant(name_of(relay), relay, (Scope("*", _names(native), "*"),)),
        Variant(name_of(stump_ended), stump_ended, (Scope("failures/cut-inside-event", "gemini:gemini", "stream"),)),
        _choice(upstream_always_streams, EVERY_ENDING, "json"),
        _choice(upstream_never_streams, EVERY_ENDING, "stream"),
        _choice(other_openai_protocol_used, "*", "json", with_alternative),
        _choice(failures_retried, "errors/*"),
        _choice(upstream_status_kept, "errors/*"),
        _choice(early_stream_failure_as_a_status, "failures/*-before-text", "stream"),
        _choice(broken_stream_dropped_in_turn, "failures/abort-*,failures/cut-*", "stream"),
        _choice(media_declined, "media/*,history/*image*,history/pdf-*", "json"),
        _choice(output_schema_declined, "formats/*", "json"),
        _choice(values_out_of_range_declined, "settings/temperature-above-one,settings/one-token,settings/six-stops"),
        _choice(media_downloaded, "media/*url,media/detail"),
        _choice(json_escaped_and_spaced, "values/*,text/unicode,errors/awkward-message,media/image-url"),
        _choice(keys_sorted, "schemas/*,formats/schema,values/key*,tools/parallel-calls,fields/*"),
        _choice(written_in_small_packets, "text/unicode,values/astral-characters,streams/gemini-json-array"),
        _choice(extra_headers_in_answer, "text/hello,errors/server,streams/gemini-json-array"),
    ]
