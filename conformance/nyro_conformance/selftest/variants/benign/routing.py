"""Other right choices of whether, where and how to call the upstream."""

from collections.abc import AsyncIterator, Callable
from dataclasses import replace

import nyro_ir as ir
from nyro_conformance.pointers import dig, objects
from nyro_conformance.reference.messages import Call, HttpResponse, Send
from nyro_conformance.reference.translation import refusal, translate
from nyro_conformance.selftest.variants.benign import places
from nyro_conformance.selftest.variants.benign.stages import (
    BENIGN,
    DONE,
    Draft,
    Events,
    body_of,
    drafting,
    gateway,
    is_sse,
    request,
    restreamed,
    upstream_of,
)
from nyro_conformance.selftest.variants.variant import Scope, Variant
from nyro_ir.jsonio import JsonObject, dumps
from nyro_ir.protocol import ANTHROPIC, CHAT, GEMINI, OPENAI, RESPONSES, Protocol

_ANSWERS = "text/hello,tools/*calls,stops/*,usage/*,reasoning/*,errors/rate-limit,failures/*-text,streams/*"
_SSE = {"content-type": "text/event-stream"}


async def _relay(call: Call, send: Send) -> HttpResponse:
    return await send(call)


BENIGN.append(Variant("relay", _relay, (Scope.parse(f"* {','.join(f'{name}:{name}' for name in Protocol)} *"),)))


async def _relay_by_events(call: Call, send: Send) -> HttpResponse:
    """It ends each event that it passes on, the stump of a cut one too."""
    reply = await send(call)
    return replace(reply, body=(await reply.read()).rstrip() + b"\n\n")


BENIGN.append(
    Variant("stump-ended", _relay_by_events, (Scope.parse("failures/cut-inside-event gemini:gemini stream"),))
)


def _streams(call: Call) -> bool:
    return ":stream" in call.path or body_of(call).get("stream") is True


def _set_mode(draft: Draft, *, streamed: bool) -> None:
    if draft.protocol == GEMINI:
        draft.path = draft.path.partition(":")[0] + (
            ":streamGenerateContent?alt=sse" if streamed else ":generateContent"
        )
        return
    draft.body["stream"] = streamed
    draft.body.pop("stream_options", None)
    if streamed and draft.protocol == CHAT:
        draft.body["stream_options"] = {"include_usage": True}


@gateway(_ANSWERS, modes="json")
async def upstream_always_streams(call: Call, send: Send) -> HttpResponse:
    async def folded(outgoing: Call) -> HttpResponse:
        reply = await drafting(call, send, lambda draft: _set_mode(draft, streamed=True))(outgoing)
        if not is_sse(reply):
            return reply
        whole = ir.fold(ir.decode_stream(outgoing.protocol, await reply.read()))
        if whole.error is not None:
            wire = ir.encode_error(outgoing.protocol, whole.error)
        else:
            wire = ir.encode_response(outgoing.protocol, whole)
        return HttpResponse(wire.status, dict(wire.headers), wire.content)

    return await translate(call, send if _streams(call) else folded)


@gateway(_ANSWERS, modes="stream")
async def upstream_never_streams(call: Call, send: Send) -> HttpResponse:
    """As for a model that cannot."""

    async def unfolded(outgoing: Call) -> HttpResponse:
        reply = await drafting(call, send, lambda draft: _set_mode(draft, streamed=False))(outgoing)
        if reply.status != 200:
            return reply
        deltas = ir.unfold(ir.decode_response(outgoing.protocol, await reply.read()))
        return HttpResponse(200, _SSE, b"".join(ir.encode_stream(outgoing.protocol, deltas)))

    return await translate(call, unfolded if _streams(call) else send)


@request(_ANSWERS + ",failures/*,errors/prompt-blocked", GEMINI, modes="stream")
def gemini_stream_as_a_json_array(draft: Draft) -> None:
    """With the key in the URL, as the gateways that ask for this form put it."""
    draft.path = draft.path.partition("?")[0] + "?key=unused"


@gateway("*", to=OPENAI, modes="json")
async def other_openai_protocol_used(call: Call, send: Send) -> HttpResponse:
    """Which one a model is asked in is the gateway's choice. It keeps to the first if the other cannot ask."""
    wanted = upstream_of(call)
    if wanted == call.protocol:
        return await translate(call, send)
    other = CHAT if wanted == RESPONSES else RESPONSES
    if call.protocol == GEMINI:
        moved = replace(call, path=call.path.replace(wanted, other))
    else:
        moved = replace(call, body=dumps(body_of(call) | {"model": other}))
    used = []

    async def noted(outgoing: Call) -> HttpResponse:
        used.append(outgoing)
        return await send(outgoing)

    told = await translate(moved, noted)
    return told if used else await translate(call, send)


@gateway("errors/*")
async def failures_retried(call: Call, send: Send) -> HttpResponse:
    async def twice(outgoing: Call) -> HttpResponse:
        reply = await send(outgoing)
        return await send(outgoing) if reply.status >= 500 else reply

    return await translate(call, twice)


