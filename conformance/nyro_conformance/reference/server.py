"""A gateway function on a socket."""

from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import AsyncExitStack, suppress

import aiohttp
from aiohttp import web

from nyro_conformance.exchange import CallKind, Request, lower_names
from nyro_conformance.listening import MAX_HEADER_BYTES
from nyro_conformance.protocols.registry import spec_of
from nyro_conformance.protocols.side_calls import called_by
from nyro_conformance.reference.messages import Call, Gateway, HttpResponse
from nyro_conformance.reference.side_calls import answer_side_call
from nyro_ir.jsonio import MAX_BYTES

_SESSION = web.AppKey("session", aiohttp.ClientSession)
_SILENCE_SECONDS = 60
_OF_ONE_HOP = frozenset(
    {"host", "connection", "content-length", "content-encoding", "transfer-encoding", "accept-encoding", "date"}
)


def application(upstream_url: str, gateway: Gateway, side_gateway: Gateway = answer_side_call) -> web.Application:
    """Run it with handler cancellation, so that a client that hangs up takes the upstream's call with it.

    `gateway` gets the requests for an answer, and `side_gateway` the side calls.
    """

    async def session(app: web.Application) -> AsyncIterator[None]:
        timeout = aiohttp.ClientTimeout(sock_connect=_SILENCE_SECONDS, sock_read=_SILENCE_SECONDS)
        async with aiohttp.ClientSession(timeout=timeout, max_field_size=MAX_HEADER_BYTES) as app[_SESSION]:
            yield

    async def health(_: web.Request) -> web.Response:
        return web.Response(text="ok")

    async def handle(http: web.Request) -> web.StreamResponse:
        called = called_by(Request(http.raw_path, lower_names(http.headers), b"", http.method))
        if called is None:
            raise web.HTTPNotFound
        async with AsyncExitStack() as opened:

            async def send(call: Call) -> HttpResponse:
                method = "GET" if call.kind == CallKind.MODELS else spec_of(call.protocol).endpoints.method
                url = upstream_url.rstrip("/") + call.path
                sending = http.app[_SESSION].request(
                    method, url, headers=call.headers, data=call.body, allow_redirects=False
                )
                try:
                    incoming = await opened.enter_async_context(sending)
                except aiohttp.ClientError as error:
                    raise ConnectionError(error) from None
                return HttpResponse(incoming.status, _end_to_end(incoming), _chunks(incoming))

            call = Call(called.protocol, http.raw_path, _end_to_end(http), await http.read(), called.kind)
            response = await (gateway if call.kind == CallKind.GENERATION else side_gateway)(call, send)
            if isinstance(response.body, AsyncGenerator):
                opened.push_async_callback(response.body.aclose)
            return await _respond(http, response)

    app = web.Application(client_max_size=MAX_BYTES)
    app.cleanup_ctx.append(session)
    app.router.add_get("/health", health)
    app.router.add_route("*", "/{path:.*}", handle)
    return app


def _end_to_end(message: web.Request | aiohttp.ClientResponse) -> dict[str, str]:
    return {name.lower(): value for name, value in message.headers.items() if name.lower() not in _OF_ONE_HOP}


async def _chunks(incoming: aiohttp.ClientResponse) -> AsyncIterator[bytes]:
    try:
        async for chunk in incoming.content.iter_any():
            yield chunk
    except aiohttp.ClientError as error:
        raise ConnectionError(error) from None


async def _respond(http: web.Request, response: HttpResponse) -> web.StreamResponse:
    if isinstance(response.body, bytes):
        return web.Response(status=response.status, headers=response.headers, body=response.body)
    outgoing = web.StreamResponse(status=response.status, headers=response.headers)
    with suppress(ConnectionError):
        await outgoing.prepare(http)
        async for chunk in response.body:
            if chunk:
                await outgoing.write(chunk)
        return outgoing
    if http.transport is not None:
        http.transport.close()
    return outgoing
