"""Plays the gateway around a converter: it carries each message, and the converter translates it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import NamedTuple

from nyro_conformance.corpus.case import Case, Check
from nyro_conformance.exchange import REFUSAL_HEADER, CallKind, Failure, Reply, Request
from nyro_conformance.framing import parsed
from nyro_conformance.harness.client.requests import addressed
from nyro_conformance.harness.driver import Driver
from nyro_conformance.harness.gateway.secrets import Secrets
from nyro_conformance.harness.gateway.target import Target, Upstream
from nyro_conformance.harness.upstream.pending import PendingCheck
from nyro_conformance.harness.upstream.playback import Playback
from nyro_conformance.harness.upstream.server import ScriptedUpstream, play_pending
from nyro_conformance.harness.upstream.splits import cut
from nyro_conformance.plain_text import clip
from nyro_conformance.protocols.registry import spec_of
from nyro_conformance.routes import Mode, Route, protocols_named
from nyro_ir import AiError, AiErrorKind, Protocol, encode_error
from nyro_ir.models import find_model

_JSON = {"content-type": "application/json"}
_QUOTED = 1000


class Converted(NamedTuple):
    """What a converter leaves out is filled in as a gateway around it would."""

    body: bytes
    path: str | None = None
    status: int | None = None
    headers: Mapping[str, str] | None = None


class Refused(Exception):
    """The converter turned a message down. `sent` is the part of a stream that it had given by then."""

    def __init__(self, why: str, sent: bytes = b"") -> None:
        super().__init__(why)
        self.sent = sent


class Unsupported(Exception):
    """The converter does not claim this kind of message, or this route."""


class Broken(Exception):
    """The converter died, hung, or gave no proper reply."""


class Converter(ABC):
    """Its methods may raise `Refused`, `Unsupported` or `Broken`. `asked` is the client's request."""

    @abstractmethod
    async def request(self, route: Route, asked: Request) -> Converted: ...

    @abstractmethod
    async def response(self, route: Route, reply: Reply, asked: Request) -> Converted:
        """Of any status."""

    @abstractmethod
    async def stream(self, route: Route, chunks: list[bytes], asked: Request) -> bytes: ...

    def lacks(self, check: Check) -> str | None:
        return None


def converter_target(name: str, routes: list[str]) -> Target:
    upstreams: dict[str, Upstream] = {one: Upstream(_model_for(one)) for one in protocols_named(routes)}
    return Target(name, "", upstreams, routes=routes)


def _model_for(upstream: Protocol) -> str:
    """Every setting is owed, so the name must not start like that of a model for which a converter should drop some."""
    endpoints = spec_of(upstream).endpoints
    if find_model(upstream, endpoints.default_model).refuses.keys() & {"temperature", "temperature-with-top_p"}:
        return f"{endpoints.default_model.partition('-')[0]}-unlisted"
    return endpoints.unlisted_model


class ConverterDriver(Driver):
    def __init__(self, target: Target, converter: Converter, secrets: Secrets) -> None:
        super().__init__(target, ScriptedUpstream(), secrets)
        self._converter = converter

    def lacks(self, check: Check) -> str | None:
        needs_server = "the case needs a server" if _needs_server(check.golden.case) else None
        return self._converter.lacks(check) or needs_server or super().lacks(check)

    async def send(self, check: Check, pending: PendingCheck, request: Request) -> Reply:
        try:
            return await self._convert(check, pending, request)
        except Unsupported as error:
            return Reply(body=str(error).encode(), failure=Failure.UNSUPPORTED)
        except Broken as error:
            return Reply(body=str(error).encode("utf-8", "backslashreplace"), failure=Failure.CONVERTER_BROKEN)

    async def _convert(self, check: Check, pending: PendingCheck, request: Request) -> Reply:
        route = check.route
        try:
            converted = await self._converter.request(route, request)
        except Refused as refusal:
            return _refusal(route.client, AiErrorKind.INVALID_REQUEST, refusal)
        model = self.target.upstreams[route.table].model
        playback = play_pending(pending, route.upstream, _upstream_request(check, model, converted, request))
        if playback.streamed:
            return await self._convert_stream(route, cut(playback.chunks, pending.golden.case.script.split), request)
        return await self._convert_body(route, playback, request)

    async def _convert_body(self, route: Route, playback: Playback, asked: Request) -> Reply:
        reply = Reply(playback.status, playback.headers, b"".join(playback.chunks))
        try:
            converted = await self._converter.response(route, reply, asked)
        except Refused as refusal:
            return _refusal(route.client, AiErrorKind.SERVER_ERROR, refusal)
        headers = playback.headers | _JSON if converted.headers is None else {**_JSON, **converted.headers}
        return Reply(converted.status or playback.status, headers, converted.body)

    async def _convert_stream(self, route: Route, chunks: list[bytes], asked: Request) -> Reply:
        headers = {"content-type": spec_of(route.client).framings[0].content_type}
        try:
            return Reply(200, headers, await self._converter.stream(route, chunks, asked))
        except Refused as refusal:
            # A server would drop the connection, which is a way to tell of a broken stream.
            return Reply(200, headers | {REFUSAL_HEADER: clip(str(refusal), _QUOTED)}, refusal.sent, Failure.ABORTED)


def _needs_server(case: Case) -> bool:
    script = case.script
    if case.call != CallKind.GENERATION or script.abort or script.hold_for or script.gzip or script.headers:
        return True
    if script.request_padding or script.other_mode:
        return True
    if case.sequel is not None and case.sequel.replay == "id":
        return True
    return any(_asks_for_another_framing(client, case) for client in case.clients)


def _asks_for_another_framing(client: Protocol, case: Case) -> bool:
    """A converter's stream has no content type, so it is taken to be in the protocol's usual framing."""
    spec = spec_of(client)
    request = addressed(client, {}, spec.endpoints.unlisted_model, Mode.STREAM, case.request.vendor.ingress)
    return spec.endpoints.framing_asked(request.path) is not spec.framings[0]


def _upstream_request(check: Check, model: str, converted: Converted, asked: Request) -> Request:
    """What a gateway would send. Without a path, the model's name and the choice to stream are ours to set."""
    spec, body = spec_of(check.route.upstream), parsed(converted.body)
    is_readdressed = converted.path is None and type(body) is dict
    # Some libraries write these two into the body even where the protocol has them in the path.
    members = {key: value for key, value in body.items() if key not in ("model", "stream")} if is_readdressed else {}
    if spec.client.usage_switch and not check.route.is_native:
        spec.client.usage_switch.turn_on(members)
    headers = asked.headers if converted.headers is None else {}
    request = addressed(spec.protocol, members, model, check.mode, headers)
    return Request(
        converted.path or request.path,
        {**request.headers, **(converted.headers or {})},
        request.body if is_readdressed else converted.body,
    )


def _refusal(client: Protocol, kind: AiErrorKind, refusal: Refused) -> Reply:
    wire = encode_error(client, AiError(kind, str(refusal)))
    return Reply(wire.status, dict(wire.headers), wire.content)