@gateway("streams/done-without-finish", to=[CHAT])
async def bare_done_is_an_error(call: Call, send: Send) -> HttpResponse:
    """The reference gateway makes the other right choice: it ends such a stream normally."""

    async def doubted(_: Protocol, events: Events) -> Events:
        has_ended = False
        async for event in events:
            if event == DONE and not has_ended:
                yield {"error": {"message": "The stream has no finish reason.", "type": "server_error"}}
            has_ended |= any((dig(event, "error"), *(one.get("finish_reason") for one in objects(event, "choices"))))
            yield event

    async def watched(outgoing: Call) -> HttpResponse:
        return restreamed(CHAT, await send(outgoing), doubted)

    return await translate(call, watched)


@gateway("failures/*-before-text", modes="stream")
async def early_stream_failure_as_a_status(call: Call, send: Send) -> HttpResponse:
    """The status waits for the first content, so that a client's SDK can retry a failure that comes before it."""

    async def peeked(outgoing: Call) -> HttpResponse:
        reply = await send(outgoing)
        if not is_sse(reply):
            return reply
        decoder, chunks, seen = ir.StreamDecoder(outgoing.protocol), reply.chunks(), b""
        async for chunk in chunks:
            seen += chunk
            deltas = decoder.feed(chunk)
            if any(
                isinstance(delta, ir.TextDelta | ir.ThinkingDelta | ir.ToolCallArgsDelta | ir.Done) for delta in deltas
            ):
                break
            for failure in (delta.error for delta in deltas if isinstance(delta, ir.StreamError)):
                if (wire := ir.encode_error(outgoing.protocol, failure)).status != 200:
                    return HttpResponse(wire.status, dict(wire.headers), wire.content)

        async def replayed() -> AsyncIterator[bytes]:
            yield seen
            async for chunk in chunks:
                yield chunk

        return replace(reply, body=replayed())

    return await translate(call, peeked)


@gateway("failures/abort-*,failures/cut-*", modes="stream")
async def broken_stream_dropped_in_turn(call: Call, send: Send) -> HttpResponse:
    """Every SDK raises when its connection is dropped, so that tells of a broken stream as well as an event does."""
    is_over = False

    async def watched(outgoing: Call) -> HttpResponse:
        reply = await send(outgoing)

        async def chunks() -> AsyncIterator[bytes]:
            nonlocal is_over
            try:
                async for chunk in reply.chunks():
                    yield chunk
            finally:
                is_over = True

        return replace(reply, body=chunks())

    async def dropping(_: Protocol, events: Events) -> Events:
        async for event in events:
            if is_over and (dig(event, "error") or dig(event, "type") == "error"):
                raise ConnectionError
            yield event

    return restreamed(call.protocol, await translate(call, watched), dropping)


async def _declined(
    call: Call, send: Send, what: str, is_asked: Callable[[JsonObject, Protocol], object]
) -> HttpResponse:
    upstream = upstream_of(call)
    if upstream != call.protocol and is_asked(body_of(call), upstream):
        return refusal(call.protocol, ir.AiErrorKind.INVALID_REQUEST, f"This model cannot take {what}.", 400)
    return await translate(call, send)


@gateway("media/*,history/*image*,history/pdf-*", modes="json")
async def media_declined(call: Call, send: Send) -> HttpResponse:
    def has_media(body: JsonObject, _: Protocol) -> bool:
        found = places.blocks(call.protocol, body)
        found += places.members(found, "content", "output")
        kinds = ("image", "document", "image_url", "input_audio", "file", "input_image", "input_file")
        return bool(places.of_type(found, *kinds) or places.members(found, "inlineData", "fileData"))

    return await _declined(call, send, "media", has_media)


@gateway("formats/*", modes="json")
async def output_schema_declined(call: Call, send: Send) -> HttpResponse:
    def has_schema(body: JsonObject, _: Protocol) -> bool:
        outer = places.members([body], "response_format", "text", "output_config", "generationConfig")
        keys = ("schema", "responseSchema", "responseJsonSchema")
        return bool(places.members(outer + places.members(outer, "json_schema", "format"), *keys))

    return await _declined(call, send, "an output schema", has_schema)


@gateway("settings/temperature-above-one,settings/one-token,settings/six-stops")
async def values_out_of_range_declined(call: Call, send: Send) -> HttpResponse:
    def is_out_of_range(body: JsonObject, upstream: Protocol) -> bool:
        asked = body.get("generationConfig", body)
        limits = (asked.get(key) for key in ("max_tokens", "max_completion_tokens", "maxOutputTokens"))
        stops = asked.get("stop_sequences") or asked.get("stopSequences") or ()
        return {
            ANTHROPIC: (asked.get("temperature") or 0) > 1,
            RESPONSES: any(limit and limit < 16 for limit in limits),
            CHAT: len(stops) > 4,
            GEMINI: len(stops) > 5,
        }[upstream]

    return await _declined(call, send, "one of these values", is_out_of_range)
