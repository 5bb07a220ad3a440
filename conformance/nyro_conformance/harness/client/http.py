"""The client's side of a check: one request, with a deadline and a cap."""

import asyncio
import gzip
import zlib
from collections.abc import Callable, Mapping
from functools import lru_cache
from http.cookiejar import CookieJar, DefaultCookiePolicy
from ssl import SSLCertVerificationError
from typing import NamedTuple

import httpx2

from nyro_conformance.exceptions import SetupError
from nyro_conformance.exchange import Failure, Reply, Request, lower_names
from nyro_conformance.harness.client.transport import Transport
from nyro_ir.jsonio import MAX_BYTES

_GZIP_OR_ZLIB = zlib.MAX_WBITS | 32
_READ_ENCODINGS = {"accept-encoding": "gzip, deflate"}
"""For a request that names none. httpx2 would offer Brotli and Zstandard too."""


class _Inflater:
    """Reads gzip of any number of members, and deflate with or without its zlib header."""

    def __init__(self, encoding: str) -> None:
        self._may_be_bare = encoding == "deflate"
        self._member = zlib.decompressobj(_GZIP_OR_ZLIB)

    def feed(self, data: bytes, room: int) -> bytearray:
        """Only so much is inflated as there is room for, however well it was compressed."""
        if self._may_be_bare and data:
            self._may_be_bare = False
            if data[0] & 0x0F != zlib.DEFLATED:
                self._member = zlib.decompressobj(-zlib.MAX_WBITS)
        inflated = bytearray()
        while data and len(inflated) < room:
            if self._member.eof:
                self._member = zlib.decompressobj(_GZIP_OR_ZLIB)
            inflated += self._member.decompress(data, room - len(inflated))
            data = self._member.unused_data
        return inflated


def open_client() -> httpx2.AsyncClient:
    """Each check has its own connection and sends no cookie, so that nothing of one check reaches the next."""
    return httpx2.AsyncClient(
        headers=_READ_ENCODINGS,
        trust_env=False,
        follow_redirects=False,
        cookies=CookieJar(DefaultCookiePolicy(allowed_domains=())),
        timeout=None,
        transport=Transport(),
    )


class Address(NamedTuple):
    """Where a request goes, with the headers and query parameters that are sent and never recorded."""

    url: str
    headers: Mapping[str, str]
    query: Mapping[str, str]


async def send(
    client: httpx2.AsyncClient,
    address: Address,
    request: Request,
    deadline: asyncio.Timeout,
    has_enough: Callable[[bytearray], bool] = lambda _: False,
) -> Reply:
    """`has_enough` is shown the body as it grows, and may have the client hang up."""
    reply, body = Reply(), bytearray()
    url = _url(address.url + request.path, tuple(address.query.items()))
    headers = request.headers | dict(address.headers)
    content = gzip.compress(request.body) if "content-encoding" in request.headers else request.body
    try:
        async with deadline, client.stream(request.method, url, headers=headers, content=content) as response:
            reply.status, reply.headers = response.status_code, lower_names(response.headers)
            encoding = reply.headers.get("content-encoding", "").lower()
            inflater = None if encoding in ("", "identity") else _Inflater(encoding)
            async for chunk in response.aiter_raw():
                body += inflater.feed(chunk, MAX_BYTES + 1 - len(body)) if inflater else chunk
                if len(body) > MAX_BYTES:
                    reply.failure = Failure.TOO_LARGE
                if reply.failure or has_enough(body):
                    break
    except TimeoutError:
        reply.failure = Failure.TIMED_OUT
    except zlib.error:
        reply.failure = Failure.BAD_ENCODING
    except httpx2.ConnectError:
        reply.failure = Failure.UNREACHABLE
    except httpx2.TransportError:
        reply.failure = Failure.ABORTED
    # A body without an end is not judged, so its start is evidence enough.
    reply.body = bytes(body[:4096] if reply.failure in (Failure.TOO_LARGE, Failure.TIMED_OUT) else body)
    return reply


@lru_cache(maxsize=256)
def _url(text: str, query: tuple[tuple[str, str], ...]) -> httpx2.URL:
    return httpx2.URL(text).copy_merge_params(query)


async def status_of(client: httpx2.AsyncClient, url: str, timeout: float) -> int | None:
    """None if nothing answers."""
    try:
        async with asyncio.timeout(timeout), client.stream("GET", url) as response:
            return response.status_code
    except (TimeoutError, httpx2.TransportError) as error:
        if isinstance(error.__cause__, SSLCertVerificationError):
            raise SetupError(
                f"the gateway's certificate is not trusted: {error.__cause__.verify_message}. "
                "SSL_CERT_FILE may name a file of certificates to trust."
            ) from None
        return None
