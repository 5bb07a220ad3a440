import asyncio
import socket
import struct

import pytest

from nyro_conformance.exchange import Failure, Request
from nyro_conformance.harness.client.http import Address, open_client, send

_OK = b"HTTP/1.1 200 OK\r\n"
_CHUNKED = _OK + b"transfer-encoding: chunked\r\n\r\n2\r\nab\r\n"


async def ask(port):
    async with open_client() as client:
        address = Address(f"http://127.0.0.1:{port}", {}, {})
        return await send(client, address, Request("/", {}, b"{}"), asyncio.timeout(30))


def reply_to(answer, *, reset):
    async def serve(reader, writer):
        await reader.readuntil(b"{}")
        writer.write(answer)
        if reset:
            writer.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        writer.close()

    async def run():
        async with await asyncio.start_server(serve, "127.0.0.1") as server:
            return await ask(server.sockets[0].getsockname()[1])

    reply = asyncio.run(run())
    return reply.status, reply.body, reply.failure


@pytest.mark.parametrize(
    ("answer", "reset", "expected"),
    [
        (_CHUNKED + b"0\r\n\r\n", False, (200, b"ab", None)),
        (_CHUNKED, False, (200, b"ab", Failure.ABORTED)),
        (_CHUNKED, True, (200, b"ab", Failure.ABORTED)),
        (_OK + b"content-length: 3\r\n\r\nab", False, (200, b"ab", Failure.ABORTED)),
        (_OK + b"\r\nab", False, (200, b"ab", None)),
        (_OK + b"\r\nab", True, (200, b"ab", Failure.ABORTED)),
        (b"HTTP/1.1 103 Early Hints\r\n\r\n" + _OK + b"\r\nab", False, (200, b"ab", None)),
        (b"not HTTP\r\n\r\n", False, (None, b"", Failure.ABORTED)),
        (b"", False, (None, b"", Failure.ABORTED)),
    ],
)
def test_the_client_keeps_what_came_before_the_connection_ended(answer, reset, expected):
    assert reply_to(answer, reset=reset) == expected


def test_a_port_that_refuses_is_unreachable():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        assert asyncio.run(ask(deaf.getsockname()[1])).failure == Failure.UNREACHABLE
