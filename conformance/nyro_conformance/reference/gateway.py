"""Decode, encode, forward, and the same on the way back."""

from collections.abc import AsyncIterator

import aiohttp
from aiohttp import web

import nyro_ir as ir
from nyro_conformance.pointers import dig
from nyro_conformance.reference.streaming import Framing, relay_stream
from nyro_conformance.routes import protocol_at
from nyro_ir import AiError, AiErrorKind, Protocol
from nyro_ir.jsonio import MAX_BYTES, loads

MODELS = {
    Protocol.OPENAI_CHAT: "gpt-5-mini",
    Protocol.OPENAI_RESPONSES: "gpt-5-mini",
    Protocol.ANTHROPIC: "claude-sonnet-4-5",
    Protocol.GEMINI: "gemini-3-flash-preview",
}
"""A client names an upstream protocol as its model, and the upstream is asked for this one."""
_SESSION = web.AppKey("session", aiohttp.ClientSession)
_SILENCE_SECONDS = 60


def application(upstream_url: str) -> web.Application:
    async def session(app: web.Application) -> AsyncIterator[None]:
        timeout = aiohttp.ClientTimeout(sock_connect=_SILENCE_SECONDS, sock_read=_SILENCE_SECONDS)
        async with aiohttp.ClientSession(timeout=timeout) as app[_SESSION]:
            yield

    async def health(_: web.Request) -> web.Response:
        return web.Response(text="ok")

    async def translate(http: web.Request) -> web.StreamResponse:
        client = protocol_at(http.raw_path)
        if client is None:
            raise web.HTTPNotFound
        try:
            return await _translate(http, client, upstream_url.rstrip("/"))
        except aiohttp.ClientError as error:
            return _error(client, AiErrorKind.SERVER_ERROR, f"The upstream failed: {error}", 502)

    app = web.Application(client_max_size=MAX_BYTES)
    app.cleanup_ctx.append(session)
    app.router.add_get("/health", health)
    app.router.add_post("/{path:.*}", translate)
    return app


async def _translate(http: web.Request, client: Protocol, upstream_url: str) -> web.StreamResponse:
    try:
        body = loads(await http.read())
        request = ir.decode_request(client, body, path=http.raw_path, headers=http.headers)
        upstream = next((protocol for protocol in Protocol if protocol == request.model), None)
        if upstream is None:
            return _error(client, AiErrorKind.MODEL_NOT_AVAILABLE, f"The models are {', '.join(Protocol)}.", 404)
        request.model = MODELS[upstream]
        wire = ir.encode_request(upstream, request)
    except ir.NyroError as error:
        return _error(client, AiErrorKind.INVALID_REQUEST, str(error), 400)
    session = http.app[_SESSION]
    async with session.post(upstream_url + wire.path, headers=wire.headers, data=wire.content) as answer:
        usage = client != Protocol.OPENAI_CHAT or bool(dig(body, "stream_options", "include_usage"))
        encoder = ir.StreamEncoder(client, renames=wire.renames, include_usage=usage)
        framing = Framing(as_array=request.vendor.ingress.get("alt") == "json")
        if answer.status != 200:
            failure = ir.decode_error(upstream, answer.status, await answer.read(), headers=answer.headers)
            refusal = ir.encode_error(client, failure)
            if request.stream and refusal.status == 200:
                # Gemini tells of a blocked prompt in an answer, so a client that streams expects a stream.
                content = framing.frame(encoder.feed(ir.StreamError(failure))) + framing.close()
                return web.Response(body=content, content_type=framing.content_type)
            return _reply(refusal)
        if request.stream:
            return await relay_stream(http, answer, ir.StreamDecoder(upstream), encoder, framing)
        try:
            return _reply(ir.convert_response(upstream, client, await answer.read(), renames=wire.renames))
        except ir.NyroError as error:
            return _error(client, AiErrorKind.SERVER_ERROR, f"The upstream's answer is unreadable: {error}", 502)


def _error(client: Protocol, kind: AiErrorKind, message: str, status: int) -> web.Response:
    return _reply(ir.encode_error(client, AiError(kind, message, status)))


def _reply(wire: ir.WireResponse) -> web.Response:
    return web.Response(status=wire.status, headers=wire.headers, body=wire.content)
