"""From a recorded exchange to a case: its meaning as IR, and its own bytes as the authored wire files."""

import hashlib
import re
from dataclasses import dataclass, field
from typing import Any

import msgspec

import nyro_ir as ir
from nyro_conformance.corpus.case import Case, Golden
from nyro_conformance.corpus.generation import generate
from nyro_conformance.corpus.wire_names import stream_file
from nyro_conformance.exchange import Reply, Request
from nyro_conformance.framing import Event, parsed
from nyro_conformance.judge.response.reading import parse_response
from nyro_conformance.pointers import nodes
from nyro_conformance.protocols.registry import spec_of, specs
from nyro_conformance.protocols.spec import ProtocolSpec
from nyro_conformance.traffic.entries import Damage, Entry
from nyro_conformance.traffic.remote_media import serve_locally
from nyro_conformance.traffic.scrubbing import drop_logprobs, joined_deltas
from nyro_conformance.traffic.secrets import Secrets
from nyro_ir import Protocol
from nyro_ir.jsonform import typed
from nyro_ir.jsonio import dumps, loads, pretty

_WHY = "A recorded {} exchange, which has to keep its meaning on every route that can carry it."
_ERROR_HEADERS = ("content-type", "retry-after", "retry-after-ms", "x-should-retry")
_NAME_LENGTH = 40


@dataclass
class Draft:
    id: str
    protocol: Protocol
    case: Case
    authored: dict[str, bytes]
    """Wire files by name."""
    notes: list[str]
    golden: Golden = field(init=False)
    """As a run would load the case on all its routes. What a run could not load is no draft."""

    def __post_init__(self) -> None:
        case = typed(loads(self.files()["case.json"]), Case)
        self.golden = Golden(self.id, case, generate(self.id, case) | self.authored, frozenset(self.authored))

    def files(self) -> dict[str, bytes]:
        members = ("format", "why", "tags", "clients", "upstreams", "request", "answer")
        case = {name: msgspec.to_builtins(getattr(self.case, name)) for name in members}
        return {**self.authored, "case.json": pretty(case)}


def draft(protocol: Protocol, entry: Entry, record_id: str, secrets: Secrets) -> Draft:
    """Nothing in a draft depends on the name or the layout of the file that held the entry."""
    authored, notes = dict[str, bytes](), list(entry.gaps)
    recorded_request = entry.request if entry.request and entry.request.body else None
    if recorded_request is None and entry.reply is None:
        raise Damage(" and ".join(entry.gaps))
    if entry.reply is None:
        response = ir.AiResponse(content=[ir.Text("Understood.")], stop_reason=ir.StopReason.END_TURN)
        response.usage = ir.Usage(input_tokens=11, output_tokens=3)
        notes.append("the answer is a stand-in")
    else:
        response = _response(protocol, entry.reply, secrets, authored)
    if recorded_request is None:
        request = _stand_in_request(response)
        notes.append("the request is a stand-in")
    else:
        request = _request(protocol, recorded_request, secrets, authored)
    able = [spec.protocol for spec in specs() if _can_express(spec.protocol, request)]
    case = Case(_WHY.format(protocol), request, response, tags=["imported"], clients=able, upstreams=list(able))
    digest = hashlib.sha256(pretty(msgspec.to_builtins([request, response])) + b"".join(authored.values())).hexdigest()
    name = _slug(secrets.from_text(record_id) or _first_words(request))
    folder = f"{name}-{digest[:8]}" if name else digest[:8]
    return Draft(f"{protocol}/{folder}", protocol, case, authored, notes)


def _request(protocol: Protocol, wire: Request, secrets: Secrets, authored: dict[str, bytes]) -> ir.AiRequest:
    facts = spec_of(protocol).recognition
    try:
        body = secrets.from_body(loads(wire.body))
        serve_locally(body)
        # A run sets the mode itself, and the model too, so the path is not kept: it may name a cloud project.
        if type(body) is dict:
            body = {key: value for key, value in body.items() if key not in facts.mode_keys}
        headers = {name: secrets.from_text(wire.headers[name]) for name in facts.kept_headers if name in wire.headers}
        request = ir.decode_request(protocol, body, headers=headers)
    except ir.NyroError as error:
        raise Damage(f"the request is not {protocol}: {error}") from None
    authored[f"{protocol}.request.json"] = pretty(body)
    return request


def _response(protocol: Protocol, reply: Reply, secrets: Secrets, authored: dict[str, bytes]) -> ir.AiResponse:
    try:
        if not reply.is_success:
            return _failure(protocol, reply, secrets, authored)
        events = parse_response(protocol, reply).events
        if events is None:
            body = secrets.from_body(loads(reply.body))
            authored[f"{protocol}.response.json"] = pretty(body)
            return ir.decode_response(protocol, body)
        return _streamed(protocol, reply.body, events, secrets, authored)
    except ir.NyroError as error:
        raise Damage(f"the answer is not {protocol}: {error}") from None


