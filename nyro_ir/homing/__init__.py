"""The homing tables: where each wire field lives in the IR.

A row's key is the wire path. Its `home` is an attribute path of the request or response, `bag.KEY` for
`vendor.passthrough_safe`, `ingress.KEY`, or `drop`. A row with a `type` is moved by the table; one without is read
by the codec's own code. `bridged` lists the other protocols that read an Ext or bag field through a bridge.
"""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any, Literal

import msgspec

from nyro_ir.protocol import Protocol

JsonType = Literal["string", "integer", "number", "boolean", "object", "array", "strings", "any"]


class Row(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    home: str
    type: JsonType | None = None
    bridged: tuple[Protocol, ...] = ()
    deprecated: bool = False
    header: bool = False
    note: str = ""


class Table(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    request: dict[str, Row]
    response: dict[str, Row]
    usage: dict[str, str]
    """Wire paths below the usage object, and the `Usage` field of each. The codec converts the conventions."""
    stop_reasons: dict[str, str]
    """The wire's words, and the `StopReason` of each. The first word for a reason is the one that is written."""


class Departure(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    section: str
    specification: str
    here: str
    reason: str


def _load(name: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(f"{name}.toml").read_text(encoding="utf-8"))


@cache
def table(protocol: Protocol) -> Table:
    return msgspec.convert(_load(protocol), Table)


def departures() -> list[Departure]:
    """Where the IR does not follow the specification, and why."""
    return msgspec.convert(_load("departures")["departures"], list[Departure])


@cache
def request_homes(protocol: Protocol) -> dict[str, Row]:
    """The request rows by home."""
    return {row.home: row for row in table(protocol).request.values()}


@cache
def response_homes(protocol: Protocol) -> dict[str, Row]:
    return {row.home: row for row in table(protocol).response.values()}
