"""The messages to convert: a folder of recordings, or the golden corpus."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from nyro_conformance.routes import FORMAT_1_PROTOCOLS
from nyro_generators.registry import plain_path, usual_framing
from nyro_ir import Protocol, jsonio

CORPUS = Path(__file__).parents[1] / "golden" / "cases"
PROTOCOLS = tuple(map(str, FORMAT_1_PROTOCOLS))
"""Those that the peers have."""
Kind = Literal["requests", "responses", "streams"]


class Input(NamedTuple):
    kind: Kind
    protocol: str
    chunks: list[bytes]
    """A body is one chunk. A stream has one for each event, as a live connection delivers it."""
    path: str | None = None


class _Request(msgspec.Struct):
    path: str
    body: msgspec.Raw


class _Response(msgspec.Struct):
    status: int
    body: str


class _Exchange(msgspec.Struct):
    protocol: Protocol
    request: _Request | None = None
    response: _Response | None = None


def recorded(folder: Path) -> Iterator[Input]:
    for path in sorted(folder.glob("*.jsonl")):
        lines = path.read_bytes().removeprefix(b"\xef\xbb\xbf")
        for exchange in msgspec.json.Decoder(_Exchange).decode_lines(lines):
            if sent := exchange.request:
                yield Input("requests", exchange.protocol, [_compact(bytes(sent.body))], sent.path)
            if exchange.response and exchange.response.status < 400:
                yield _response(exchange.protocol, exchange.response.body.encode())


def golden() -> Iterator[Input]:
    for path in sorted(CORPUS.glob("*/*/wire/*.request.json")):
        protocol = Protocol(path.name.partition(".")[0])
        yield Input("requests", protocol, [_compact(path.read_bytes())], plain_path(protocol))
    for path in sorted(CORPUS.glob("*/*/wire/*.response.*")):
        yield _response(path.name.partition(".")[0], path.read_bytes())


def _response(protocol: str, body: bytes) -> Input:
    if body.lstrip().startswith(b"{"):
        return Input("responses", protocol, [body])
    return stream_input(protocol, body)


def stream_input(protocol: str, stream: bytes) -> Input:
    return Input("streams", protocol, usual_framing(Protocol(protocol)).split(stream))


def _compact(body: bytes) -> bytes:
    return jsonio.dumps(jsonio.loads(body))


def conversions(inputs: list[Input], kind: Kind) -> list[tuple[Input, str]]:
    """Each input of a kind, with each protocol other than the one that it is in."""
    chosen = [item for item in inputs if item.kind == kind and item.protocol in PROTOCOLS]
    return [(item, target) for item in chosen for target in PROTOCOLS if target != item.protocol]
