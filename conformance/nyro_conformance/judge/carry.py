"""The carry table: what may be lost between two protocols. The data is `golden/carry.toml`."""

import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import NamedTuple

from nyro_conformance.location import GOLDEN
from nyro_ir.protocol import Protocol

_EXACTING = ContextVar("exacting", default=False)


class Carry(NamedTuple):
    """What one leg owes for one feature."""

    sent: bool
    """The source protocol has a place for it, so its wire file holds it."""
    owed: bool
    """Its absence is a fault. If it does arrive it must be right, owed or not."""
    wished: bool
    """It is not owed, but its absence is a lesser finding."""
    declinable: bool
    """A clean refusal is a right answer."""
    rewrites: frozenset[str]


class Leg(NamedTuple):
    """One direction of a route: client to upstream for the request, and back for the answer."""

    source: Protocol
    target: Protocol

    @property
    def is_native(self) -> bool:
        return self.source == self.target

    def carry(self, feature: str) -> Carry:
        carry = _carry(feature, self.source, self.target)
        return carry._replace(owed=carry.sent) if _EXACTING.get() else carry


@contextmanager
def exacting() -> Iterator[None]:
    """Within this, all that was sent is owed. What then goes missing, and otherwise does not, is an allowed loss."""
    token = _EXACTING.set(True)
    try:
        yield
    finally:
        _EXACTING.reset(token)


@cache
def table() -> dict[str, dict[str, str]]:
    features: dict[str, dict[str, str]] = tomllib.loads((GOLDEN / "carry.toml").read_text("utf-8"))["features"]
    return features


@cache
def _carry(feature: str, source: Protocol, target: Protocol) -> Carry:
    """A case is authored for no protocol, so the entry of the one that it was written to counts as well."""
    entries = {table()[feature][source], table()[feature][target]}
    lossy = {"none", "dialect"} if source == target else {"none", "dialect", "may"}
    return Carry(
        sent=table()[feature][source] != "none",
        owed=entries.isdisjoint(lossy),
        wished=source == target and entries == {"dialect"},
        declinable=table()[feature][target] == "reject",
        rewrites=frozenset(entry.removeprefix("as:") for entry in entries if entry.startswith("as:")),
    )
