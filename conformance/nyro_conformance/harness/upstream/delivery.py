"""Writing a response to the gateway as a case's script says: in pieces, compressed, held, or broken off."""

import asyncio
import time
import zlib
from collections.abc import Awaitable, Callable
from contextlib import suppress

from aiohttp import web

from nyro_conformance.exchange import UpstreamCall
from nyro_conformance.harness.upstream.pending import PendingCheck, happens
from nyro_conformance.harness.upstream.playback import Playback
from nyro_conformance.harness.upstream.splits import cut

_PAUSE_SECONDS = 0.002
"""Long enough for a piece to leave in a packet of its own."""
_LINGER_SECONDS = 0.05
"""Lets the gateway act on what it was sent."""
_BUSY_SECONDS = 0.5
_GZIP = zlib.MAX_WBITS | 16


async def deliver(
    http: web.Request, playback: Playback, pending: PendingCheck, call: UpstreamCall
) -> web.StreamResponse:
    script, headers, chunks = pending.golden.case.script, playback.headers, playback.chunks
    if script.gzip == "answer" and "gzip" in http.headers.get("accept-encoding", ""):
        headers, chunks = headers | {"content-encoding": "gzip"}, _compressed(chunks)
    await pending.crowd.gather()
    if not playback.streamed:
        pending.released.set()
        return web.Response(status=playback.status, headers=headers, body=b"".join(chunks))
    response = web.StreamResponse(status=playback.status, headers=headers)
    paused = script.split != "events" or pending.crowd.size > 1
    half = len(chunks) // 2 if script.hold_for else len(chunks)

    async def write(some: list[bytes]) -> None:
        for piece in cut(some, script.split):
            await response.write(piece)
            if paused:
                await asyncio.sleep(_PAUSE_SECONDS)

    # A gateway may hang up as soon as it has read the ending.
    with suppress(ConnectionError):
        await response.prepare(http)
        await write(chunks[:half])
        if script.hold_for:
            call.held_in_vain = not await happens(pending.heard, pending.patience)
        if script.hang_up and not call.held_in_vain:
            await _keep_talking(write, chunks[half : half + 1], pending.patience)
            call.left_open = True
        await write(chunks[half:])
        if script.abort:
            await _abort(http, pending)
    pending.released.set()
    return response


async def _keep_talking(write: Callable[[list[bytes]], Awaitable[None]], chunks: list[bytes], seconds: float) -> None:
    """A gateway may learn that its client is gone only when it next writes. `write` raises once it hangs up too."""
    until = time.monotonic() + seconds
    while time.monotonic() < until:
        await write(chunks)
        await asyncio.sleep(_LINGER_SECONDS)


async def _abort(http: web.Request, pending: PendingCheck) -> None:
    # A busy gateway that finds the events and the abort together may discard the events, and only in some runs.
    await happens(pending.heard, _BUSY_SECONDS)
    await asyncio.sleep(_LINGER_SECONDS)
    if http.transport is not None:
        http.transport.close()


def _compressed(chunks: list[bytes]) -> list[bytes]:
    deflater = zlib.compressobj(wbits=_GZIP)
    return [*(deflater.compress(chunk) + deflater.flush(zlib.Z_SYNC_FLUSH) for chunk in chunks), deflater.flush()]
