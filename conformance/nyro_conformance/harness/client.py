"""The client's side of a check: one request, with a deadline and a cap."""

import asyncio
from collections.abc import Mapping

import httpx2

from nyro_conformance.exchange import Failure, Reply, Request
from nyro_conformance.harness.secrets import kept_headers
from nyro_ir.jsonio import MAX_BYTES


def open_client() -> httpx2.AsyncClient:
    """Each check has its own connection, so that one that is dropped cannot harm the next."""
    limits = httpx2.Limits(max_connections=None, max_keepalive_connections=0)
    return httpx2.AsyncClient(trust_env=False, follow_redirects=False, timeout=None, limits=limits)


async def send(
    client: httpx2.AsyncClient, url: str, request: Request, headers: Mapping[str, str], timeout: float
) -> Reply:
    """`headers` are sent with the request's own, and are not recorded."""
    reply, body = Reply(), bytearray()
    all_headers = request.headers | {name.lower(): value for name, value in headers.items()}
    try:
        async with (
            asyncio.timeout(timeout),
            client.stream("POST", url + request.path, headers=all_headers, content=request.body) as response,
        ):
            reply.status, reply.headers = response.status_code, kept_headers(response.headers)
            async for chunk in response.aiter_bytes():
                if len(body) + len(chunk) > MAX_BYTES:
                    reply.failure = Failure.TOO_LARGE
                    break
                body += chunk
    except TimeoutError:
        reply.failure = Failure.TIMED_OUT
    except httpx2.DecodingError:
        reply.failure = Failure.BAD_ENCODING
    except httpx2.ConnectError:
        reply.failure = Failure.UNREACHABLE
    except httpx2.TransportError:
        reply.failure = Failure.ABORTED
    # A body without an end is not judged, so its start is evidence enough.
    reply.body = bytes(body[:4096] if reply.failure in (Failure.TOO_LARGE, Failure.TIMED_OUT) else body)
    return reply


async def status_of(client: httpx2.AsyncClient, url: str, timeout: float) -> int | None:
    """None if nothing answers."""
    try:
        async with asyncio.timeout(timeout), client.stream("GET", url) as response:
            return response.status_code
    except (TimeoutError, httpx2.TransportError):
        return None
