"""Other bytes for the same JSON and the same events."""

import json
import re
from collections.abc import AsyncIterator, Callable
from dataclasses import replace

from nyro_conformance.pointers import objects
from nyro_conformance.reference.messages import Call, HttpResponse, Send
from nyro_conformance.reference.translation import translate
from nyro_conformance.selftest.variants.benign import places, streams
from nyro_conformance.selftest.variants.benign.stages import (
    Draft,
    Events,
    body_of,
    drafting,
    each_payload,
    gateway,
    is_sse,
    request,
    restreamed,
)
from nyro_conformance.transcript import parsed
from nyro_ir.jsonio import JsonObject
from nyro_ir.protocol import ANTHROPIC, CHAT, GEMINI, OPENAI, RESPONSES, Protocol

_TOKEN = re.compile(r'"(?:\\.|[^"\\])*"|[,:]')
_AWKWARD = "values/*,text/unicode,errors/awkward-message,media/image-url"
_PLAIN = "text/unicode,tools/parallel-calls,failures/error-after-text"
_PACKET = 61


def _escaped(text: str) -> str:
    """As Python, PHP and Go together would write it. Numbers keep every digit."""

    def respell(token: re.Match[str]) -> str:
        if token[0] in ",:":
            return f"{token[0]} "
        return json.dumps(json.loads(token[0])).replace("/", "\\/").replace("<", "\\u003c").replace("&", "\\u0026")

    return _TOKEN.sub(respell, text)


def _respell_arguments(protocol: Protocol, payload: JsonObject, may: Callable[[str], bool]) -> None:
    calls = places.calls(protocol, payload)
    for holder in (payload, *calls, *places.members(calls, "function")):
        if type(text := holder.get("arguments")) is str and type(parsed(text)) is dict and may(text):
            holder["arguments"] = _escaped(text)


@request("history/*,values/*", *OPENAI)
def history_arguments_respelt(draft: Draft) -> None:
    _respell_arguments(draft.protocol, draft.body, bool)


@gateway("values/*,tools/*arguments*,streams/interleaved-*", clients=[CHAT, RESPONSES, ANTHROPIC])
async def answer_arguments_respelt(call: Call, send: Send) -> HttpResponse:
    """In a stream, only those that come in one run of pieces, and then the snapshots that repeat them."""

    async def respelt(protocol: Protocol, events: Events) -> Events:
        begun, changed = set(), set()
        async for event in streams.deltas_coalesced(protocol, events):
            if (place := streams.piece(protocol, event)) and streams.is_arguments(event, place[1]):
                (holder, key), owner = place, streams.owner(protocol, event)
                if owner not in begun and type(parsed(holder[key])) is dict:
                    changed.add(holder[key])
                    holder[key] = _escaped(holder[key])
                begun.add(owner)
            elif protocol == RESPONSES:
                _respell_arguments(protocol, event, changed.__contains__)
            yield event

    told = await translate(call, send)
    if is_sse(told):
        return restreamed(call.protocol, told, respelt)
    return each_payload(call.protocol, told, lambda protocol, body: _respell_arguments(protocol, body, bool))


async def _rewritten(call: Call, send: Send, rewrite: Callable[[str], str]) -> HttpResponse:
    """Each JSON text that the gateway writes, on both legs."""

    def bytes_of(content: bytes) -> bytes:
        return rewrite(content.decode()).encode() if type(parsed(content)) is dict else content

    told = await translate(call, lambda outgoing: send(replace(outgoing, body=bytes_of(outgoing.body))))
    return _each_write(told, lambda chunk: re.sub(rb"(?m)(?:^|(?<=^data: ))\{.*", lambda m: bytes_of(m[0]), chunk))


def _each_write(told: HttpResponse, rewrite: Callable[[bytes], bytes]) -> HttpResponse:
    """The reference gateway writes whole events."""
    return replace(told, body=(rewrite(chunk) async for chunk in told.chunks()))


@gateway(_AWKWARD)
async def json_escaped_and_spaced(call: Call, send: Send) -> HttpResponse:
    return await _rewritten(call, send, _escaped)


@gateway("schemas/*,formats/schema,values/key*,tools/parallel-calls,fields/*")
async def keys_sorted(call: Call, send: Send) -> HttpResponse:
    """As Go and Rust write a map."""
    return await _rewritten(call, send, lambda text: json.dumps(json.loads(text), sort_keys=True))


async def _reframed(call: Call, send: Send, rewrite: Callable[[bytes], bytes], *, for_gemini: bool) -> HttpResponse:
    """Google's SDK reads only lines that begin with `data: `."""
    told = await translate(call, send)
    return _each_write(told, rewrite) if is_sse(told) and (for_gemini or call.protocol != GEMINI) else told


@gateway(_PLAIN, modes="stream")
async def lines_end_in_crlf(call: Call, send: Send) -> HttpResponse:
    return await _reframed(call, send, lambda chunk: chunk.replace(b"\n", b"\r\n"), for_gemini=True)


@gateway(_PLAIN, clients=[CHAT, RESPONSES, ANTHROPIC], modes="stream")
async def no_space_after_field_names(call: Call, send: Send) -> HttpResponse:
    return await _reframed(call, send, lambda chunk: re.sub(rb"(?m)^(data|event): ", rb"\1:", chunk), for_gemini=False)


@gateway(_PLAIN, clients=[CHAT, RESPONSES, ANTHROPIC], modes="stream")
async def keep_alive_comments(call: Call, send: Send) -> HttpResponse:
    return await _reframed(call, send, lambda chunk: b": working\n\n" + chunk, for_gemini=False)


@gateway("text/unicode,values/astral-characters,streams/gemini-json-array")
async def written_in_small_packets(call: Call, send: Send) -> HttpResponse:
    told = await translate(call, send)

    async def packets() -> AsyncIterator[bytes]:
        async for chunk in told.chunks():
            for start in range(0, len(chunk), _PACKET):
                yield chunk[start : start + _PACKET]

    return replace(told, body=packets())


@gateway("tools/custom*,history/custom-call,agents/codex-*", clients=[RESPONSES], to=[ANTHROPIC, GEMINI])
async def free_text_tool_wrapped_another_way(call: Call, send: Send) -> HttpResponse:
    """The name of the one parameter, and the words that explain it, are the gateway's own."""
    names = [tool["name"] for tool in places.of_type(objects(body_of(call), "tools"), "custom")]

    def rewrap(draft: Draft) -> None:
        for tool in places.functions(draft.protocol, draft.body):
            if tool["name"] in names:
                schema = {"type": "object", "properties": {"raw": {"type": "string"}}, "required": ["raw"]}
                tool["input_schema" if draft.protocol == ANTHROPIC else "parametersJsonSchema"] = schema
                tool["description"] = f"{tool.get('description', '')}\n\nPut the whole text in `raw`."
        for one in places.calls(draft.protocol, draft.body):
            if one["name"] in names:
                arguments = one["input" if draft.protocol == ANTHROPIC else "args"]
                arguments["raw"] = arguments.pop("input")

    async def unwrapped(outgoing: Call) -> HttpResponse:
        reply = restreamed(outgoing.protocol, await drafting(call, send, rewrap)(outgoing), streams.deltas_coalesced)
        return _each_write(reply, lambda chunk: re.sub(rb'(?<=")raw(?=\\?":)', b"input", chunk))

    return await translate(call, unwrapped if names else send)
