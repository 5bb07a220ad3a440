"""The request that a check sends: the case's wire file, edited with no codec."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from nyro_conformance.corpus.case import MEDIA_URL, Check
from nyro_conformance.exchange import Request
from nyro_conformance.harness.client.identifiers import Identifiers
from nyro_conformance.harness.client.sdk_headers import SDK_HEADERS
from nyro_conformance.harness.gateway.target import Auth
from nyro_conformance.pointers import objects
from nyro_conformance.protocols.facts.endpoints import Addressing
from nyro_conformance.protocols.registry import spec_of
from nyro_conformance.routes import Mode
from nyro_ir.jsonio import JsonObject, loads
from nyro_ir.protocol import CHAT, GEMINI, Protocol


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
    request = spec_of(protocol).endpoints.address(body, Addressing(model, mode == Mode.STREAM, ingress))
    request.headers = SDK_HEADERS[protocol] | request.headers
    return request


def credentials(client: Protocol, auth: Auth | None, key: str) -> tuple[dict[str, str], dict[str, str]]:
    """Headers and query parameters. By default the key goes where the vendor documents it."""
    place = auth or spec_of(client).endpoints.key_place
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
    yield body, spec_of(client).endpoints.turns_key
    for turn in objects(body, spec_of(client).endpoints.turns_key):
        if turn.get("role", "user" if client == GEMINI else None) == "user":
            yield turn, "content"
            yield from ((part, "text") for part in objects(turn, "parts" if client == GEMINI else "content"))
