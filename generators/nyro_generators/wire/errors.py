"""Errors as a vendor or a proxy in front of it sends them, each with the kind that it means."""

from typing import Any, NamedTuple

from nyro_conformance.protocols.facts.samples import ErrorForm
from nyro_conformance.sampling.dice import Dice
from nyro_conformance.sampling.templates import TemplateWriter, word
from nyro_generators.registry import samples_of
from nyro_ir import AiErrorKind as Kind
from nyro_ir.jsonio import JsonObject
from nyro_ir.protocol import Protocol

_PROXY_STATUSES = (
    (502, Kind.SERVER_ERROR),
    (402, Kind.QUOTA_EXCEEDED),
    (408, Kind.TIMEOUT),
    (418, Kind.UNKNOWN),
    (422, Kind.INVALID_REQUEST),
    (429, Kind.RATE_LIMIT_ERROR),
    (503, Kind.SERVICE_UNAVAILABLE),
)
_PROXY_BODY = (b"<html>No.</html>", b"", b"\xff\xfe", {"detail": word}, {"error": word})
_DELAYS: tuple[tuple[dict[str, str], float | None], ...] = (
    ({}, None),
    ({"Retry-After": "7"}, 7.0),
    ({"retry-after": "0"}, 0.0),
    ({"retry-after-ms": "1500"}, 1.5),
)


class Error(NamedTuple):
    protocol: Protocol
    status: int
    headers: dict[str, str]
    body: Any
    kind: Kind
    retry_after: float | None


def roll_error(dice: Dice, protocol: Protocol) -> Error:
    samples = samples_of(protocol).errors
    writer = TemplateWriter(dice, quirks=True)
    headers, delay = dice.pick(_DELAYS)
    if dice.chance(20):
        status, kind = dice.pick(_PROXY_STATUSES)
        return Error(protocol, status, headers, writer.write(_PROXY_BODY), kind, delay)
    if samples.blocked_prompt is not None and dice.chance(8):
        return Error(protocol, 200, {}, samples.blocked_prompt, Kind.CONTENT_FILTERED, None)
    form = dice.pick(samples.forms)
    return Error(protocol, form.status, form.headers | headers, error_body(writer, form), form.kind, delay)


def error_body(writer: TemplateWriter, form: ErrorForm) -> JsonObject:
    body: JsonObject = writer.write(form.body(f"{writer.word()} {writer.values.text()}"))
    return body
