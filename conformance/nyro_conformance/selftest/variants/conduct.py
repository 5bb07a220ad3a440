"""Faults in what a gateway does rather than in what it writes: when it calls, waits, flushes and hangs up."""

import asyncio
import gzip
import re
from codecs import BOM_UTF8
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from dataclasses import replace
from itertools import count

from nyro_conformance.framing import EVENT_STREAM
from nyro_conformance.protocols.shared.variants.kinds import name_of
from nyro_conformance.reference.messages import Call, Gateway, HttpResponse, Send
from nyro_conformance.reference.translation import refusal, translate
from nyro_conformance.selftest.variants.rewriting import body_of, places_of
from nyro_conformance.selftest.variants.variant import Scope, Variant
from nyro_ir import (
    AiErrorKind,
    AiResponse,
    StopReason,
    Text,
    decode_request,
    encode_request,
    encode_response,
)
from nyro_ir.jsonio import dumps


async def never_answers(call: Call, send: Send) -> HttpResponse:
    await translate(call, send)
    await asyncio.Event().wait()
    raise AssertionError


async def refuses_all(call: Call, _: Send) -> HttpResponse:
    return refusal(call.protocol, AiErrorKind.INVALID_REQUEST, "Not today.", 400)


def _refusing(member: str, message: str) -> Gateway:
    async def gateway(call: Call, send: Send) -> HttpResponse:
        if f'"{member}"'.encode() not in call.body:
            return await translate(call, send)
        return refusal(call.protocol, AiErrorKind.INVALID_REQUEST, message, 400)

    return gateway


async def answers_by_itself(call: Call, _: Send) -> HttpResponse:
    wire = encode_response(call.protocol, AiResponse(content=[Text("Hi.")], stop_reason=StopReason.END_TURN))
    return HttpResponse(wire.status, dict(wire.headers), wire.content)


async def calls_twice(call: Call, send: Send) -> HttpResponse:
    await (await translate(call, send)).read()
    return await translate(call, send)


async def drops_the_connection(call: Call, send: Send) -> HttpResponse:
    response = await translate(call, send)

    async def chunks() -> AsyncIterator[bytes]:
        yield await response.read()
        raise ConnectionError

    return HttpResponse(response.status, response.headers, chunks())


async def says_gzip_of_plain_bytes(call: Call, send: Send) -> HttpResponse:
    response = await translate(call, send)
    return HttpResponse(response.status, response.headers | {"content-encoding": "gzip"}, response.body)


async def compresses_and_does_not_say(call: Call, send: Send) -> HttpResponse:
    response = await translate(call, send)
    return HttpResponse(response.status, response.headers, gzip.compress(await response.read()))


async def decodes_each_read(call: Call, send: Send) -> HttpResponse:
    return await translate(call, _reading(send, lambda chunk: chunk.decode("utf-8", "replace").encode()))


async def drops_a_read_that_splits_a_character(call: Call, send: Send) -> HttpResponse:
    return await translate(call, _reading(send, lambda chunk: chunk if _is_utf8(chunk) else b""))


async def fails_at_a_split_character(call: Call, send: Send) -> HttpResponse:
    def checked(chunk: bytes) -> bytes:
        if not _is_utf8(chunk):
            raise ConnectionError
        return chunk

    return await translate(call, _reading(send, checked))


def _is_utf8(chunk: bytes) -> bool:
    return chunk.decode("utf-8", "ignore").encode() == chunk


async def joins_its_error_to_half_an_event(call: Call, send: Send) -> HttpResponse:
    """A relay of the Responses API that writes each read at once."""
    response = await send(Call(call.protocol, call.path, {"content-type": "application/json"}, call.body))

    async def chunks() -> AsyncIterator[bytes]:
        try:
            async for chunk in response.chunks():
                yield chunk
        except ConnectionError:
            yield b'\nevent: error\ndata: {"type":"error","code":null,"message":"Interrupted.","param":null}\n\n'

    return HttpResponse(response.status, response.headers, chunks())


async def ends_an_abort_cleanly(call: Call, send: Send) -> HttpResponse:
    response = await send(call)

    async def chunks() -> AsyncIterator[bytes]:
        with suppress(ConnectionError):
            async for chunk in response.chunks():
                yield chunk

    return HttpResponse(response.status, response.headers, chunks())


