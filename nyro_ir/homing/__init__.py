"""The homing tables: where each wire field lives in the IR.

A row's key is the wire path. Its `home` is an attribute path of the request or response, `bag.KEY` for
`vendor.passthrough_safe`, `ingress.KEY`, or `drop`. A row with a `type` is moved by the table; one without is read
by the codec's own code. An Ext or bag field reaches other protocols only through a bridge: `bridged_to_all` marks one
that is read into the IR's core, and `bridged_to` lists the codecs that read it themselves.

Each table is the file `homing.toml` in its codec's folder.
"""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any, Literal

import msgspec

from nyro_ir.codecs import codec
from nyro_ir.protocol import Protocol

JsonType = Literal["string", "integer", "number", "boolean", "object", "array", "strings", "any"]


class Row(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    home: str
    type: JsonType | None = None
    bridged_to: tuple[Protocol, ...] = ()
    bridged_to_all: bool = False
    deprecated: bool = False
    header: bool = False
    note: str = ""

    def is_bridged_to(self, other: Protocol) -> bool:
        """`other` is any protocol but the row's."""
        return self.bridged_to_all or other in self.bridged_to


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


@cache
def load(path: Path) -> Table:
    return msgspec.convert(_read(path), Table)


def table(protocol: Protocol) -> Table:
    return codec(protocol).facts.homing


def departures() -> list[Departure]:
    """Where the IR does not follow the specification, and why."""
    return msgspec.convert(_read(Path(__file__).with_name("departures.toml"))["departures"], list[Departure])


@cache
def request_homes(protocol: Protocol) -> dict[str, Row]:
    """The request rows by home."""
    return {row.home: row for row in table(protocol).request.values()}


@cache
def response_homes(protocol: Protocol) -> dict[str, Row]:
    return {row.home: row for row in table(protocol).response.values()}


def _read(path: Path) -> dict[str, Any]:
    return tomllib.loads(path.read_text(encoding="utf-8"))
