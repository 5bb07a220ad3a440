"""The lines that a converter's program reads and writes."""

import base64
import json
from typing import Annotated, Any, Literal

import msgspec

from nyro_conformance.exchange import Reply, Request, lower_names
from nyro_conformance.harness.converters.driver import Broken, Converted, Refused, Unsupported
from nyro_conformance.plain_text import clip
from nyro_conformance.routes import Route
from nyro_ir.jsonio import JsonObject

Member = Literal["body", "chunks"]
_QUOTED = 120


class ReplyLine(msgspec.Struct):
    """Its methods raise `Refused` or `Unsupported` if it says so."""

    body: str | None = None
    chunks: list[bytes] | None = None
    path: str | None = None
    status: Annotated[int, msgspec.Meta(ge=200, le=599)] | None = None
    headers: dict[str, str] | None = None
    refused: str | None = None
    unsupported: bool | None = None

    def as_message(self) -> Converted:
        self._raise_refusal()
        assert self.body is not None
        headers = None if self.headers is None else lower_names(self.headers)
        # A lone surrogate can only stand in a JSON string, where its escape means the same.
        return Converted(self.body.encode("utf-8", "backslashreplace"), self.path, self.status, headers)

    def as_stream(self) -> bytes:
        self._raise_refusal()
        assert self.chunks is not None
        return b"".join(self.chunks)

    def _raise_refusal(self) -> None:
        if self.unsupported:
            raise Unsupported("the converter said so")
        if self.refused is not None:
            raise Refused(self.refused)


def request_line(route: Route, asked: Request) -> bytes:
    return _line("request", route.client, route.upstream, **_request(asked))


def response_line(route: Route, reply: Reply, asked: Request) -> bytes:
    op = "response" if reply.is_success else "error"
    members = {"status": reply.status, "headers": reply.headers, "body": reply.body.decode("utf-8", "replace")}
    return _line(op, route.upstream, route.client, **members, request=_request(asked))


def stream_line(route: Route, chunks: list[bytes], asked: Request) -> bytes:
    encoded = [base64.b64encode(chunk).decode() for chunk in chunks]
    return _line("stream", route.upstream, route.client, chunks=encoded, request=_request(asked))


def read_reply(line: bytes, needed: Member) -> ReplyLine:
    """Raises `Broken` for a line that is no reply."""
    try:
        reply = msgspec.convert(json.loads(line), ReplyLine)
    except msgspec.ValidationError as error:
        raise _rubbish(line, str(error).replace("`$.", "`")) from None
    except (ValueError, RecursionError):
        raise _rubbish(line, "it is not JSON, and a log belongs on standard error") from None
    if getattr(reply, needed) is None and reply.refused is None and not reply.unsupported:
        raise _rubbish(line, f"it has no `{needed}`")
    return reply


def _line(op: str, source: str, target: str, **members: Any) -> bytes:
    """In ASCII, since some languages end a line at U+2028 or read their input in the locale's encoding."""
    return json.dumps({"op": op, "source": source, "target": target, **members}).encode() + b"\n"


def _request(request: Request) -> JsonObject:
    headers = {name: value for name, value in request.headers.items() if name != "content-encoding"}
    return {"path": request.path, "headers": headers, "body": request.body.decode("utf-8", "replace")}


def _rubbish(line: bytes, why: str) -> Broken:
    shown = clip(line[: _QUOTED * 4].decode("utf-8", "replace").strip(), _QUOTED)
    return Broken(f"wrote a line that is no reply ({why}): {shown}")
