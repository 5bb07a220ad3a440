"""Translating a stream while it arrives."""

from contextlib import suppress

import aiohttp
from aiohttp import web

import nyro_ir as ir
from nyro_ir import sse


class Framing:
    """Server-sent events as they are, or as the JSON array that Gemini sends without `alt=sse`."""

    def __init__(self, *, as_array: bool) -> None:
        self.content_type = "application/json" if as_array else "text/event-stream"
        self._as_array = as_array
        self._separator = b"["

    def frame(self, events: bytes) -> bytes:
        if not self._as_array:
            return events
        elements = b""
        for event in sse.parse(events):
            elements += self._separator + event.data
            self._separator = b",\r\n"
        return elements

    def close(self) -> bytes:
        return b"]" if self._as_array else b""


async def relay_stream(
    http: web.Request,
    answer: aiohttp.ClientResponse,
    decoder: ir.StreamDecoder,
    encoder: ir.StreamEncoder,
    framing: Framing,
) -> web.StreamResponse:
    response = web.StreamResponse(headers={"content-type": framing.content_type})

    async def forward(deltas: list[ir.AiStreamDelta]) -> None:
        if chunk := framing.frame(b"".join(map(encoder.feed, deltas))):
            await response.write(chunk)

    with suppress(ConnectionError):
        await response.prepare(http)
        # However the upstream breaks off, closing the decoder gives the error that the client must get.
        with suppress(aiohttp.ClientPayloadError, aiohttp.ServerConnectionError, aiohttp.ClientOSError, ir.DecodeError):
            async for chunk in answer.content.iter_any():
                await forward(decoder.feed(chunk))
        with suppress(ir.DecodeError):
            await forward(decoder.close())
        await response.write_eof(framing.frame(encoder.close()) + framing.close())
    return response
