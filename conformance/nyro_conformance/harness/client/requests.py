"""The request that a check sends: the case's wire file, edited with no codec."""

import re
from collections.abc import Mapping

from nyro_conformance.corpus.case import MEDIA_URL, Check, Sender
from nyro_conformance.exchange import CallKind, Request
from nyro_conformance.harness.client.identifiers import Identifiers
from nyro_conformance.harness.client.side_calls import without_prompt
from nyro_conformance.harness.gateway.target import Auth
from nyro_conformance.pointers import string
from nyro_conformance.protocols.facts.client import ClientHabits
from nyro_conformance.protocols.facts.endpoints import Addressing
from nyro_conformance.protocols.registry import spec_of
from nyro_conformance.protocols.side_calls import count_of
from nyro_conformance.routes import Mode
from nyro_ir.jsonio import JsonObject, loads
from nyro_ir.protocol import Protocol


def ask(
    check: Check, model: str, nonce: str, media_url: str, identifiers: Identifiers | None = None
) -> tuple[Request, bool]:
    """The request, and whether it had a user text to hold the nonce."""
    client, case = check.route.client, check.golden.case
    if not case.has_prompt:
        return without_prompt(spec_of(client), case.call, model), False
    habits = spec_of(client).client
    name = f"{client}.request.json"
    body = loads(check.golden.files[name].replace(MEDIA_URL.encode(), media_url.encode()))
    has_nonce = _insert_nonce(habits, body, nonce)
    if identifiers is not None:
        identifiers.in_request(habits, body)
    is_for_this_client = name in check.golden.authored or case.request.vendor.protocol == client
    if habits.usage_switch and not is_for_this_client:
        # A case for any client expects its token counts.
        habits.usage_switch.turn_on(body)
    request = addressed(client, body, model, check.mode, case.request.vendor.ingress, case.sender)
    if case.call == CallKind.COUNT:
        request = count_of(client, request)
    if case.script.gzip == "request":
        request.headers["content-encoding"] = "gzip"
    return request, has_nonce


def addressed(
    protocol: Protocol,
    body: JsonObject,
    model: str,
    mode: Mode,
    ingress: Mapping[str, str],
    sender: Sender | None = None,
) -> Request:
    """A body as the `sender` would send it, or else the protocol's official SDK."""
    spec = spec_of(protocol)
    request = spec.endpoints.address(body, Addressing(model, mode == Mode.STREAM, ingress))
    headers = sender.headers if sender and sender.headers else spec.client.headers
    request.headers = {"content-type": "application/json", **headers, **request.headers}
    if sender and sender.query:
        request.path += f"{'&' if '?' in request.path else '?'}{sender.query}"
    return request


def credentials(client: Protocol, auth: Auth | None, key: str) -> tuple[dict[str, str], dict[str, str]]:
    """Headers and query parameters. By default the key goes where the vendor documents it."""
    match auth or spec_of(client).endpoints.key_place:
        case "none":
            return {}, {}
        case "query":
            return {}, {"key": key}
        case "bearer":
            return {"authorization": f"Bearer {key}"}, {}
        case header:
            return {header: key}, {}


def _insert_nonce(habits: ClientHabits, body: JsonObject, nonce: str) -> bool:
    for holder, key in habits.user_texts(body):
        text = string(holder, key)
        # After the leading whitespace, so that a gateway that trims it is still found out.
        if first := re.search(r"\S", text):
            holder[key] = text[: first.start()] + nonce + text[first.start() :]
            return True
    return False
