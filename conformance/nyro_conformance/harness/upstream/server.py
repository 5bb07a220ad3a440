"""The scripted upstream: every protocol on one port, with any key."""

import mimetypes
import re
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager

from aiohttp import web
from msgspec.structs import replace

from nyro_conformance.corpus.case import CALLER, MEDIA_URL, Golden
from nyro_conformance.exchange import CallKind, Failure, Reply, Request, UpstreamCall, lower_names, nonces_in
from nyro_conformance.framing import parsed
from nyro_conformance.harness.upstream.delivery import deliver
from nyro_conformance.harness.upstream.hosting import as_heard, as_hosted
from nyro_conformance.harness.upstream.pending import Crowd, PendingCheck
from nyro_conformance.harness.upstream.playback import Playback, play
from nyro_conformance.harness.upstream.side_calls import side_reply, wrong_vendor_reply
from nyro_conformance.harness.upstream.unserved import UnservedCalls
from nyro_conformance.hosts.table import host_at, host_for
from nyro_conformance.listening import listening
from nyro_conformance.location import served_media
from nyro_conformance.protocols.facts.endpoints import bare_path
from nyro_conformance.protocols.registry import spec_of, specs
from nyro_conformance.protocols.side_calls import Called, asks_for_models, called_by
from nyro_ir import AiError, AiErrorKind, Protocol, encode_error
from nyro_ir.jsonio import MAX_BYTES, dumps

_MAX_CALLS = 20
_KEPT_STRAYS = 256
_UNREADABLE = "The request's body is not as its headers say."
_STRAY_NUMBER = re.compile(rb"stray call (\d{1,9})")


class ScriptedUpstream:
    def __init__(self) -> None:
        self.url = MEDIA_URL.removesuffix("/media/")
        self.call_count = 0
        self.stray_count = 0
        """How many calls had no nonce, and came while no check ran alone."""
        self.unserved = UnservedCalls()
        self._side_endpoints = {
            spec.protocol: spec.endpoints.side_endpoints() for spec in specs() if spec.endpoints.side_endpoints
        }
        self._strays: dict[int, UpstreamCall] = {}
        self.standing: Golden | None = None
        """The case for every call that no check is waiting for."""
        self.standing_host = ""
        self.on_call: Callable[[Request], None] = lambda _: None
        self.models: dict[Protocol, list[str]] = {}
        """What each vendor lists beside its default model."""
        self._pending: dict[str, PendingCheck] = {}
        self._alone: PendingCheck | None = None

    @property
    def media_url(self) -> str:
        return f"{self.url}/media/"

    @contextmanager
    def expecting(self, pending: PendingCheck, *, alone: bool = False) -> Iterator[PendingCheck]:
        """A check that runs `alone` also gets the calls that have no nonce."""
        self._pending[pending.nonce] = pending
        self._alone = pending if alone else None
        try:
            yield pending
        finally:
            del self._pending[pending.nonce]
            self._alone = None

    async def handle(self, http: web.Request) -> web.StreamResponse:
        self.call_count += 1
        name = http.path.removeprefix("/media/")
        if name in served_media():
            return web.Response(body=served_media()[name], content_type=mimetypes.guess_type(name)[0])
        if name != http.path:
            return _plain_refusal(404, "There is no such file.")
        request = Request(http.raw_path, lower_names(http.headers), b"", http.method)
        called = called_by(request) or _called_at_host(request)
        try:
            request.body = await http.read()
        except (web.RequestPayloadError, ConnectionError):
            if called is None:
                return _plain_refusal(400, _UNREADABLE)
            return _refusal(called.protocol, _UNREADABLE)
        self.on_call(request)
        if called is None:
            return self._serve_resource(request)
        if called.kind != CallKind.GENERATION:
            return self._serve_side_call(called, request)
        protocol = called.protocol
        request = self._expanded(protocol, request)
        pending = self._pending_for(request)
        if pending is None and not nonces_in(request.body):
            return self._refuse_stray(protocol, request)
        if pending is None or len(pending.calls) >= _MAX_CALLS:
            return _refusal(protocol, "No check is waiting for this call.")
        self.unserved.note_survived(pending.unserved)
        try:
            playback = play_pending(pending, protocol, request)
        except Exception as error:
            # A bug of ours costs one check its verdict, and is never put down to the gateway.
            pending.gap = f"the scripted upstream failed: {error!r}"
            return _refusal(protocol, pending.gap)
        return await deliver(http, playback, pending, pending.calls[-1])

    def stray_quoted_in(self, reply: Reply) -> UpstreamCall | None:
        quoted = _STRAY_NUMBER.search(reply.body)
        return self._strays.get(int(quoted[1])) if quoted else None

    def _serve_side_call(self, called: Called, request: Request) -> web.Response:
        """Gateways also count and list for reasons of their own, so only a check that asks for the same records it."""
        pending = self._pending_for(request)
        case = pending.golden.case if pending else None
        is_asked_for = case is not None and case.call == called.kind
        if called.kind == CallKind.UPGRADE and not is_asked_for:
            # The vendor would accept it, so a gateway that cannot go on without it is not to blame.
            return self._refuse_unserved(request)
        is_nobodys = called.kind == CallKind.COUNT and pending is None and not nonces_in(request.body)
        if is_nobodys and any(one.golden.case.call == CallKind.COUNT for one in self._pending.values()):
            self.stray_count += 1
        reply = side_reply(called, request, case, self.models.get(called.protocol, ()))
        if pending and pending.upstream and is_asked_for and len(pending.calls) < _MAX_CALLS:
            # A cloud has a count of its own, whichever vendor's protocol it serves.
            if not pending.host:
                reply = wrong_vendor_reply(called, pending.upstream) or reply
            pending.calls.append(UpstreamCall(called.protocol, request, reply, kind=called.kind))
        return web.Response(status=reply.status or 200, headers=reply.headers, body=reply.body)

    def _serve_resource(self, request: Request) -> web.Response:
        path, body = bare_path(request.path), parsed(request.body)
        for endpoints in self._side_endpoints.values():
            resource = endpoints.respond(request.method, path, body)
            if resource is not None:
                return web.json_response(resource)
        if asks_for_models(request):
            # Gateways list models on a schedule of their own, so no check is held up for it.
            return _plain_refusal(404, "No vendor lists its models at this path.")
        return self._refuse_unserved(request)

    def _expanded(self, protocol: Protocol, request: Request) -> Request:
        """The request as the model reads it, which is what the judge must see."""
        if protocol not in self._side_endpoints:
            return request
        body = self._side_endpoints[protocol].expand(parsed(request.body))
        return request if body is None else replace(request, body=dumps(body))

    def _refuse_stray(self, protocol: Protocol, request: Request) -> web.Response:
        """The refusal has a number, which shows whose call it was if the gateway passes the message on."""
        self.stray_count += 1
        message = f"The prompt lacks the text by which its check is known (stray call {self.stray_count})."
        wire = encode_error(protocol, AiError(AiErrorKind.INVALID_REQUEST, message))
        reply = Reply(wire.status, dict(wire.headers), wire.content)
        self._strays[self.stray_count] = UpstreamCall(protocol, request, reply)
        self._strays.pop(self.stray_count - _KEPT_STRAYS, None)
        return _refusal(protocol, message)

    def _refuse_unserved(self, request: Request) -> web.Response:
        path = request.path.partition("?")[0]
        owner = self._pending_named_in(path) or self._pending_for(request)
        suspects = [owner] if owner else []
        if owner is None and not nonces_in(request.body):
            suspects = list(self._pending.values())
        endpoint = f"{request.method} {path}"
        message = self.unserved.refuse(endpoint, [one.unserved for one in suspects], is_shared=owner is None)
        return _plain_refusal(404, message)

    def _pending_named_in(self, path: str) -> PendingCheck | None:
        """The check that one of the path's identifiers was made for."""
        for pending in self._pending.values():
            if any(digits in path for digits in pending.identifiers.stand_ins):
                return pending
        return None

    def _pending_for(self, request: Request) -> PendingCheck | None:
        nonces = nonces_in(request.body)
        pending = None if nonces else self._alone
        # If a gateway lets earlier requests seep into this one, this one's nonce is the last.
        for nonce in nonces:
            pending = self._pending.get(nonce, pending)
        if pending is None and self.standing:
            return PendingCheck(self.standing, Crowd(1), timeout=0, verbatim=True, host=self.standing_host)
        return pending


