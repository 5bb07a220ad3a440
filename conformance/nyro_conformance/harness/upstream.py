"""The scripted upstream: all four protocols on one port, with any key."""

import asyncio
import mimetypes
import re
import secrets
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, field

from aiohttp import web

from nyro_conformance.corpus.case import Golden
from nyro_conformance.exceptions import SetupError
from nyro_conformance.exchange import Failure, Reply, Request, UpstreamCall
from nyro_conformance.harness.playback import Playback, play
from nyro_conformance.harness.secrets import kept_headers, without_key
from nyro_conformance.location import served_media
from nyro_conformance.routes import protocol_at
from nyro_ir import AiError, AiErrorKind, encode_error
from nyro_ir.jsonio import MAX_BYTES

_NONCE = re.compile(rb"nyro[0-9a-f]{16}", re.IGNORECASE)
_MAX_CALLS = 20
_PAUSE_SECONDS = 0.002
"""Long enough for a piece to leave in a packet of its own."""
_ABORT_PAUSE_SECONDS = 0.05
"""Lets the gateway read what came before the abort."""


@dataclass
class Booking:
    """A check that is waiting for its calls."""

    golden: Golden
    nonce: str = field(default_factory=lambda: "nyro" + secrets.token_hex(8))
    calls: list[UpstreamCall] = field(default_factory=list)


class ScriptedUpstream:
    def __init__(self, url: str) -> None:
        self.url = url
        self.unmarked_calls = 0
        """Calls that had lost their nonce."""
        self._bookings: dict[str, Booking] = {}
        self._alone: Booking | None = None

    @contextmanager
    def booked(self, golden: Golden, *, alone: bool = False) -> Iterator[Booking]:
        """A check that runs `alone` also gets the calls that have no nonce."""
        booking = Booking(golden)
        self._bookings[booking.nonce] = booking
        self._alone = booking if alone else None
        try:
            yield booking
        finally:
            del self._bookings[booking.nonce]
            self._alone = None

    async def handle(self, http: web.Request) -> web.StreamResponse:
        name = http.path.removeprefix("/media/")
        if name in served_media():
            return web.Response(body=served_media()[name], content_type=mimetypes.guess_type(name)[0])
        protocol = protocol_at(http.raw_path)
        if protocol is None or http.method != "POST":
            return web.json_response({"error": {"message": "The scripted upstream has no such route."}}, status=404)
        request = Request(without_key(http.raw_path), kept_headers(http.headers), await http.read())
        nonce = _NONCE.search(request.body)
        self.unmarked_calls += nonce is None
        booking = self._alone if nonce is None else self._bookings.get(nonce[0].decode().lower())
        if booking is None or len(booking.calls) >= _MAX_CALLS:
            refusal = encode_error(protocol, AiError(AiErrorKind.INVALID_REQUEST, "No check is waiting for this call."))
            return web.Response(status=refusal.status, headers=refusal.headers, body=refusal.content)
        playback = play(booking.golden, protocol, request)
        script = booking.golden.case.script
        failure = Failure.ABORTED if script.abort and playback.streamed else None
        reply = Reply(playback.status, playback.headers, b"".join(playback.chunks), failure)
        booking.calls.append(UpstreamCall(protocol, request, reply))
        if not playback.streamed:
            return web.Response(status=reply.status or 200, headers=reply.headers, body=reply.body)
        return await _stream(
            http, playback, pause=_PAUSE_SECONDS if script.split != "events" else 0, abort=script.abort
        )


async def _stream(http: web.Request, playback: Playback, *, pause: float, abort: bool) -> web.StreamResponse:
    response = web.StreamResponse(status=playback.status, headers=playback.headers)
    # A gateway may hang up as soon as it has read the ending.
    with suppress(ConnectionError):
        await response.prepare(http)
        for chunk in playback.chunks:
            await response.write(chunk)
            if pause:
                await asyncio.sleep(pause)
        if abort:
            await asyncio.sleep(_ABORT_PAUSE_SECONDS)
            if http.transport is not None:
                http.transport.close()
    return response


@asynccontextmanager
async def serving(port: int = 0) -> AsyncIterator[ScriptedUpstream]:
    try:
        listener = socket.create_server(("127.0.0.1", port), backlog=1024)
    except OSError as error:
        raise SetupError(f"the scripted upstream cannot listen on port {port}: {error.strerror}") from None
    upstream = ScriptedUpstream(f"http://127.0.0.1:{listener.getsockname()[1]}")
    app = web.Application(client_max_size=MAX_BYTES)
    app.router.add_route("*", "/{path:.*}", upstream.handle)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
    await runner.setup()
    try:
        await web.SockSite(runner, listener).start()
        yield upstream
    finally:
        await runner.cleanup()
