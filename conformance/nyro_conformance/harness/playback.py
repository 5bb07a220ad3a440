"""What the scripted upstream answers to one request: a case's wire file, in the mode that it was asked for."""

from typing import NamedTuple
from urllib.parse import parse_qs, unquote, urlsplit

from nyro_conformance.corpus.case import Golden
from nyro_conformance.corpus.generation import generate_answers
from nyro_conformance.exchange import Request
from nyro_conformance.harness.adapting import adapted
from nyro_conformance.harness.framing import event_chunks, reframe
from nyro_conformance.pointers import dig
from nyro_conformance.transcript import parsed, read_events
from nyro_ir.jsonio import dumps, loads, pretty
from nyro_ir.protocol import CHAT, GEMINI, Protocol

_JSON = {"content-type": "application/json"}
_SSE = {"content-type": "text/event-stream"}


class Playback(NamedTuple):
    status: int
    headers: dict[str, str]
    chunks: list[bytes]
    streamed: bool = False


def play(golden: Golden, protocol: Protocol, request: Request) -> Playback:
    wire, rewritten = golden.files, adapted(golden.case, protocol, request)
    # A gateway may choose another protocol for some requests.
    if rewritten or protocol not in golden.case.upstreams:
        wire = generate_answers(golden.id, rewritten or golden.case, protocol)
    body, url = parsed(request.body), urlsplit(request.path)
    streamed = ":stream" in unquote(url.path) if protocol == GEMINI else dig(body, "stream") is True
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
    return b'"usage"' in chunk and any(
        dig(event.payload, "usage") and not dig(event.payload, "choices") for event in read_events(chunk)
    )


def _as_array(stream: bytes, *, whole: bool) -> list[bytes]:
    """Laid out byte for byte as Google does it, since gateways split it by its whitespace."""
    events = read_events(stream)
    elements = (event.data if event.payload is None else pretty(event.payload) for event in events)
    chunks = [(b",\r\n" if number else b"[") + element for number, element in enumerate(elements)] or [b"["]
    ended = whole or any(dig(event.payload, "error") or dig(event.payload, "promptFeedback") for event in events)
    return [*chunks, b"]"] if ended else chunks
