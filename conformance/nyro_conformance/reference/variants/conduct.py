"""Faults in what a gateway does rather than in what it writes: when it calls, waits, flushes and hangs up."""

import asyncio
import gzip
import re
from codecs import BOM_UTF8
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from dataclasses import replace
from itertools import count

from nyro_conformance.reference.messages import Call, Gateway, HttpResponse, Send
from nyro_conformance.reference.translation import refusal, translate
from nyro_conformance.reference.variants.variant import Variant, edited
from nyro_ir import AiErrorKind, AiResponse, Protocol, StopReason, Text, encode_response
from nyro_ir.jsonio import JsonObject

FAULTS: list[Variant] = []


def _fault(rule: str, on: str, kind: str | None = None) -> Callable[[Gateway], Gateway]:
    def register(gateway: Gateway) -> Gateway:
        FAULTS.append(Variant(gateway.__name__.replace("_", "-"), gateway, rule, on, kind))
        return gateway

    return register


@_fault("gateway.timeout", "text/hello openai-chat:gemini json")
async def never_answers(call: Call, send: Send) -> HttpResponse:
    await translate(call, send)
    await asyncio.Event().wait()
    raise AssertionError


@_fault("gateway.refused", "text/hello anthropic:gemini *")
async def refuses_all(call: Call, _: Send) -> HttpResponse:
    return refusal(call.protocol, AiErrorKind.INVALID_REQUEST, "Not today.", 400)


def _refuses_temperature(message: str) -> Gateway:
    async def gateway(call: Call, send: Send) -> HttpResponse:
        if b'"temperature"' not in call.body:
            return await translate(call, send)
        return refusal(call.protocol, AiErrorKind.INVALID_REQUEST, message, 400)

    return gateway


FAULTS += [
    Variant(name, _refuses_temperature(message), rule, "settings/temperature-zero anthropic:openai-chat json", None)
    for name, rule, message in (
        ("model-takes-no-temperature", "gateway.unsupported-setting", "This model does not support 'temperature'."),
        ("refuses-temperature-zero", "gateway.refused", "temperature must be greater than 0."),
        ("blames-a-setting-that-is-not-there", "gateway.refused", "This model does not support 'top_p'."),
    )
]


@_fault("gateway.upstream-not-called", "text/hello gemini:anthropic json")
async def answers_by_itself(call: Call, _: Send) -> HttpResponse:
    wire = encode_response(call.protocol, AiResponse(content=[Text("Hi.")], stop_reason=StopReason.END_TURN))
    return HttpResponse(wire.status, dict(wire.headers), wire.content)


@_fault("gateway.repeated", "text/hello openai-responses:anthropic *")
async def calls_twice(call: Call, send: Send) -> HttpResponse:
    await (await translate(call, send)).read()
    return await translate(call, send)


@_fault("gateway.disconnected", "text/hello anthropic:openai-chat *")
async def drops_the_connection(call: Call, send: Send) -> HttpResponse:
    answer = await translate(call, send)

    async def chunks() -> AsyncIterator[bytes]:
        yield await answer.read()
        raise ConnectionError

    return HttpResponse(answer.status, answer.headers, chunks())


@_fault("gateway.body.unusable", "text/hello openai-chat:anthropic *", "content-encoding-mismatch")
async def says_gzip_of_plain_bytes(call: Call, send: Send) -> HttpResponse:
    answer = await translate(call, send)
    return HttpResponse(answer.status, answer.headers | {"content-encoding": "gzip"}, answer.body)


@_fault("response.unreadable", "text/hello openai-chat:anthropic json", "content-encoding-mismatch")
async def compresses_and_does_not_say(call: Call, send: Send) -> HttpResponse:
    answer = await translate(call, send)
    return HttpResponse(answer.status, answer.headers, gzip.compress(await answer.read()))


@_fault("response.text.changed", "streams/split-characters openai-chat:anthropic stream", "network-split-corrupts")
async def decodes_each_read(call: Call, send: Send) -> HttpResponse:
    return await translate(call, _reading(send, lambda chunk: chunk.decode("utf-8", "replace").encode()))


