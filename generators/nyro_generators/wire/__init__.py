"""Messages as the wire has them, from each protocol's samples. Nothing here uses a codec or a homing table."""

from typing import NamedTuple

from nyro_conformance.sampling.dice import Dice
from nyro_conformance.sampling.templates import TemplateWriter
from nyro_generators.registry import samples_of
from nyro_ir.jsonio import JsonObject
from nyro_ir.protocol import Protocol


class Request(NamedTuple):
    protocol: Protocol
    body: JsonObject
    path: str
    headers: dict[str, str]


class Answer(NamedTuple):
    protocol: Protocol
    body: JsonObject


def roll_request(dice: Dice, protocol: Protocol, *, quirks: bool = True) -> Request:
    """`quirks` are nulls, unknown keys and blocks, and snake_case keys where the API takes them."""
    samples = samples_of(protocol).requests
    writer = TemplateWriter(dice, quirks=quirks, has_two_casings=samples.accepts_snake_case)
    headers = writer.write(samples.headers)
    return Request(protocol, writer.write(samples.body), writer.write(samples.path), headers)


def roll_response(dice: Dice, protocol: Protocol, *, quirks: bool = True) -> Answer:
    return Answer(protocol, TemplateWriter(dice, quirks=quirks).write(samples_of(protocol).responses.body))
