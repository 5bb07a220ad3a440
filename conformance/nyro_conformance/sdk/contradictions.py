"""Entries of the carry table that say a protocol has no place for a feature, where its SDK's types show one."""

import re
from collections.abc import Iterator

import msgspec

from nyro_conformance.protocols.shared.carry import carry_table
from nyro_conformance.schemas.shapes import Document
from nyro_conformance.sdk.snapshot import Snapshot
from nyro_conformance.sdk.sources import sources
from nyro_ir.protocol import Protocol


class Contradiction(msgspec.Struct):
    protocol: Protocol
    feature: str
    members: list[str]
    """As `TYPE.member`, or `TYPE.member=word`."""


def contradictions(snapshot: Snapshot) -> Iterator[Contradiction]:
    """A gateway owes nothing to a beta, so its types do not count."""
    for protocol, source in sources().items():
        lacking = [feature for feature, row in carry_table()["features"].items() if row.get(protocol) == "none"]
        for declared in source.declarations:
            if declared.is_beta or not snapshot.has(declared.schema_name):
                continue
            document = snapshot.document(declared.schema_name)
            for feature in lacking:
                if members := places_for(feature, document):
                    yield Contradiction(protocol, feature, members)


def places_for(feature: str, document: Document) -> list[str]:
    place = carry_table()["places"][feature]
    pattern = re.compile(place["pattern"], re.IGNORECASE)
    names = []
    for record in document.records(place["kind"]):
        for key, shape in record.members.items():
            names += [f"{record.name}.{key}", *(f"{record.name}.{key}={word}" for word in sorted(shape.words))]
    return list(filter(pattern.search, names))