def _streamed(
    protocol: Protocol, recorded: bytes, events: list[Event], secrets: Secrets, authored: dict[str, bytes]
) -> ir.AiResponse:
    original = ir.fold(ir.decode_stream(protocol, [recorded]))
    said = [msgspec.to_builtins([original.content, original.alternatives]), joined_deltas(events)]
    stream = _without_secrets(spec_of(protocol), recorded, events, secrets)
    response = ir.fold(ir.decode_stream(protocol, [stream]))
    if secrets.from_json(said) == said and response.content == original.content:
        authored[stream_file(protocol)] = stream
        return response
    # A key that is spread over several events cannot be taken out of them, so the stream is generated anew.
    response.content, response.alternatives = original.content, original.alternatives
    cleaned = secrets.from_json(msgspec.to_builtins(response))
    for extra in [node for pointer, node in nodes(cleaned) if pointer.endswith("/extra") and type(node) is dict]:
        drop_logprobs(extra)
    return typed(cleaned, ir.AiResponse)


def _failure(protocol: Protocol, reply: Reply, secrets: Secrets, authored: dict[str, bytes]) -> ir.AiResponse:
    status, body = reply.status or 0, parsed(reply.body)
    if not 400 <= status < 600:
        raise Damage(f"the status {status} is neither an answer nor an error")
    body = secrets.from_text(reply.body.decode("utf-8", "replace")) if body is None else secrets.from_body(body)
    recorded = {name: secrets.from_text(value) for name, value in reply.headers.items()}
    error = ir.decode_error(protocol, status, body if type(body) in (str, dict, list) else "", headers=recorded)
    headers = {"content-type": "application/json"}
    for name in (*_ERROR_HEADERS, *spec_of(protocol).endpoints.judged_headers):
        if recorded.get(name) and recorded[name].isprintable():
            headers[name] = recorded[name]
    if "retry-after" in headers and error.retry_after is not None and not headers["retry-after"].isdigit():
        # A date would mean another delay in every run.
        headers["retry-after"] = str(round(error.retry_after))
    authored[f"{protocol}.error.json"] = pretty({"status": status, "headers": headers, "body": body})
    return ir.AiResponse(error=error)


def _without_secrets(spec: ProtocolSpec, stream: bytes, events: list[Event], secrets: Secrets) -> bytes:
    """The recorded bytes, unless something has to go or they are not in the usual framing, as a wire file must be."""
    usual = spec.framings[0]
    payloads = [secrets.from_body(event.payload) for event in events]
    text = stream.decode("utf-8", "replace")
    is_clean = payloads == [event.payload for event in events] and secrets.from_text(text) == text
    if is_clean and spec.framing_of(stream, usual.content_type) is usual:
        return stream
    cleaned = [_with_payload(event, payload, secrets) for event, payload in zip(events, payloads, strict=True)]
    return b"".join(usual.write(cleaned))


def _with_payload(event: Event, payload: Any, secrets: Secrets) -> Event:
    if payload is not None:
        return Event(event.number, event.name, dumps(payload), payload)
    text = secrets.from_text(event.data.decode("utf-8", "replace"))
    return Event(event.number, None, text.encode(), None, event.unterminated)


def _stand_in_request(response: ir.AiResponse) -> ir.AiRequest:
    """It offers the tools that the response calls."""
    request = ir.AiRequest(messages=[ir.Message("user", [ir.Text("Please go on.")])])
    request.generation.max_tokens = 4096
    calls = {block.name: block.kind for block in response.content if isinstance(block, ir.ToolUse)}
    for name, kind in calls.items():
        parameters = {"type": "object", "properties": {}} if kind == ir.ToolKind.FUNCTION else None
        request.tools.append(ir.ToolSpec(name, parameters=parameters, kind=kind))
    return request


def _can_express(protocol: Protocol, request: ir.AiRequest) -> bool:
    try:
        ir.encode_request(protocol, msgspec.structs.replace(request, model=request.model or "model"))
    except ir.Untranslatable:
        return False
    return True


def _first_words(request: ir.AiRequest) -> str:
    blocks = (block for message in request.messages if message.role == "user" for block in message.content)
    return next((block.text for block in blocks if isinstance(block, ir.Text)), "")


def _slug(text: str) -> str:
    words = "-".join(re.findall(r"[a-z0-9]+", text[: 4 * _NAME_LENGTH].lower()))
    return words if len(words) <= _NAME_LENGTH else words[: _NAME_LENGTH + 1].rpartition("-")[0]
