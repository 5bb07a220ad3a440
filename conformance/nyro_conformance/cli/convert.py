"""nyro-conformance convert"""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

import nyro_ir as ir
from nyro_conformance import files
from nyro_conformance.exceptions import SetupError
from nyro_conformance.pointers import dig, integer
from nyro_conformance.reports.plain import printable
from nyro_ir import Protocol
from nyro_ir.jsonio import MAX_BYTES, loads, pretty


class Kind(StrEnum):
    REQUEST = "request"
    RESPONSE = "response"
    STREAM = "stream"
    ERROR = "error"


_MARKS = {
    Protocol.OPENAI_CHAT: {Kind.REQUEST: ["messages"], Kind.RESPONSE: ["choices"]},
    Protocol.OPENAI_RESPONSES: {Kind.RESPONSE: ["output"], Kind.REQUEST: ["input", "previous_response_id", "prompt"]},
    Protocol.ANTHROPIC: {Kind.REQUEST: ["messages"], Kind.RESPONSE: ["content"]},
    Protocol.GEMINI: {Kind.REQUEST: ["contents"], Kind.RESPONSE: ["candidates", "promptFeedback"]},
}
"""The members by which a body's kind is known."""


def convert(
    file: Annotated[Path, typer.Argument(help="A request, response, error or stream; - for standard input.")],
    source: Annotated[Protocol, typer.Option("--from", case_sensitive=False, help="The file's protocol.")],
    target: Annotated[Protocol, typer.Option("--to", case_sensitive=False, help="The protocol to write.")],
    kind: Annotated[Kind | None, typer.Option(help="What the file holds, if that cannot be seen.")] = None,
    model: Annotated[str | None, typer.Option(help="A request's model. Gemini has it in the path.")] = None,
    status: Annotated[int | None, typer.Option(min=400, max=599, help="An error's HTTP status.")] = None,
) -> None:
    """Translate one message. The result goes to standard output, and what was lost to standard error."""
    data = sys.stdin.buffer.read(MAX_BYTES + 1) if str(file) == "-" else files.read(file)
    start = data.removeprefix(b"\xef\xbb\xbf").lstrip()
    streams = (b"data:", b"event:", b"id:", b"retry:", b":", *([b"["] if source == Protocol.GEMINI else []))
    try:
        if kind == Kind.STREAM or (kind is None and start.startswith(streams)):
            output, notes = _convert_stream(source, target, start)
        else:
            body = loads(data)
            wire = _convert_body(source, target, body, kind or _kind_of(source, body), model, status)
            output, notes = pretty(wire.body), [f"lost {loss.path}: {loss.reason}" for loss in wire.losses]
            if isinstance(wire, ir.WireRequest) and target == Protocol.GEMINI:
                notes.append(f"path {wire.path}")
            elif isinstance(wire, ir.WireResponse) and wire.status != 200:
                notes.append(f"status {wire.status}")
    except ir.NyroError as error:
        raise SetupError(f"{file}: {error}") from None
    sys.stdout.buffer.write(output)
    for note in notes:
        typer.echo(printable(note), err=True)


def _convert_stream(source: Protocol, target: Protocol, stream: bytes) -> tuple[bytes, list[str]]:
    deltas = list(ir.decode_stream(source, [stream]))
    answer = ir.fold(deltas)
    if answer.error is not None:
        notes = [f"the stream ends in an error: {answer.error.message}"]
    else:
        notes = [f"lost {loss.path}: {loss.reason}" for loss in ir.encode_response(target, answer).losses]
    return b"".join(ir.encode_stream(target, deltas)), notes


def _convert_body(
    source: Protocol, target: Protocol, body: Any, kind: Kind, model: str | None, status: int | None
) -> ir.WireRequest | ir.WireResponse:
    if kind == Kind.RESPONSE:
        return ir.convert_response(source, target, body)
    if kind == Kind.ERROR:
        # With a status of 200 the decoder goes by the body's own type and code.
        return ir.encode_error(target, ir.decode_error(source, status or integer(body, "error", "code") or 200, body))
    request = ir.decode_request(source, body)
    request.model = model or request.model
    return ir.encode_request(target, request)


def _kind_of(source: Protocol, body: Any) -> Kind:
    for kind, members in _MARKS[source].items():
        if any(dig(body, member) is not None for member in members):
            return kind
    if dig(body, "error") is not None:
        return Kind.ERROR
    names = ", ".join(member for members in _MARKS[source].values() for member in members)
    raise ir.DecodeError(f"not a message of {source}: it has none of {names} or error")
