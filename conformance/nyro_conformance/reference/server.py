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
                    reply = await opened.enter_async_context(sending)
                except aiohttp.ClientError as error:
                    raise ConnectionError(error) from None
                return HttpResponse(reply.status, _end_to_end(reply), _chunks(reply))

            call = Call(client, http.raw_path, _end_to_end(http), await http.read())
            answer = await gateway(call, send)
            if isinstance(answer.body, AsyncGenerator):
                opened.push_async_callback(answer.body.aclose)
            return await _respond(http, answer)

    app = web.Application(client_max_size=MAX_BYTES)
    app.cleanup_ctx.append(session)
    app.router.add_get("/health", health)
    app.router.add_route("*", "/{path:.*}", handle)
    return app


def _end_to_end(message: web.Request | aiohttp.ClientResponse) -> dict[str, str]:
    return {name.lower(): value for name, value in message.headers.items() if name.lower() not in _OF_ONE_HOP}


async def _chunks(reply: aiohttp.ClientResponse) -> AsyncIterator[bytes]:
    try:
        async for chunk in reply.content.iter_any():
            yield chunk
    except aiohttp.ClientError as error:
        raise ConnectionError(error) from None


async def _respond(http: web.Request, answer: HttpResponse) -> web.StreamResponse:
    if isinstance(answer.body, bytes):
        return web.Response(status=answer.status, headers=answer.headers, body=answer.body)
    response = web.StreamResponse(status=answer.status, headers=answer.headers)
    with suppress(ConnectionError):
        await response.prepare(http)
        async for chunk in answer.body:
            if chunk:
                await response.write(chunk)
        return response
    if http.transport is not None:
        http.transport.close()
    return response
