"""HTTP messages apart from any server, so that a gateway is a function that can be wrapped."""

from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass

from nyro_conformance.exchange import CallKind
from nyro_ir.protocol import Protocol


@dataclass
class Call:
    protocol: Protocol
    path: str
    headers: dict[str, str]
    body: bytes
    kind: CallKind = CallKind.GENERATION


@dataclass
class HttpResponse:
    """A body that is a stream raises `ConnectionError` where its connection is dropped."""

    status: int
    headers: dict[str, str]
    body: bytes | AsyncIterator[bytes]

    async def chunks(self) -> AsyncIterator[bytes]:
        if isinstance(self.body, bytes):
            yield self.body
        else:
            async for chunk in self.body:
                yield chunk

    async def read(self) -> bytes:
        return b"".join([chunk async for chunk in self.chunks()])


Send = Callable[[Call], Awaitable[HttpResponse]]
Gateway = Callable[[Call, Send], Awaitable[HttpResponse]]
"""Responds to a client's call, with a way to call the upstream."""