async def drops_the_connection_at_an_error_event(call: Call, send: Send) -> HttpResponse:
    response = await translate(call, send)

    async def chunks() -> AsyncIterator[bytes]:
        before, error, _ = (await response.read()).partition(b'data: {"error"')
        yield before
        if error:
            raise ConnectionError

    return HttpResponse(response.status, response.headers, chunks())


async def skips_a_corrupt_frame(call: Call, send: Send) -> HttpResponse:
    async def without_it(outgoing: Call) -> HttpResponse:
        response = await send(outgoing)
        frames = [event.written for event in EVENT_STREAM.read(await response.read()) if event.flaw is None]
        return HttpResponse(response.status, response.headers, b"".join(frames))

    return await translate(call, without_it)


async def collects_the_stream(call: Call, send: Send) -> HttpResponse:
    response = await translate(call, send)
    return HttpResponse(response.status, response.headers, await response.read())


async def reads_on_alone(call: Call, send: Send) -> HttpResponse:
    response = await translate(call, send)

    async def chunks() -> AsyncIterator[bytes]:
        rest = response.chunks()
        pending = asyncio.ensure_future(anext(rest, None))
        try:
            while (chunk := await asyncio.shield(pending)) is not None:
                pending = asyncio.ensure_future(anext(rest, None))
                yield chunk
        finally:
            await pending
            await HttpResponse(200, {}, rest).read()

    return HttpResponse(response.status, response.headers, chunks())


_latest: dict[str, bytes] = {}


async def shares_one_buffer(call: Call, send: Send) -> HttpResponse:
    response = await translate(call, send)
    _latest["response"] = await response.read()
    await asyncio.sleep(0.2)
    return HttpResponse(response.status, response.headers, _latest["response"])


_greetings = count()


async def loses_every_other_prompt(call: Call, send: Send) -> HttpResponse:
    if next(_greetings) % 2 == 0:
        request = decode_request(call.protocol, call.body, path=call.path, headers=call.headers)
        request.messages[0].content = [Text("Something else.")]
        call = replace(call, body=encode_request(call.protocol, request).content)
    return await translate(call, send)


async def parses_compressed_bytes(call: Call, send: Send) -> HttpResponse:
    return await translate(replace(call, body=gzip.compress(call.body)), send)


async def takes_only_small_bodies(call: Call, send: Send) -> HttpResponse:
    """Two mebibytes are the default limit of axum."""
    if len(call.body) > 2 << 20:
        return HttpResponse(413, {"content-type": "text/plain"}, b"The body is too long.")
    return await translate(call, send)


async def needs_a_space_after_data(call: Call, send: Send) -> HttpResponse:
    return await translate(call, _reading(send, lambda chunk: re.sub(rb'data:{.*"text".*', b"", chunk)))


async def reads_a_bom_as_text(call: Call, send: Send) -> HttpResponse:
    return await translate(call, _reading(send, lambda chunk: chunk.replace(BOM_UTF8, b"?")))


_rotations = count()


async def shuffles_schema_keys(call: Call, send: Send) -> HttpResponse:
    async def rotated(outgoing: Call) -> HttpResponse:
        body = body_of(outgoing)
        holder, key = places_of(outgoing.protocol).schemas(body)[0]
        properties = holder[key]["properties"]
        for name in list(properties)[: next(_rotations) % len(properties)]:
            properties[name] = properties.pop(name)
        return await send(replace(outgoing, body=dumps(body)))

    return await translate(call, rotated)


def _reading(send: Send, change: Callable[[bytes], bytes]) -> Send:
    async def changed(call: Call) -> HttpResponse:
        response = await send(call)
        return HttpResponse(response.status, response.headers, (change(chunk) async for chunk in response.chunks()))

    return changed


def _fault(gateway: Gateway, rule: str, on: str, kind: str | None = None, *, name: str = "") -> Variant:
    return Variant(name or name_of(gateway), gateway, (Scope.parse(on),), rule, kind)


