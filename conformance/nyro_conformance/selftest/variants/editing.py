"""A gateway that is made from edits to the four messages, each of which it reads whole."""

from collections.abc import AsyncIterator, Callable
from typing import Any

from nyro_conformance.reference.messages import Call, Gateway, HttpResponse, Send
from nyro_conformance.reference.translation import translate
from nyro_conformance.transcript import parsed, read_array, read_events
from nyro_ir.jsonio import JsonObject, dumps
from nyro_ir.protocol import ANTHROPIC, RESPONSES, Protocol

Edit = Callable[[JsonObject], None]
"""Changes a message in place.

A request is `{path, headers, body}`. A response is `{status, headers, body}`, or has `events` in place of `body` if
it is a stream. Data that is not JSON, such as `[DONE]`, is a string. An event is named for its type where the protocol
names events, or as its member `$event` says. `bytes` may be set to a list of `[old, new]` texts to replace at the end.
"""


def edited(
    *,
    client_request: Edit | None = None,
    request: Edit | None = None,
    upstream_response: Edit | None = None,
    response: Edit | None = None,
    inner: Gateway = translate,
) -> Gateway:
    """`request` and `response` edit what the gateway writes, and the other two what it reads."""

    async def gateway(call: Call, send: Send) -> HttpResponse:
        async def edited_send(outgoing: Call) -> HttpResponse:
            return await _edit_response(outgoing.protocol, await send(_edit_call(outgoing, request)), upstream_response)

        return await _edit_response(call.protocol, await inner(_edit_call(call, client_request), edited_send), response)

    return gateway


def _edit_call(call: Call, edit: Edit | None) -> Call:
    if edit is None:
        return call
    message = {"path": call.path, "headers": call.headers, "body": _value(call.body)}
    edit(message)
    return Call(call.protocol, message["path"], message["headers"], _replaced(_bytes(message["body"]), message))


async def _edit_response(protocol: Protocol, response: HttpResponse, edit: Edit | None) -> HttpResponse:
    if edit is None:
        return response
    data, dropped = bytearray(), False
    try:
        async for chunk in response.chunks():
            data += chunk
    except ConnectionError:
        dropped = True
    message: JsonObject = {"status": response.status, "headers": response.headers}
    as_array = response.status == 200 and data.startswith(b"[")
    if as_array or "event-stream" in response.headers.get("content-type", ""):
        message["events"] = [_value(event.data) for event in (read_array if as_array else read_events)(bytes(data))]
    else:
        message["body"] = _value(bytes(data))
    edit(message)
    if "body" in message:
        content = _bytes(message["body"])
    elif as_array:
        content = dumps(message["events"])
    else:
        content = b"".join(_event(protocol, event) for event in message["events"])
    content = _replaced(content, message)
    return HttpResponse(message["status"], message["headers"], _then_dropped(content) if dropped else content)


async def _then_dropped(content: bytes) -> AsyncIterator[bytes]:
    yield content
    raise ConnectionError


def _event(protocol: Protocol, payload: Any) -> bytes:
    name = None
    if type(payload) is dict:
        name = payload.get("$event", payload.get("type") if protocol in (ANTHROPIC, RESPONSES) else None)
        payload = {key: value for key, value in payload.items() if key != "$event"}
    return (f"event: {name}\n".encode() if name else b"") + b"data: " + _bytes(payload) + b"\n\n"


def _value(data: bytes) -> Any:
    value = parsed(data)
    return value if type(value) in (dict, list) else data.decode("utf-8", "surrogateescape")


def _bytes(value: Any) -> bytes:
    return value.encode("utf-8", "surrogateescape") if type(value) is str else dumps(value)


def _replaced(content: bytes, message: JsonObject) -> bytes:
    for old, new in message.get("bytes", ()):
        content = content.replace(old.encode(), new.encode())
    return content
