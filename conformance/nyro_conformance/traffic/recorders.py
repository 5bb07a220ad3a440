"""An exchange as each recorder lays it out: a JSON Lines record, a HAR entry, a VCR interaction."""

from collections.abc import Callable
from typing import Any
from urllib.parse import parse_qsl

from nyro_conformance.exchange import Reply, Request
from nyro_conformance.pointers import dig, integer, objects, string
from nyro_conformance.protocols.registry import protocol_at, specs
from nyro_conformance.protocols.side_calls import asks_for_models, count_at
from nyro_conformance.traffic.bodies import body_bytes, from_base64
from nyro_conformance.traffic.entries import Damage, Entry
from nyro_ir.exceptions import NyroError
from nyro_ir.protocol import protocol_named

Headers = dict[str, str]
_BodyReader = Callable[[Any, Headers], bytes | None]
"""It gives None where the recorder kept no body."""


def is_record(value: Any) -> bool:
    # An event may have a `response` too, and then it has a type.
    return type(value) is dict and ("request" in value or ("response" in value and not string(value, "type")))


def from_record(record: Any) -> Entry:
    if dig(record, "request") is None and dig(record, "response") is None:
        raise Damage("the record has neither a request nor a response")
    if _is_side_call_without_body(dig(record, "request")):
        return Entry(others_expected=True)
    entry = _entry(record, _stored_body, _stored_body)
    if record.get("protocol") is not None:
        try:
            entry.protocol = protocol_named(str(record["protocol"]).lower())
        except NyroError as error:
            raise Damage(str(error)) from None
    return entry


def _is_side_call_without_body(request: Any) -> bool:
    """A list of models or an upgrade. A record need not give its method."""
    if type(request) is not dict or request.get("body") or request.get("body_base64"):
        return False
    asked = Request(_path(request), _headers(request), b"", "GET")
    if protocol_at(asked.path) or count_at(asked.path):
        return "upgrade" in asked.headers
    return asks_for_models(asked)


def from_interaction(interaction: Any) -> Entry:
    return _logged(interaction, _cassette_body, _cassette_body)


def from_har_entry(entry: Any) -> Entry:
    return _logged(entry, _har_request_body, _har_response_body)


def all_headers(exchange: Any) -> tuple[tuple[str, str], ...]:
    """With the URL's parameters, and whatever else is wrong with the exchange."""
    request, response = dig(exchange, "request"), dig(exchange, "response")
    parameters = parse_qsl(_path(request).partition("?")[2])
    return (*_headers(request).items(), *_headers(response).items(), *parameters)


def _logged(exchange: Any, request_body: _BodyReader, response_body: _BodyReader) -> Entry:
    request = dig(exchange, "request")
    if not _path(request):
        raise Damage("the entry has no request with a URL")
    method = string(request, "method").upper()
    if method and all(method != spec.endpoints.method for spec in specs()):
        return Entry(others_expected=True)
    entry = _entry(exchange, request_body, response_body)
    entry.others_expected = True
    return entry


def _entry(exchange: Any, request_body: _BodyReader, response_body: _BodyReader) -> Entry:
    entry, request, response = Entry(), exchange.get("request"), exchange.get("response")
    for name, message in (("request", request), ("response", response)):
        if message is not None and type(message) is not dict:
            raise Damage(f"the {name} is not an object")
    entry.domain = _domain(exchange)
    if request is not None:
        headers = _headers(request)
        body = request_body(request, headers)
        entry.request = Request(_path(request), headers, body or b"")
        if not body:
            entry.gaps.append("the request's body was not recorded")
    # A browser logs the status 0 for a request that got no answer.
    if response is None or (status := _status(response)) <= 0:
        entry.gaps.append("no response was recorded")
    elif (body := response_body(response, headers := _headers(response))) is None:
        entry.gaps.append("the response's body was not recorded")
    else:
        entry.reply = Reply(status, headers, body)
    return entry


def _url(request: Any) -> str:
    return string(request, "path") or string(request, "uri") or string(request, "url")


def _domain(exchange: Any) -> str:
    request = exchange.get("request")
    url = _url(request)
    in_url = "" if url.startswith("/") else url.partition("://")[2].partition("/")[0]
    authority = in_url or string(exchange, "host") or _headers(request).get("host", "")
    return authority.rpartition("@")[2].partition(":")[0]


def _path(request: Any) -> str:
    url = _url(request)
    _, is_absolute, rest = url.partition("://")
    return "/" + rest.partition("/")[2] if is_absolute and not url.startswith("/") else url


def _status(response: Any) -> int:
    for path in (("status",), ("status", "code"), ("status_code",), ("code",)):
        if (status := integer(response, *path)) is not None:
            return status
    raise Damage("the response has no numeric status")


def _headers(message: Any) -> Headers:
    stored = dig(message, "headers")
    if type(stored) is dict:
        pairs = list(stored.items())
    else:
        pairs = [(each.get("name"), each.get("value")) for each in objects(stored)]
    headers: dict[str, list[str]] = {}
    for name, values in pairs:
        for value in values if type(values) is list else [values]:
            text = value.decode("latin-1") if type(value) is bytes else str(value)
            headers.setdefault(str(name).lower(), []).append(text)
    return {name: ", ".join(values) for name, values in headers.items()}


def _stored_body(message: Any, headers: Headers) -> bytes | None:
    if message.get("body") is None and message.get("body_base64") is not None:
        return body_bytes(from_base64(message["body_base64"]), headers)
    if message.get("body") is None:
        raise Damage("a message has no `body`")
    return body_bytes(message["body"], headers)


def _cassette_body(message: Any, headers: Headers) -> bytes | None:
    body = message.get("body")
    if dig(body, "base64_string") is not None:
        return body_bytes(from_base64(body["base64_string"]), headers)
    if type(body) is dict and "string" in body:
        body = body["string"]
    # pydantic-ai stores JSON parsed, and vcrpy once kept httpx's answers under `content`.
    for stored in (message.get("parsed_body"), body, message.get("content")):
        if stored is not None:
            return body_bytes(stored, headers)
    return None


def _har_text(holder: Any, headers: Headers) -> bytes | None:
    if not (text := string(holder, "text")):
        return None
    return body_bytes(from_base64(text) if string(holder, "encoding").lower() == "base64" else text, headers)


def _har_request_body(request: Any, headers: Headers) -> bytes | None:
    return _har_text(request.get("postData"), headers)


def _har_response_body(response: Any, headers: Headers) -> bytes | None:
    return _har_text(response.get("content"), headers)
