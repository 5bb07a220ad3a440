import asyncio
import socket
import ssl
import struct
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from nyro_conformance.exceptions import SetupError
from nyro_conformance.exchange import Failure, Request
from nyro_conformance.harness.client import transport
from nyro_conformance.harness.client.http import Address, open_client, send
from nyro_conformance.harness.gateway.running import running_gateway
from nyro_conformance.harness.gateway.target import Target

_OK = b"HTTP/1.1 200 OK\r\n"
_CHUNKED = _OK + b"transfer-encoding: chunked\r\n\r\n2\r\nab\r\n"


async def ask(url):
    async with open_client() as client:
        return await send(client, Address(url, {}, {}), Request("/", {}, b"{}"), asyncio.timeout(30))


def with_server(serve, use, tls=None):
    async def run():
        async with await asyncio.start_server(serve, "127.0.0.1", ssl=tls) as server:
            return await use(f"{'https' if tls else 'http'}://127.0.0.1:{server.sockets[0].getsockname()[1]}")

    return asyncio.run(run())


def reply_to(answer, *, reset=False, tls=None):
    async def serve(reader, writer):
        await reader.readuntil(b"{}")
        writer.write(answer)
        if reset:
            writer.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            writer.transport.abort()
        writer.close()

    reply = with_server(serve, ask, tls)
    return reply.status, reply.body, reply.failure


@pytest.fixture
def certified(tmp_path, monkeypatch):
    """Gives a server's context with a new certificate for an address, which SSL_CERT_FILE makes the client trust."""

    def context(address):
        key = ec.generate_private_key(ec.SECP256R1())
        name, now = x509.Name.from_rfc4514_string("CN=test"), datetime.now(UTC)
        builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
        builder = builder.add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address(address))]), False)
        pem = serialization.Encoding.PEM
        private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        path = tmp_path / "server.pem"
        path.write_bytes(builder.sign(key, hashes.SHA256()).public_bytes(pem) + private)
        monkeypatch.setenv("SSL_CERT_FILE", str(path))
        server = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        server.load_cert_chain(path)
        return server

    transport._tls_context.cache_clear()
    yield context
    transport._tls_context.cache_clear()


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
@pytest.mark.parametrize("scheme", ["http", "https"])
def test_the_client_keeps_what_came_before_the_connection_ended(certified, scheme, answer, reset, expected):
    tls = certified("127.0.0.1") if scheme == "https" else None
    assert reply_to(answer, reset=reset, tls=tls) == expected


def test_a_port_that_refuses_is_unreachable():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        assert asyncio.run(ask(f"http://127.0.0.1:{deaf.getsockname()[1]}")).failure == Failure.UNREACHABLE


def test_a_certificate_for_another_address_gets_no_request(certified):
    assert reply_to(_OK + b"\r\nab", tls=certified("127.0.0.2")) == (None, b"", Failure.UNREACHABLE)


@pytest.mark.parametrize(
    ("trusted", "said"),
    [("", "certificate is not trusted: self.signed.*SSL_CERT_FILE"), ("gone.pem", "cannot be read")],
)
def test_a_certificate_that_is_not_trusted_is_named_as_the_cause(certified, monkeypatch, trusted, said):
    async def attach(url):
        async with running_gateway(Target("secure", url, {})):
            pass

    tls = certified("127.0.0.1")
    monkeypatch.setenv("SSL_CERT_FILE", trusted)
    with pytest.raises(SetupError, match=said):
        with_server(lambda _, writer: writer.close(), attach, tls)


def test_a_request_that_names_no_encoding_offers_only_those_that_the_client_reads():
    async def echo(reader, writer):
        writer.write(_OK + b"\r\n" + await reader.readuntil(b"{}"))
        writer.close()

    assert b"accept-encoding: gzip, deflate\r\n" in with_server(echo, ask).body.lower()


def test_a_cookie_of_one_check_does_not_reach_the_next():
    async def echo(reader, writer):
        writer.write(_OK + b"set-cookie: seat=7\r\n\r\n" + await reader.readuntil(b"{}"))
        writer.close()

    async def ask_twice(url):
        async with open_client() as client:
            request = Address(url, {}, {}), Request("/", {}, b"{}")
            return [await send(client, *request, asyncio.timeout(30)) for _ in range(2)]

    assert [b"seat" in reply.body for reply in with_server(echo, ask_twice)] == [False, False]