def play_pending(pending: PendingCheck, protocol: Protocol, request: Request) -> Playback:
    """The response to a call, which is recorded with it."""
    host, case = host_for(protocol, pending.host, request.path), pending.golden.case
    playback = play(pending.golden, protocol, as_heard(host, request), verbatim=pending.verbatim)
    if not pending.verbatim and playback.status == 200:
        habits = spec_of(protocol).upstream
        playback = playback.edited(pending.identifiers.response_edit(habits, playback.payloads(), request.body))
    if case.script.crowd > 1:
        playback = playback.edited(lambda text: text.replace(CALLER.encode(), pending.nonce.encode()))
    playback = as_hosted(host, pending.golden, playback)
    if case.answer.error is not None:
        pending.allow_retry(case.answer.error.retry_after or 0)
    failure = Failure.ABORTED if case.script.abort and playback.streamed else None
    reply = Reply(playback.status, playback.headers, b"".join(playback.chunks), failure)
    pending.calls.append(UpstreamCall(protocol, request, reply, said=playback.said, json_in_call=playback.json_in_call))
    return playback


def _called_at_host(request: Request) -> Called | None:
    host = host_at(request.path)
    if host is None or request.method != spec_of(host.protocol).endpoints.method:
        return None
    return Called(host.protocol, CallKind.GENERATION)


def _refusal(protocol: Protocol, message: str) -> web.Response:
    wire = encode_error(protocol, AiError(AiErrorKind.INVALID_REQUEST, message))
    return web.Response(status=wire.status, headers=wire.headers, body=wire.content)


def _plain_refusal(status: int, message: str) -> web.Response:
    """For a call that belongs to no protocol."""
    return web.json_response({"error": {"message": message}}, status=status)


@asynccontextmanager
async def serving(port: int = 0, bind: str = "127.0.0.1", host: str | None = None) -> AsyncIterator[ScriptedUpstream]:
    """`host` is the name by which others reach it, if that is not the bind address."""
    upstream = ScriptedUpstream()
    app = web.Application(client_max_size=MAX_BYTES)
    app.router.add_route("*", "/{path:.*}", upstream.handle)
    async with listening(app, port, bind) as url:
        upstream.url = f"http://{host}:{url.rpartition(':')[2]}" if host else url
        yield upstream
