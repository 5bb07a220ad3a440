"""What a gateway owes on one leg of a route, and what it was let off."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from nyro_conformance.hosts.facts import Host
from nyro_conformance.protocols.registry import spec_of
from nyro_conformance.protocols.spec import ProtocolSpec
from nyro_conformance.rules import Tolerance, Violation
from nyro_ir.protocol import Protocol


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


@dataclass
class Ledger:
    """The differences of one check that are no faults."""

    losses: list[Violation] = field(default_factory=list)
    """What would be a finding if the carry table demanded it."""
    tolerances: set[Tolerance] = field(default_factory=set)


@dataclass(frozen=True)
class Leg:
    """One direction of a route: client to upstream for the request, and back for the response."""

    source: Protocol
    target: Protocol
    ledger: Ledger = field(default_factory=Ledger, compare=False)
    earlier_reasoning: tuple[str, ...] = field(default=(), compare=False)
    """Thinking and signatures that the target wrote itself. A gateway may give them back from a carrier or memory."""
    host: Host | None = None
    """Of the upstream."""

    def __iter__(self) -> Iterator[Protocol]:
        return iter((self.source, self.target))

    @property
    def sender(self) -> ProtocolSpec:
        return spec_of(self.source)

    @property
    def receiver(self) -> ProtocolSpec:
        return spec_of(self.target)

    @property
    def ends(self) -> tuple[ProtocolSpec, ProtocolSpec]:
        return self.sender, self.receiver

    @property
    def is_native(self) -> bool:
        return self.source == self.target

    def carry(self, feature: str) -> Carry:
        at_host = self.host.protocol if self.host is not None and self.host.has(feature) else None
        carry = _carry(feature, self.source, self.target, at_host)
        for refusal in self.host.refuses if self.host else ():
            if feature in refusal.loses:
                carry = carry._replace(owed=False, wished=False)
            if feature in refusal.rewrites:
                carry = carry._replace(rewrites=carry.rewrites | {refusal.rewrites[feature]})
        return carry

    def missed(self, feature: str, violation: Violation) -> Iterator[Violation]:
        """The violation if the feature is owed. If it was only sent, the ledger gets it as an allowed loss."""
        carry = self.carry(feature)
        if carry.owed:
            yield violation
        elif carry.sent:
            self.ledger.losses.append(violation)

    def missed_lesser(self, feature: str, violation: Violation) -> Iterator[Violation]:
        """As `missed`, for a violation of a `should` rule, which is also given where the feature is only wished for."""
        if self.carry(feature).wished:
            yield violation
        else:
            yield from self.missed(feature, violation)

    def tolerates(self, tolerance: Tolerance, applies: object = True) -> bool:
        """Whether it `applies`, in which case the result will name it. Ask only where it decides a comparison."""
        if applies:
            self.ledger.tolerances.add(tolerance)
        return bool(applies)


@cache
def _carry(feature: str, source: Protocol, target: Protocol, at_host: Protocol | None) -> Carry:
    """A case is authored for no protocol, so the entry of the one that it was written to counts as well.

    `at_host` is the protocol that has the feature thanks to the upstream's host.
    """
    of_source, of_target = ("must" if end == at_host else spec_of(end).carry[feature] for end in (source, target))
    entries = {of_source, of_target}
    lossy = {"none", "dialect"} if source == target else {"none", "dialect", "may", "should"}
    is_wished_across = (of_target == "should" and of_source != "none") or (of_source, of_target) == ("should", "must")
    wished = entries == {"dialect"} if source == target else is_wished_across
    return Carry(
        sent=of_source != "none",
        owed=entries.isdisjoint(lossy),
        wished=wished,
        declinable=of_target == "reject",
        rewrites=frozenset(entry.removeprefix("as:") for entry in entries if entry.startswith("as:")),
    )
