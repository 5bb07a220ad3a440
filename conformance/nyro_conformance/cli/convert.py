"""nyro-conformance convert"""

import sys
from enum import StrEnum
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import nyro_ir as ir
from nyro_conformance.exceptions import SetupError
from nyro_conformance.exchange import Reply, Request
from nyro_conformance.plain_text import printable
from nyro_conformance.pointers import dig
from nyro_ir import Protocol
from nyro_ir.jsonio import loads, pretty

if TYPE_CHECKING:
    from nyro_conformance.protocols.spec import ProtocolSpec


class Kind(StrEnum):
    REQUEST = "request"
    RESPONSE = "response"
    STREAM = "stream"
    ERROR = "error"


def convert(
    file: Annotated[Path, typer.Argument(help="A request, response, error or stream; - for standard input.")],
    source: Annotated[Protocol, typer.Option("--from", case_sensitive=False, help="The file's protocol.")],
    target: Annotated[Protocol, typer.Option("--to", case_sensitive=False, help="The protocol to write.")],
    kind: Annotated[Kind | None, typer.Option(help="What the file holds, if that cannot be seen.")] = None,
    model: Annotated[str | None, typer.Option(help="A request's model, where the path has it.")] = None,
    status: Annotated[int | None, typer.Option(min=400, max=599, help="An error's HTTP status.")] = None,
) -> None:
    """Translate one message. The result goes to standard output, and what was lost to standard error."""
    from nyro_conformance.protocols.registry import spec_of

    message = _read_message(file, kind)
    try:
        kind = kind or _kind_of(spec_of(source), message)
        if kind == Kind.STREAM:
            _check_stream(spec_of(source), message.body)
            output, notes = _convert_stream(source, target, message.body)
        else:
            wire = _convert_body(spec_of(source), target, message, kind, model, status)
            output, notes = pretty(wire.body), [f"lost {loss.path}: {loss.reason}" for loss in wire.losses]
            if isinstance(wire, ir.WireRequest) and spec_of(target).recognition.path_names_model:
                notes.append(f"path {wire.path}")
            elif isinstance(wire, ir.WireResponse) and wire.status != 200:
                notes.append(f"status {wire.status}")
                judged = spec_of(target).endpoints.judged_headers
                notes += [f"header {name}: {value}" for name, value in wire.headers.items() if name in judged]
    except ir.NyroError as error:
        raise SetupError(f"{file}: {error}") from None
    sys.stdout.buffer.write(output)
    sys.stdout.buffer.flush()
    for note in notes:
        typer.echo(printable(note), err=True)


def _read_message(file: Path, kind: Kind | None) -> Request | Reply:
    from nyro_conformance.traffic.entries import Damage
    from nyro_conformance.traffic.reading import read_traffic

    entries = []
    for found in islice(read_traffic(file), 2):
        if isinstance(found.entry, Damage):
            raise SetupError(f"{found.place}: {found.entry}")
        entries.append(found.entry)
    if len(entries) > 1:
        raise SetupError(f"{file}: it holds more than one stream or message, and convert takes one; split the file")
    messages = [message for entry in entries for message in (entry.request, entry.reply) if message]
    if not messages:
        raise SetupError(f"{file}: it holds no message")
    if len(messages) > 1 and kind is None:
        raise SetupError(f"{file}: it holds a request and its answer; say which to convert with --kind")
    message = messages[0] if kind == Kind.REQUEST else messages[-1]
    if isinstance(message, Reply) and entries[0].is_status_assumed:
        message.status = None
    return message


def _check_stream(spec: "ProtocolSpec", stream: bytes) -> None:
    """The decoders pass over events that they do not know, so they would make an empty answer of any file."""
    from nyro_conformance.traffic.recognition import stream_protocol

    shown = stream_protocol(stream)
    if shown not in (None, spec.protocol):
        raise ir.DecodeError(f"it is a stream of {shown}, not of {spec.protocol}")
    if not _is_stream(spec, stream):
        raise ir.DecodeError("it is no stream")


def _is_stream(spec: "ProtocolSpec", body: bytes) -> bool:
    from nyro_conformance.traffic.sse_text import is_sse_text

    return is_sse_text(body) or spec.framing_of(body) is not None


def _convert_stream(source: Protocol, target: Protocol, stream: bytes) -> tuple[bytes, list[str]]:
    deltas = list(ir.decode_stream(source, [stream]))
    losses: list[ir.Loss] = []
    output = b"".join(ir.encode_stream(target, deltas, losses=losses))
    notes = [f"lost {loss.path}: {loss.reason}" for loss in losses]
    if error := ir.fold(deltas).error:
        notes.insert(0, f"the stream ends in an error: {error.message}")
    return output, notes


def _convert_body(
    spec: "ProtocolSpec", target: Protocol, message: Request | Reply, kind: Kind, model: str | None, status: int | None
) -> ir.WireRequest | ir.WireResponse:
    source, body = spec.protocol, loads(message.body)
    if kind == Kind.RESPONSE:
        return ir.convert_response(source, target, body)
    if kind == Kind.ERROR:
        # With a status of 200 the decoder goes by the body's own type and code.
        status = status or _error_status(message) or spec.recognition.error_status(body) or 200
        return ir.encode_error(target, ir.decode_error(source, status, body, headers=message.headers))
    path = message.path if isinstance(message, Request) else None
    request = ir.decode_request(source, body, path=path or None, headers=message.headers)
    request.model = model or request.model
    return ir.encode_request(target, request)


def _error_status(message: Request | Reply) -> int | None:
    return message.status if isinstance(message, Reply) and not message.is_success else None


def _kind_of(spec: "ProtocolSpec", message: Request | Reply) -> Kind:
    from nyro_conformance.traffic.recognition import error_protocol

    if _error_status(message):
        return Kind.ERROR
    if _is_stream(spec, message.body):
        return Kind.STREAM
    body, facts = loads(message.body), spec.recognition
    # A response may repeat members of its request.
    for kind, members in ((Kind.RESPONSE, facts.response_members), (Kind.REQUEST, facts.request_members)):
        if any(dig(body, member) is not None for member in members):
            return kind
    if facts.error_message(body) or error_protocol(body, message.headers):
        return Kind.ERROR
    names = ", ".join((*facts.request_members, *facts.response_members))
    raise ir.DecodeError(f"not a message of {spec.protocol}: it is no error, and has none of {names}")