@_fault("error.stream.abort-hidden", "failures/abort-in-text anthropic:anthropic stream")
async def ends_an_abort_cleanly(call: Call, send: Send) -> HttpResponse:
    answer = await send(call)

    async def chunks() -> AsyncIterator[bytes]:
        with suppress(ConnectionError):
            async for chunk in answer.chunks():
                yield chunk

    return HttpResponse(answer.status, answer.headers, chunks())


@_fault("gateway.buffered", "transport/not-buffered anthropic:openai-chat stream", "stream-buffered")
async def collects_the_stream(call: Call, send: Send) -> HttpResponse:
    answer = await translate(call, send)
    return HttpResponse(answer.status, answer.headers, await answer.read())


@_fault("gateway.hang-up-ignored", "transport/client-hangs-up openai-chat:gemini stream", "disconnect-not-passed")
async def reads_on_alone(call: Call, send: Send) -> HttpResponse:
    answer = await translate(call, send)

    async def chunks() -> AsyncIterator[bytes]:
        rest = answer.chunks()
        pending = asyncio.ensure_future(anext(rest, None))
        try:
            while (chunk := await asyncio.shield(pending)) is not None:
                pending = asyncio.ensure_future(anext(rest, None))
                yield chunk
        finally:
            await pending
            await HttpResponse(200, {}, rest).read()

    return HttpResponse(answer.status, answer.headers, chunks())


_latest: dict[str, bytes] = {}


@_fault("gateway.callers-crossed", "transport/crowd anthropic:gemini json", "answers-crossed")
async def shares_one_buffer(call: Call, send: Send) -> HttpResponse:
    answer = await translate(call, send)
    _latest["answer"] = await answer.read()
    await asyncio.sleep(0.2)
    return HttpResponse(answer.status, answer.headers, _latest["answer"])


_greetings = count()


@_fault("gateway.inconsistent", "text/hello gemini:openai-chat json")
async def loses_every_other_prompt(call: Call, send: Send) -> HttpResponse:
    if next(_greetings) % 2 == 0:
        call = replace(call, body=b'{"contents": [{"role": "user", "parts": [{"text": "Something else."}]}]}')
    return await translate(call, send)


@_fault("gateway.compressed-request", "transport/gzip-request gemini:anthropic json", "content-encoding-mismatch")
async def parses_compressed_bytes(call: Call, send: Send) -> HttpResponse:
    return await translate(replace(call, body=gzip.compress(call.body)), send)


@_fault("response.became-error", "framing/no-space anthropic:gemini stream", "legal-sse-variant-ignored")
async def needs_a_space_after_data(call: Call, send: Send) -> HttpResponse:
    return await translate(call, _reading(send, lambda chunk: re.sub(rb'data:{.*"text".*', b"", chunk)))


@_fault("response.quirk.misread", "framing/bom anthropic:gemini stream", "legal-sse-variant-ignored")
async def reads_a_bom_as_text(call: Call, send: Send) -> HttpResponse:
    return await translate(call, _reading(send, lambda chunk: chunk.replace(BOM_UTF8, b"?")))


_rotations = count()


@_fault("request.prefix.unstable", "turns/same-request-again openai-chat:anthropic json", "cache-prefix-unstable")
async def shuffles_schema_keys(call: Call, send: Send) -> HttpResponse:
    def rotate(_: Protocol, message: JsonObject) -> None:
        properties = message["body"]["tools"][0]["input_schema"]["properties"]
        for name in list(properties)[: next(_rotations) % len(properties)]:
            properties[name] = properties.pop(name)

    return await edited(request=rotate)(call, send)


@_fault("replay.refused", "turns/anthropic-thinking-then-call openai-chat:anthropic *", "reasoning-replay-broken")
async def refuses_its_own_members(call: Call, send: Send) -> HttpResponse:
    if b'"reasoning_details"' in call.body:
        return refusal(call.protocol, AiErrorKind.INVALID_REQUEST, "Unknown member: reasoning_details.", 400)
    return await translate(call, send)


def _reading(send: Send, change: Callable[[bytes], bytes]) -> Send:
    async def changed(call: Call) -> HttpResponse:
        answer = await send(call)
        return HttpResponse(answer.status, answer.headers, (change(chunk) async for chunk in answer.chunks()))

    return changed
