"""A gateway that is made from edits to the four messages, each of which it reads whole."""

from collections.abc import AsyncIterator, Callable
from typing import Any

from nyro_conformance.framing import parsed
from nyro_conformance.reference.messages import Call, Gateway, HttpResponse, Send
from nyro_conformance.reference.translation import translate
from nyro_conformance.selftest.variants.payloads import event_of, frame_of, framing_of
from nyro_ir.framing import Framing
from nyro_ir.jsonio import JsonObject, dumps
from nyro_ir.protocol import Protocol

Edit = Callable[[JsonObject], None]
"""Changes a message in place.

A request is `{path, headers, body}`. A response is `{status, headers, body}`, or has `events` in place of `body` if
it is a stream. Data that is not JSON, such as `[DONE]`, is a string. An event's frame is named as the protocol names
it, or as its member `$event` says. `bytes` may be set to a list of `[old, new]` texts to replace at the end.
"""


def edited(
    *,
    client_request: Edit | None = None,
    request: Edit | None = None,
    upstream_response: Edit | None = None,
    response: Edit | None = None,
) -> Gateway:
    """`request` and `response` edit what the gateway writes, and the other two what it reads."""

    async def gateway(call: Call, send: Send) -> HttpResponse:
        async def edited_send(outgoing: Call) -> HttpResponse:
            outgoing = _edit_call(outgoing, request)
            return await _edit_response(outgoing, await send(outgoing), upstream_response)

        call = _edit_call(call, client_request)
        return await _edit_response(call, await translate(call, edited_send), response)

    return gateway


def _edit_call(call: Call, edit: Edit | None) -> Call:
    if edit is None:
        return call
    message = {"path": call.path, "headers": call.headers, "body": _value(call.body)}
    edit(message)
    return Call(call.protocol, message["path"], message["headers"], _replaced(_bytes(message["body"]), message))


async def _edit_response(call: Call, response: HttpResponse, edit: Edit | None) -> HttpResponse:
    if edit is None:
        return response
    data, is_dropped = b"", False
    try:
        async for chunk in response.chunks():
            data += chunk
    except ConnectionError:
        is_dropped = True
    message: JsonObject = {"status": response.status, "headers": response.headers}
    framing = framing_of(call, response)
    if framing is None:
        message["body"] = _value(data)
    else:
        message["events"] = _read_events(call.protocol, framing, data)
    edit(message)
    if framing is None or "body" in message:
        content = _bytes(message["body"])
    else:
        content = _write_events(call.protocol, framing, message["events"])
    content = _replaced(content, message)
    return HttpResponse(message["status"], message["headers"], _then_dropped(content) if is_dropped else content)


async def _then_dropped(content: bytes) -> AsyncIterator[bytes]:
    yield content
    raise ConnectionError


def _read_events(protocol: Protocol, framing: Framing, data: bytes) -> list[Any]:
    parser = framing.parser()
    events = [event_of(protocol, frame) for frame in (*parser.feed(data), *parser.close())]
    return [event if type(event) is dict else _value(event) for event in events]


def _write_events(protocol: Protocol, framing: Framing, events: list[Any]) -> bytes:
    writer = framing.writer()
    frames = [frame_of(protocol, event if type(event) is dict else _bytes(event)) for event in events]
    return b"".join(writer.write(frame.data, frame.name) for frame in frames) + writer.close()


def _value(data: bytes) -> Any:
    value = parsed(data)
    return value if type(value) in (dict, list) else data.decode("utf-8", "surrogateescape")


def _bytes(value: Any) -> bytes:
    return value.encode("utf-8", "surrogateescape") if type(value) is str else dumps(value)


def _replaced(content: bytes, message: JsonObject) -> bytes:
    for old, new in message.get("bytes", ()):
        content = content.replace(old.encode(), new.encode())
    return content
