"""Calling a host in the vendor's place: its remedies, its envelope, its path and its frames."""

from collections.abc import AsyncIterator
from copy import deepcopy
from urllib.parse import quote

from nyro_conformance.framing import CHUNK_FRAMES, SSE, Flaw
from nyro_conformance.hosts.facts import Host, Refusal
from nyro_conformance.hosts.places import Place, remove
from nyro_conformance.hosts.requests import refused_places, short_id
from nyro_conformance.hosts.table import MODEL
from nyro_conformance.reference.messages import HttpResponse
from nyro_ir import Untranslatable, WireRequest
from nyro_ir.jsonio import JsonObject, loads
from nyro_ir.request import INSTRUCTION_ROLES

_API_VERSION = "2025-04-01-preview"


def for_host(host: Host, wire: WireRequest, model: str, *, stream: bool) -> WireRequest:
    """Raises `Untranslatable` for a request that the host cannot be given."""
    body, headers = loads(wire.content), dict(wire.headers)
    if host.envelope:
        body = _in_envelope(host, body, headers)
    for refusal in host.refuses:
        if places := list(refused_places(refusal, body)):
            _mend(host, refusal, places)
    return WireRequest(_path(host, wire.path, model, stream), headers, body, lambda: wire.losses, wire.renames)


def _mend(host: Host, refusal: Refusal, places: list[Place]) -> None:
    if refusal.remedy == "decline":
        raise Untranslatable(f"{host.title} cannot take this request. {refusal.why}")
    if refusal.remedy == "drop":
        remove(places)
        return
    if refusal.remedy == "hoist":
        _hoist(places, refusal.to)
        return
    for value, _, holder, key in reversed(places):
        match refusal.remedy:
            case "rename":
                holder[refusal.to] = holder.pop(key)
            case "set":
                holder[key] = refusal.to
            case "add":
                value[refusal.needs.partition("/")[0]] = deepcopy(refusal.to)
            case "insert":
                holder.insert(key, deepcopy(refusal.to))
            case "shorten":
                holder[key] = short_id(str(value))


def _hoist(places: list[Place], role: str) -> None:
    """Joins the messages at these places to the instruction that opens the conversation."""
    messages = places[0].holder
    gathered = [place.value for place in places]
    remove(places)
    if messages[0]["role"] in INSTRUCTION_ROLES:
        gathered.insert(0, messages.pop(0))
    contents = (message["content"] for message in gathered)
    lists = (content if type(content) is list else [{"type": "text", "text": content}] for content in contents)
    messages.insert(0, {"role": role, "content": [part for parts in lists for part in parts]})


def _in_envelope(host: Host, body: JsonObject, headers: dict[str, str]) -> JsonObject:
    assert host.envelope is not None
    for member, header in host.envelope.headers.items():
        if value := headers.pop(header, None):
            body[member] = [flag.strip() for flag in value.split(",")]
    return {key: value for key, value in body.items() if key not in host.envelope.without} | host.envelope.members


def _path(host: Host, vendors_path: str, model: str, stream: bool) -> str:
    if host.endpoints is None:
        return vendors_path
    templates = (stream and host.endpoints.stream_paths) or host.endpoints.paths
    ending, _, parameter = templates[0].partition("?")
    query = f"{parameter}={_API_VERSION}" if parameter else vendors_path.partition("?")[2]
    return ending.replace(MODEL, quote(model, safe="")) + (f"?{query}" if query else "")


def from_host(host: Host, response: HttpResponse) -> HttpResponse:
    if host.chunk_frames and CHUNK_FRAMES.is_named_by(response.headers.get("content-type", "")):
        return HttpResponse(response.status, {"content-type": SSE.content_type}, _as_sse(response))
    return response


async def _as_sse(response: HttpResponse) -> AsyncIterator[bytes]:
    unread = b""
    async for chunk in response.chunks():
        events, unread = CHUNK_FRAMES.read(unread + chunk), b""
        for event in events:
            if event.flaw is Flaw.CUT:
                unread = event.written
            elif event.flaw is not None:
                return
            else:
                yield b"".join(SSE.write([event]))
