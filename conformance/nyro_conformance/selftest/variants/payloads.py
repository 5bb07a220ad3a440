"""A response's JSON, taken out of its framing and put back into it."""

from collections.abc import AsyncIterator, Callable
from dataclasses import replace
from typing import Any

from nyro_conformance.framing import parsed
from nyro_conformance.protocols.facts.variants import Events, ResponseEdit
from nyro_conformance.protocols.registry import spec_of
from nyro_conformance.reference.messages import Call, HttpResponse
from nyro_ir.codecs import codec
from nyro_ir.framing import Frame, Framing
from nyro_ir.framing.sse import SSE
from nyro_ir.jsonio import JsonObject, dumps
from nyro_ir.protocol import Protocol

NAME_KEY = "$event"
"""Holds the name of an event's frame, where the event itself does not imply it."""

Frames = AsyncIterator[Frame]


def asks_for_stream(call: Call) -> bool:
    return spec_of(call.protocol).endpoints.asks_for_stream(call.path, parsed(call.body))


def framing_of(call: Call, response: HttpResponse) -> Framing | None:
    """None if the response is no stream."""
    if response.status != 200 or not asks_for_stream(call):
        return None
    content_type = spec_of(call.protocol).endpoints.framing_asked(call.path).content_type
    if not response.headers.get("content-type", "").startswith(content_type):
        return None
    return next(framing for framing in codec(call.protocol).framings if framing.content_type == content_type)


def _implied_name(protocol: Protocol, event: JsonObject) -> str | None:
    key = spec_of(protocol).variants.event_name_key
    return None if key is None else event.get(key)


def event_of(protocol: Protocol, frame: Frame) -> Any:
    """Its JSON object, or its bytes if it has none."""
    event = parsed(frame.data)
    if type(event) is not dict:
        return frame.data
    if frame.name and frame.name != _implied_name(protocol, event):
        event[NAME_KEY] = frame.name
    return event


def frame_of(protocol: Protocol, event: Any) -> Frame:
    if type(event) is bytes:
        return Frame(None, event)
    name = event.get(NAME_KEY, _implied_name(protocol, event))
    return Frame(name, dumps({key: value for key, value in event.items() if key != NAME_KEY}))


def with_frames(response: HttpResponse, framing: Framing, edit: Callable[[Frames], Frames]) -> HttpResponse:
    """Each frame leaves as soon as `edit` gives it. One that was cut short stays so."""
    parser, writer = framing.parser(), framing.writer()

    async def frames() -> Frames:
        async for chunk in response.chunks():
            for frame in parser.feed(chunk):
                yield frame

    async def chunks() -> AsyncIterator[bytes]:
        async for frame in edit(frames()):
            yield writer.write(frame.data, frame.name)
        for frame in parser.close():
            before, data, _ = writer.write(frame.data, frame.name).rpartition(frame.data)
            yield before + data
        yield writer.close()

    return replace(response, body=chunks())


def with_body(response: HttpResponse, edit: Callable[[bytes], bytes]) -> HttpResponse:
    async def chunks() -> AsyncIterator[bytes]:
        yield edit(await response.read())

    return replace(response, body=chunks())


def with_edit(call: Call, response: HttpResponse, edit: ResponseEdit | None) -> HttpResponse:
    if edit is None:
        return response
    framing = framing_of(call, response)
    if framing is None:
        return response if edit.body is None else _with_json(response, edit.body)
    if edit.events is not None:
        response = _with_events(call.protocol, response, framing, edit.events)
    if edit.sse_bytes is not None and framing is SSE:
        # The reference gateway writes whole events.
        response = replace(response, body=(edit.sse_bytes(chunk) async for chunk in response.chunks()))
    return response


def _with_json(response: HttpResponse, edit: Callable[[JsonObject], None]) -> HttpResponse:
    def rewrite(content: bytes) -> bytes:
        body = parsed(content)
        if type(body) is not dict:
            return content
        before = dumps(body)
        edit(body)
        return content if dumps(body) == before else dumps(body)

    return with_body(response, rewrite)


def _with_events(
    protocol: Protocol, response: HttpResponse, framing: Framing, edit: Callable[[Events], Events]
) -> HttpResponse:
    """Where a protocol numbers its events, they are numbered afresh."""
    places = spec_of(protocol).variants.places
    counter_key = None if places is None else places.counter_key

    async def edit_frames(frames: Frames) -> Frames:
        number = 0
        async for event in edit(event_of(protocol, frame) async for frame in frames):
            if type(event) is dict and counter_key in event:
                event[counter_key] = number
                number += 1
            yield frame_of(protocol, event)

    return with_frames(response, framing, edit_frames)
