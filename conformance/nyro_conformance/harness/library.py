"""Plain conversion functions in the place of a gateway, so that a library is judged with no server."""

import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

from nyro_conformance.corpus.case import Case, Check
from nyro_conformance.exceptions import SetupError
from nyro_conformance.exchange import CallKind, Failure, Reply, Request
from nyro_conformance.harness.client.requests import addressed
from nyro_conformance.harness.driver import Driver
from nyro_conformance.harness.gateway.target import Target, Upstream
from nyro_conformance.harness.upstream.pending import PendingCheck
from nyro_conformance.harness.upstream.playback import Playback
from nyro_conformance.harness.upstream.server import ScriptedUpstream, play_pending
from nyro_conformance.harness.upstream.splits import cut
from nyro_conformance.protocols.registry import spec_of
from nyro_conformance.routes import Mode, Route, protocols_named
from nyro_ir import AiError, AiErrorKind, Protocol, encode_error
from nyro_ir.jsonio import dumps, loads


@dataclass(frozen=True)
class Library:
    """Each function takes the source protocol, the target protocol and a message, and may raise to refuse it.

    Bodies are parsed JSON, and a stream is the bytes of its server-sent events. The model's name and the choice to
    stream are set by the harness.
    """

    name: str
    request: Callable[[str, str, Any], Any]
    response: Callable[[str, str, Any], Any]
    stream: Callable[[str, str, Iterable[bytes]], Iterable[bytes]] | None = None
    error: Callable[[str, str, int, Any], tuple[int, Any]] | None = None
    """From a status and a body to a status and a body."""
    routes: list[str] = field(default_factory=list)

    def protocols(self) -> list[Protocol]:
        return protocols_named(self.routes)


def load_library(reference: str) -> Library:
    """`reference` is MODULE:NAME, and the module may be in the current folder."""
    module, _, name = reference.partition(":")
    sys.path.append("")
    try:
        library = getattr(import_module(module), name)
    except Exception as error:
        raise SetupError(f"{reference}: cannot be loaded as MODULE:NAME: {error!r}") from None
    if not isinstance(library, Library):
        raise SetupError(f"{reference}: not a nyro_conformance.harness.library.Library")
    return library


class LibraryDriver(Driver):
    def __init__(self, library: Library) -> None:
        upstreams = {one: Upstream(spec_of(one).endpoints.unlisted_model) for one in library.protocols()}
        target = Target(library.name, "", upstreams, routes=library.routes)
        super().__init__(target, ScriptedUpstream())
        self._library = library

    def lacks(self, check: Check) -> str | None:
        case = check.golden.case
        if check.mode == Mode.STREAM and self._library.stream is None:
            return "the library has no function for streams"
        if f"{check.route.upstream}.error.json" in check.golden.files and self._library.error is None:
            return "the library has no function for errors"
        if _needs_server(case):
            return "the case needs a server"
        return super().lacks(check)

    async def send(self, check: Check, pending: PendingCheck, request: Request) -> Reply:
        client, upstream = check.route
        try:
            body = loads(dumps(self._library.request(client.value, upstream.value, loads(request.body))))
            wire = _upstream_request(check, body, request)
        except Exception as error:
            return _refusal(client, AiErrorKind.INVALID_REQUEST, error)
        playback = play_pending(pending, upstream, wire)
        if playback.streamed:
            return self._convert_stream(check.route, cut(playback.chunks, pending.golden.case.script.split))
        try:
            return self._convert_body(check.route, playback)
        except Exception as error:
            return _refusal(client, AiErrorKind.SERVER_ERROR, error)

    def _convert_body(self, route: Route, playback: Playback) -> Reply:
        status, content = playback.status, b"".join(playback.chunks)
        if status == 200 or self._library.error is None:
            body = self._library.response(route.upstream.value, route.client.value, loads(content))
        else:
            is_json = "json" in playback.headers.get("content-type", "json")
            error_body = loads(content) if is_json else content.decode()
            status, body = self._library.error(route.upstream.value, route.client.value, status, error_body)
        return Reply(status, playback.headers | {"content-type": "application/json"}, dumps(body))

    def _convert_stream(self, route: Route, chunks: list[bytes]) -> Reply:
        assert self._library.stream is not None
        body, failure = bytearray(), None
        try:
            for chunk in self._library.stream(route.upstream.value, route.client.value, iter(chunks)):
                body += chunk
        except Exception:
            # A server would drop the connection, which is a way to tell of a broken stream.
            failure = Failure.ABORTED
        return Reply(200, {"content-type": spec_of(route.client).framings[0].content_type}, bytes(body), failure)


def _needs_server(case: Case) -> bool:
    script = case.script
    if case.call != CallKind.GENERATION or script.abort or script.hold_for or script.gzip or script.headers:
        return True
    if case.sequel is not None and case.sequel.replay == "id":
        return True
    return any(_asks_for_another_framing(client, case) for client in case.clients)


def _asks_for_another_framing(client: Protocol, case: Case) -> bool:
    """A library sees only the body, and the framing is asked for outside it."""
    spec = spec_of(client)
    request = addressed(client, {}, spec.endpoints.unlisted_model, Mode.STREAM, case.request.vendor.ingress)
    return spec.endpoints.framing_asked(request.path) is not spec.framings[0]


def _upstream_request(check: Check, converted: Any, client_request: Request) -> Request:
    """What a gateway would send, given the body that the library made."""
    spec = spec_of(check.route.upstream)
    # Some libraries write these two into the body even where the protocol has them in the path.
    body = {key: value for key, value in converted.items() if key not in ("model", "stream")}
    if spec.client.usage_switch:
        spec.client.usage_switch.turn_on(body)
    return addressed(spec.protocol, body, spec.endpoints.unlisted_model, check.mode, client_request.headers)


def _refusal(client: Protocol, kind: AiErrorKind, error: Exception) -> Reply:
    wire = encode_error(client, AiError(kind, repr(error)))
    return Reply(wire.status, dict(wire.headers), wire.content)
