"""The messages to convert: a folder of recordings, or the golden corpus."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from nyro_ir import jsonio

CORPUS = Path(__file__).parents[1] / "golden" / "cases"
GEMINI_PATH = "/v1beta/models/gemini-2.5-flash:generateContent"
Kind = Literal["requests", "responses", "streams"]
_EVENT = re.compile(rb".+?(?:\r?\n\r?\n|\Z)", re.DOTALL)


class Input(NamedTuple):
    kind: Kind
    protocol: str
    chunks: list[bytes]
    """A body is one chunk. A stream has one for each event, as a live connection delivers it."""
    path: str | None = None


class _Sent(msgspec.Struct):
    path: str
    body: msgspec.Raw


class _Answered(msgspec.Struct):
    status: int
    body: str


class _Exchange(msgspec.Struct):
    protocol: str
    request: _Sent | None = None
    response: _Answered | None = None


def recorded(folder: Path) -> Iterator[Input]:
    for path in sorted(folder.glob("*.jsonl")):
        lines = path.read_bytes().removeprefix(b"\xef\xbb\xbf")
        for exchange in msgspec.json.Decoder(_Exchange).decode_lines(lines):
            if sent := exchange.request:
                yield Input("requests", exchange.protocol, [_compact(bytes(sent.body))], sent.path)
            if exchange.response and exchange.response.status < 400:
                yield _answer(exchange.protocol, exchange.response.body.encode())


def golden() -> Iterator[Input]:
    for path in sorted(CORPUS.glob("*/*/wire/*.request.json")):
        protocol = path.name.partition(".")[0]
        yield Input("requests", protocol, [_compact(path.read_bytes())], GEMINI_PATH if protocol == "gemini" else None)
    for path in sorted(CORPUS.glob("*/*/wire/*.response.*")):
        yield _answer(path.name.partition(".")[0], path.read_bytes())


def _answer(protocol: str, body: bytes) -> Input:
    if body.lstrip().startswith(b"{"):
        return Input("responses", protocol, [body])
    return Input("streams", protocol, events_of(body))


def events_of(stream: bytes) -> list[bytes]:
    return _EVENT.findall(stream)


def _compact(body: bytes) -> bytes:
    return jsonio.dumps(jsonio.loads(body))
