"""The request that a check sends: the case's wire file, edited with no codec."""

import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import quote

from nyro_conformance.corpus.case import MEDIA_URL, Check
from nyro_conformance.exchange import Request
from nyro_conformance.harness.client.identifiers import Identifiers
from nyro_conformance.harness.client.sdk_headers import SDK_HEADERS
from nyro_conformance.harness.gateway.target import Auth
from nyro_conformance.pointers import objects
from nyro_conformance.routes import Mode
from nyro_ir.jsonio import JsonObject, dumps, loads
from nyro_ir.protocol import ANTHROPIC, CHAT, GEMINI, RESPONSES, Protocol

_PATHS = {CHAT: "/v1/chat/completions", RESPONSES: "/v1/responses", ANTHROPIC: "/v1/messages"}
TURNS = {CHAT: "messages", RESPONSES: "input", ANTHROPIC: "messages", GEMINI: "contents"}
_BETA = "anthropic-beta"


def ask(
    check: Check, model: str, nonce: str, media_url: str, identifiers: Identifiers | None = None
) -> tuple[Request, bool]:
    """The request, and whether it had a user text to hold the nonce."""
    client, case = check.route.client, check.golden.case
    name = f"{client}.request.json"
    body = loads(check.golden.files[name].replace(MEDIA_URL.encode(), media_url.encode()))
    marked = _mark(client, body, nonce)
    if identifiers is not None:
        identifiers.in_request(body)
    if client == CHAT and name not in check.golden.authored and case.request.vendor.protocol != CHAT:
        # A case for any client expects its token counts, and only a Chat stream has to ask for them.
        ask_for_usage(body)
    request = addressed(client, body, model, check.mode, case.request.vendor.ingress)
    if case.script.gzip == "request":
        request.headers["content-encoding"] = "gzip"
    return request, marked


def ask_for_usage(body: JsonObject) -> None:
    """In a Chat request. It counts only if the request is then addressed as a stream."""
    body["stream_options"] = {"include_usage": True} | (body.get("stream_options") or {})


def addressed(protocol: Protocol, body: JsonObject, model: str, mode: Mode, ingress: Mapping[str, str]) -> Request:
    """A body with the path, headers and members that name its model and its mode."""
    headers = dict(SDK_HEADERS[protocol])
    if protocol == GEMINI:
        form = "" if ingress.get("alt") == "json" else "?alt=sse"
        method = f"streamGenerateContent{form}" if mode == Mode.STREAM else "generateContent"
        return Request(f"/v1beta/models/{quote(model)}:{method}", headers, dumps(body))
    body["model"] = model
    body.pop("stream", None)
    options = body.pop("stream_options", None)
    if mode == Mode.STREAM:
        body["stream"] = True
        body |= {"stream_options": options} if options else {}
    if protocol == ANTHROPIC and _BETA in ingress:
        headers[_BETA] = ingress[_BETA]
    return Request(_PATHS[protocol], headers, dumps(body))


def credentials(client: Protocol, auth: Auth | None, key: str) -> tuple[dict[str, str], dict[str, str]]:
    """Headers and query parameters. By default the key goes where the vendor documents it."""
    place = auth or {ANTHROPIC: "x-api-key", GEMINI: "x-goog-api-key"}.get(client, "bearer")
    if place in ("query", "none"):
        return {}, {"key": key} if place == "query" else {}
    return {"authorization": f"Bearer {key}"} if place == "bearer" else {place: key}, {}


def _mark(client: Protocol, body: JsonObject, nonce: str) -> bool:
    for holder, key in _user_texts(client, body):
        # After the leading whitespace, so that a gateway that trims it is still found out.
        if type(holder.get(key)) is str and (start := re.search(r"\S", holder[key])):
            holder[key] = holder[key][: start.start()] + nonce + holder[key][start.start() :]
            return True
    return False


def _user_texts(client: Protocol, body: JsonObject) -> Iterator[tuple[Any, str]]:
    yield body, TURNS[client]
    for turn in objects(body, TURNS[client]):
        if turn.get("role", "user" if client == GEMINI else None) == "user":
            yield turn, "content"
            yield from ((part, "text") for part in objects(turn, "parts" if client == GEMINI else "content"))
