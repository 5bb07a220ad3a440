"""The points at which a harmless rewrite changes the traffic, each as a decorator that registers a variant.

A variant is named for its function. `cases` and `modes` only choose the checks that are worth its time: it is
meant to be harmless on all the others too. No stage holds a stream back, which would be a fault.
"""

from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from nyro_conformance.pointers import string
from nyro_conformance.reference.messages import Call, Gateway, HttpResponse, Send
from nyro_conformance.reference.translation import translate
from nyro_conformance.selftest.variants.benign.places import in_camel_case
from nyro_conformance.selftest.variants.variant import Scope, Variant
from nyro_conformance.transcript import parsed
from nyro_ir.framing import sse
from nyro_ir.jsonio import JsonObject, dumps, loads
from nyro_ir.protocol import ANTHROPIC, GEMINI, RESPONSES, Protocol

BENIGN: list[Variant] = []
ALL = tuple(Protocol)
DONE = b"[DONE]"

Events = AsyncIterator[Any]
"""The JSON object of each event, or its bytes if it has none."""
StreamEdit = Callable[[Protocol, Events], Events]
PayloadEdit = Callable[[Protocol, JsonObject], None]
"""Changes a JSON body, or one event, in place."""
F = TypeVar("F", bound=Callable[..., Any])


@dataclass
class Draft:
    """A request on its way to the upstream. Gemini's keys are in camel case, whatever the client wrote."""

    protocol: Protocol
    path: str
    headers: dict[str, str]
    body: JsonObject
    client: Protocol
    asked: JsonObject
    """The client's own body."""

    @property
    def is_native(self) -> bool:
        return self.client == self.protocol


def _stage(build: Callable[[Any], Gateway], *globs: Sequence[str]) -> Callable[[F], F]:
    cases, clients, upstreams, modes = globs
    routes = ",".join(f"{client}:{upstream}" for client in clients for upstream in upstreams)

    def register(function: F) -> F:
        BENIGN.append(
            Variant(function.__name__.replace("_", "-"), build(function), (Scope.parse(f"{cases} {routes} {modes}"),))
        )
        return function

    return register


def gateway(
    cases: str, *, clients: Sequence[Protocol] = ALL, to: Sequence[Protocol] = ALL, modes: str = "*"
) -> Callable[[Gateway], Gateway]:
    """Stands in for the reference gateway between these clients and these upstreams."""

    def build(own: Gateway) -> Gateway:
        return lambda call, send: (own if call.protocol in clients and upstream_of(call) in to else translate)(
            call, send
        )

    return _stage(build, cases, clients, to, modes)


def request(cases: str, *to: Protocol, modes: str = "json") -> Callable[[F], F]:
    """Edits a `Draft` for one of these upstreams, or for any."""

    def build(edit: Callable[[Draft], None]) -> Gateway:
        return lambda call, send: translate(call, drafting(call, send, edit, to or ALL))

    return _stage(build, cases, ALL, to or ALL, modes)


def answer(cases: str, *clients: Protocol, modes: str = "*") -> Callable[[F], F]:
    """Edits each body and event that one of these clients gets, or any."""
    return _stage(lambda edit: _answering(each_payload, edit, clients), cases, clients or ALL, ALL, modes)


def stream(cases: str, *clients: Protocol) -> Callable[[F], F]:
    """Passes the events that one of these clients gets, or any, through a generator."""
    return _stage(lambda edit: _answering(restreamed, edit, clients), cases, clients or ALL, ALL, "stream")


def _answering(
    apply: Callable[[Protocol, HttpResponse, Any], HttpResponse], edit: Any, clients: Sequence[Protocol]
) -> Gateway:
    async def edited(call: Call, send: Send) -> HttpResponse:
        told = await translate(call, send)
        return apply(call.protocol, told, edit) if call.protocol in (clients or ALL) else told

    return edited


def drafting(call: Call, send: Send, edit: Callable[[Draft], None], to: Sequence[Protocol] = ALL) -> Send:
    async def edited(outgoing: Call) -> HttpResponse:
        if outgoing.protocol not in to:
            return await send(outgoing)
        draft = Draft(
            outgoing.protocol, outgoing.path, outgoing.headers, body_of(outgoing), call.protocol, body_of(call)
        )
        before = dumps(draft.body)
        edit(draft)
        after = dumps(draft.body)
        return await send(Call(draft.protocol, draft.path, draft.headers, outgoing.body if after == before else after))

    return edited


def body_of(call: Call) -> JsonObject:
    body: JsonObject = in_camel_case(loads(call.body)) if call.protocol == GEMINI else loads(call.body)
    return body


def upstream_of(call: Call) -> Protocol:
    """The reference gateway's clients name an upstream protocol as their model."""
    model = call.path.rpartition("/")[2].partition(":")[0] if call.protocol == GEMINI else loads(call.body)["model"]
    return Protocol(model)


def is_sse(told: HttpResponse) -> bool:
    return "event-stream" in told.headers.get("content-type", "")


def each_payload(protocol: Protocol, told: HttpResponse, edit: PayloadEdit) -> HttpResponse:
    async def events(_: Protocol, source: Events) -> Events:
        async for event in source:
            if type(event) is dict:
                edit(protocol, event)
            yield event

    async def whole() -> AsyncIterator[bytes]:
        content = await told.read()
        if type(body := parsed(content)) is dict:
            before = dumps(body)
            edit(protocol, body)
            content = content if dumps(body) == before else dumps(body)
        yield content

    return restreamed(protocol, told, events) if is_sse(told) else replace(told, body=whole())


def restreamed(protocol: Protocol, told: HttpResponse, edit: StreamEdit) -> HttpResponse:
    """Events of Responses are numbered afresh. An event that was cut short stays so."""
    parser = sse.SseParser()

    async def events() -> Events:
        async for chunk in told.chunks():
            for event in parser.feed(chunk):
                yield payload if type(payload := parsed(event.data)) is dict else event.data

    async def chunks() -> AsyncIterator[bytes]:
        number = 0
        async for event in edit(protocol, events()):
            if type(event) is bytes:
                yield b"data: " + event + b"\n\n"
                continue
            if "sequence_number" in event:
                event["sequence_number"], number = number, number + 1
            yield sse.frame(event, string(event, "type") if protocol in (ANTHROPIC, RESPONSES) else None)
        yield b"".join(b"data: " + event.data for event in parser.close())

    return replace(told, body=chunks()) if is_sse(told) else told
