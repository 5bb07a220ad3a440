"""The drift report: each change between two snapshots once, with its home and the cases that it touches."""

from collections.abc import Iterator
from typing import Literal

import msgspec

from nyro_conformance.corpus.case import Golden
from nyro_conformance.sdk.comparison import Action, Difference, What, differences
from nyro_conformance.sdk.contradictions import Contradiction, contradictions
from nyro_conformance.sdk.homes import Homes
from nyro_conformance.sdk.impact import Impact
from nyro_conformance.sdk.snapshot import Snapshot
from nyro_conformance.sdk.sources import sources
from nyro_ir.protocol import Protocol


class Change(msgspec.Struct):
    protocol: Protocol
    action: Action
    what: What
    name: str
    places: list[str]
    """The nearest first."""
    sizes: tuple[int, int]
    """How many fields, types or values the first place had and has."""
    detail: str
    beta: bool
    """Only the SDK's beta types have the change."""
    home: str | None
    inherited: bool
    """It needs no decision of its own."""
    suggestion: str | None
    cases: list[str]

    @property
    def is_undecided(self) -> bool:
        return self.action == "added" and self.home is None


class Side(msgspec.Struct):
    snapshot: str | None
    sdks: dict[str, str]


class Drift(msgspec.Struct, kw_only=True):
    format: Literal[1] = 1
    old: Side = msgspec.field(name="from")
    new: Side = msgspec.field(name="to")
    changes: list[Change]
    contradictions: list[Contradiction] = []
    """Of the carry table, by the new snapshot."""


def drift(old: Snapshot, new: Snapshot, goldens: list[Golden]) -> Drift:
    merged: dict[tuple[object, ...], Change] = {}
    for change in _changes(old, new, goldens):
        # The same field on several blocks, or the same block in requests and responses, is one change.
        outcome = (change.home, change.inherited) if change.action == "added" else change.detail
        identity = change.protocol, change.action, change.what, change.name, outcome
        first = merged.setdefault(identity, change)
        first.places += [place for place in change.places if place not in first.places]
        first.cases = sorted({*first.cases, *change.cases})
    return Drift(
        old=Side(old.name, old.versions),
        new=Side(new.name, new.versions),
        changes=list(merged.values()),
        contradictions=list(contradictions(new)),
    )


def _changes(old: Snapshot, new: Snapshot, goldens: list[Golden]) -> Iterator[Change]:
    for protocol, source in sources().items():
        for declared in source.declarations:
            # A snapshot may be older than a protocol.
            if not (old.has(declared.schema_name) and new.has(declared.schema_name)):
                continue
            before, after = old.document(declared.schema_name), new.document(declared.schema_name)
            if found := list(differences(before, after)):
                impact = Impact(protocol, before, after, goldens)
                homes = Homes(protocol, source)
                yield from (_change(homes, one, impact, beta=declared.is_beta) for one in found)


def _change(homes: Homes, difference: Difference, impact: Impact, *, beta: bool) -> Change:
    home = homes.home_of(difference)
    inherited = home.inherited if home else False
    is_new = difference.action == "added" and not inherited
    return Change(
        homes.protocol,
        difference.action,
        difference.what,
        difference.name,
        [str(difference.place)],
        difference.sizes,
        difference.detail,
        beta,
        home.name if home else None,
        inherited,
        homes.suggestion(difference) if is_new else None,
        sorted(impact.cases(difference)),
    )
