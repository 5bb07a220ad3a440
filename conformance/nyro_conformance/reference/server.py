"""A gateway function on a socket."""

from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import AsyncExitStack, suppress

import aiohttp
from aiohttp import web

from nyro_conformance.listening import MAX_HEADER_BYTES
from nyro_conformance.protocols.registry import protocol_at, spec_of
from nyro_conformance.reference.messages import Call, Gateway, HttpResponse
from nyro_ir.jsonio import MAX_BYTES

_SESSION = web.AppKey("session", aiohttp.ClientSession)
_SILENCE_SECONDS = 60
_OF_ONE_HOP = frozenset(
    {"host", "connection", "content-length", "content-encoding", "transfer-encoding", "accept-encoding", "date"}
)


def application(upstream_url: str, gateway: Gateway) -> web.Application:
    """Run it with handler cancellation, so that a client that hangs up takes the upstream's call with it."""

    async def session(app: web.Application) -> AsyncIterator[None]:
        timeout = aiohttp.ClientTimeout(sock_connect=_SILENCE_SECONDS, sock_read=_SILENCE_SECONDS)
        async with aiohttp.ClientSession(timeout=timeout, max_field_size=MAX_HEADER_BYTES) as app[_SESSION]:
            yield

    async def health(_: web.Request) -> web.Response:
        return web.Response(text="ok")

    async def handle(http: web.Request) -> web.StreamResponse:
        client = protocol_at(http.raw_path, http.method)
        if client is None:
            raise web.HTTPNotFound
        async with AsyncExitStack() as opened:

            async def send(call: Call) -> HttpResponse:
                method, url = spec_of(call.protocol).endpoints.method, upstream_url.rstrip("/") + call.path
                sending = http.app[_SESSION].request(
                    method, url, headers=call.headers, data=call.body, allow_redirects=False
                )
                try:
                    incoming = await opened.enter_async_context(sending)
                except aiohttp.ClientError as error:
                    raise ConnectionError(error) from None
                return HttpResponse(incoming.status, _end_to_end(incoming), _chunks(incoming))

            call = Call(client, http.raw_path, _end_to_end(http), await http.read())
            response = await gateway(call, send)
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
