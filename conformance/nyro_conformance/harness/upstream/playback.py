"""What the scripted upstream answers to one request: a case's wire file, in the mode that it was asked for."""

from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import parse_qs, urlsplit

from msgspec.structs import replace

from nyro_conformance.corpus.case import Golden
from nyro_conformance.corpus.generation import generate_answers
from nyro_conformance.exchange import Request
from nyro_conformance.harness.upstream.adapting import adapted
from nyro_conformance.harness.upstream.framing import event_chunks, reframe
from nyro_conformance.pointers import dig
from nyro_conformance.protocols.registry import spec_of
from nyro_conformance.transcript import parsed, read_events
from nyro_ir import AiResponse
from nyro_ir.jsonio import dumps, loads, pretty
from nyro_ir.protocol import CHAT, GEMINI, Protocol

_JSON = {"content-type": "application/json"}
_SSE = {"content-type": "text/event-stream"}


class Playback(NamedTuple):
    status: int
    headers: dict[str, str]
    chunks: list[bytes]
    streamed: bool = False
    said: AiResponse | None = None
    json_in_call: bool = False
    """These two are as in `UpstreamCall`."""


def play(golden: Golden, protocol: Protocol, request: Request, *, verbatim: bool = False) -> Playback:
    changed = adapted(golden, protocol, request, verbatim=verbatim)
    if changed is not None:
        wire = generate_answers(golden.id, replace(golden.case, answer=changed.written, sequel=None), protocol)
        return _play(golden, wire, protocol, request)._replace(said=changed.meaning, json_in_call=changed.json_in_call)
    if protocol not in golden.case.upstreams:
        # A gateway may choose another protocol for some requests.
        return _play(golden, generate_answers(golden.id, golden.case, protocol), protocol, request)
    return _play(golden, golden.files, protocol, request)


def _play(golden: Golden, wire: Mapping[str, bytes], protocol: Protocol, request: Request) -> Playback:
    body, url = parsed(request.body), urlsplit(request.path)
    streamed = spec_of(protocol).endpoints.asks_for_stream(request.path, body)
    stream = wire.get(f"{protocol}.response.sse")
    if streamed and stream is not None:
        if protocol == GEMINI and parse_qs(url.query).get("alt") != ["sse"]:
            return Playback(200, _JSON, _as_array(stream, whole=golden.case.answer.error is None), True)
        chunks = event_chunks(stream)
        if protocol == CHAT and not dig(body, "stream_options", "include_usage"):
            chunks = [chunk for chunk in chunks if not _is_usage_alone(chunk)]
        return Playback(200, _SSE, reframe(chunks, golden.case.script.framing), True)
    if f"{protocol}.error.json" in wire:
        error = loads(wire[f"{protocol}.error.json"])
        content = error["body"].encode() if type(error["body"]) is str else dumps(error["body"])
        return Playback(error["status"], {name.lower(): text for name, text in error["headers"].items()}, [content])
    return Playback(200, _JSON, [wire[f"{protocol}.response.json"]])


def _is_usage_alone(chunk: bytes) -> bool:
    payloads = [event.payload for event in read_events(chunk)] if b'"usage"' in chunk else []
    return any(dig(one, "usage") and not dig(one, "choices") and not dig(one, "error") for one in payloads)


def _as_array(stream: bytes, *, whole: bool) -> list[bytes]:
    """Laid out byte for byte as Google does it, since gateways split it by its whitespace."""
    events = read_events(stream)
    elements = (event.data if event.payload is None else pretty(event.payload) for event in events)
    chunks = [(b",\r\n" if number else b"[") + element for number, element in enumerate(elements)] or [b"["]
    ended = whole or any(dig(event.payload, "error") or dig(event.payload, "promptFeedback") for event in events)
    return [*chunks, b"]"] if ended else chunks