_ZERO_TEMPERATURE = "settings/temperature-zero anthropic:openai-chat json"
FAULTS = (
    _fault(never_answers, "gateway.timeout", "text/hello openai-chat:gemini json"),
    _fault(refuses_all, "gateway.refused", "text/hello anthropic:gemini *"),
    _fault(takes_only_small_bodies, "gateway.refused", "transport/large-request openai-responses:openai-chat json"),
    _fault(answers_by_itself, "gateway.upstream-not-called", "text/hello gemini:anthropic json"),
    _fault(calls_twice, "gateway.repeated", "text/hello openai-responses:anthropic *"),
    _fault(drops_the_connection, "gateway.disconnected", "text/hello anthropic:openai-chat *"),
    _fault(
        says_gzip_of_plain_bytes,
        "gateway.body.unusable",
        "text/hello openai-chat:anthropic *",
        "content-encoding-mismatch",
    ),
    _fault(
        compresses_and_does_not_say,
        "response.unreadable",
        "text/hello openai-chat:anthropic json",
        "content-encoding-mismatch",
    ),
    _fault(
        decodes_each_read,
        "response.text.changed",
        "streams/split-characters openai-chat:anthropic stream",
        "network-split-corrupts",
    ),
    _fault(
        drops_a_read_that_splits_a_character,
        "response.text.lost",
        "streams/split-characters anthropic:anthropic stream",
        "network-split-corrupts",
    ),
    _fault(
        fails_at_a_split_character,
        "response.became-error",
        "streams/split-characters openai-chat:openai-chat stream",
        "network-split-corrupts",
    ),
    _fault(
        joins_its_error_to_half_an_event,
        "stream.event.not-json",
        "failures/abort-inside-event openai-responses:openai-responses stream",
    ),
    _fault(ends_an_abort_cleanly, "error.stream.abort-hidden", "failures/abort-in-text anthropic:anthropic stream"),
    _fault(
        drops_the_connection_at_an_error_event,
        "error.stream.dropped",
        "failures/invalid-after-text openai-chat:* stream",
        "error-class-lost",
    ),
    _fault(skips_a_corrupt_frame, "error.stream.corruption-hidden", "failures/corrupt-frame *:bedrock stream"),
    _fault(
        collects_the_stream,
        "gateway.buffered",
        "transport/not-buffered anthropic:openai-chat stream",
        "stream-buffered",
    ),
    _fault(
        reads_on_alone,
        "gateway.hang-up-ignored",
        "transport/client-hangs-up openai-chat:gemini stream",
        "disconnect-not-passed",
    ),
    _fault(shares_one_buffer, "gateway.callers-crossed", "transport/crowd anthropic:gemini json", "answers-crossed"),
    _fault(loses_every_other_prompt, "gateway.inconsistent", "text/hello gemini:openai-chat json"),
    _fault(
        parses_compressed_bytes,
        "gateway.compressed-request",
        "transport/gzip-request gemini:anthropic json",
        "content-encoding-mismatch",
    ),
    _fault(
        needs_a_space_after_data,
        "response.became-error",
        "framing/no-space anthropic:gemini stream",
        "legal-sse-variant-ignored",
    ),
    _fault(
        reads_a_bom_as_text,
        "response.quirk.misread",
        "framing/bom anthropic:gemini stream",
        "legal-sse-variant-ignored",
    ),
    _fault(
        shuffles_schema_keys,
        "request.prefix.unstable",
        "turns/same-request-again openai-chat:anthropic json",
        "cache-prefix-unstable",
    ),
    _fault(
        _refusing("temperature", "This model does not support 'temperature'."),
        "gateway.unsupported-setting",
        _ZERO_TEMPERATURE,
        name="model-takes-no-temperature",
    ),
    _fault(
        _refusing("temperature", "temperature must be greater than 0."),
        "gateway.refused",
        _ZERO_TEMPERATURE,
        name="refuses-temperature-zero",
    ),
    _fault(
        _refusing("temperature", "This model does not support 'top_p'."),
        "gateway.refused",
        _ZERO_TEMPERATURE,
        name="blames-a-setting-that-is-not-there",
    ),
    _fault(
        _refusing("reasoning_details", "Unknown member: reasoning_details."),
        "replay.refused",
        "turns/anthropic-thinking-then-call openai-chat:anthropic *",
        "reasoning-replay-broken",
        name="refuses-its-own-members",
    ),
)
