"""HTTP/1.1 for httpx2, with a new connection for each request.

httpx2's own transport uses the same parser, under a pool and a layer for other event loops that treble its cost.
"""

import asyncio
from collections.abc import AsyncIterator
from functools import cache
from ssl import SSLContext
from typing import cast

import h11
import httpx2

from nyro_conformance.exceptions import SetupError

_MAX_HEAD_BYTES = 100 * 1024
_SWITCHING_PROTOCOLS = 101


class Transport(httpx2.AsyncBaseTransport):
    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        body = await request.aread()
        connection = await _connect(request.url)
        try:
            connection.send(request, body)
            head = await connection.head()
        except BaseException:
            await connection.aclose()
            raise
        return httpx2.Response(head.status_code, headers=head.headers.raw_items(), stream=connection)


class _Connection(asyncio.Protocol, httpx2.AsyncByteStream):
    """Unlike asyncio's and aiohttp's readers, it gives the bytes that came before a reset, and only then raises."""

    _socket: asyncio.Transport

    def __init__(self) -> None:
        self._http = h11.Connection(h11.CLIENT, max_incomplete_event_size=_MAX_HEAD_BYTES)
        self._has_news = asyncio.Event()
        self._failure: Exception | None = None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._socket = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        self._http.receive_data(data)
        if self._has_news.is_set():
            # Nobody is reading, and the stream may be endless.
            self._socket.pause_reading()
        self._has_news.set()

    def eof_received(self) -> None:
        self._http.receive_data(b"")
        self._has_news.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self._failure = exc or ConnectionError("the connection is closed")
        self._has_news.set()

    def send(self, request: httpx2.Request, body: bytes) -> None:
        try:
            head = h11.Request(method=request.method, target=request.url.raw_path, headers=request.headers.raw)
            parts = [self._http.send(head), self._http.send(h11.Data(body)), self._http.send(h11.EndOfMessage())]
        except h11.LocalProtocolError as error:
            raise httpx2.LocalProtocolError(str(error)) from None
        self._socket.write(b"".join(parts))

    async def head(self) -> h11.Response | h11.InformationalResponse:
        while True:
            event = await self._next_event()
            if isinstance(event, h11.Response):
                return event
            if isinstance(event, h11.InformationalResponse) and event.status_code == _SWITCHING_PROTOCOLS:
                return event

    async def __aiter__(self) -> AsyncIterator[bytes]:
        while type(event := await self._next_event()) is h11.Data:
            yield bytes(event.data)

    async def aclose(self) -> None:
        self._socket.abort()

    async def _next_event(self) -> object:
        try:
            while (event := self._http.next_event()) is h11.NEED_DATA:
                if self._failure is not None:
                    raise httpx2.ReadError(str(self._failure))
                self._has_news.clear()
                self._socket.resume_reading()
                await self._has_news.wait()
        except h11.RemoteProtocolError as error:
            raise httpx2.RemoteProtocolError(str(error)) from None
        return event


async def _connect(url: httpx2.URL) -> _Connection:
    tls = _tls_context() if url.scheme == "https" else None
    host, port = url.raw_host.decode(), url.port or (443 if tls else 80)
    try:
        _, connection = await asyncio.get_running_loop().create_connection(_Connection, host, port, ssl=tls)
    except OSError as error:
        raise httpx2.ConnectError(str(error)) from error
    return connection


@cache
def _tls_context() -> SSLContext:
    try:
        return httpx2.create_ssl_context()
    except OSError as error:
        raise SetupError(f"the certificates that SSL_CERT_FILE names cannot be read: {error.strerror}") from None
