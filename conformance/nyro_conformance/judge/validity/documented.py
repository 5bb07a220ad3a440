"""Which members a vendor documents: those that a snapshot of its SDK's types declares, betas apart."""

from functools import cache
from typing import Any

from nyro_conformance.judge.validity.schemas import unknown_keys
from nyro_conformance.protocols.registry import spec_of
from nyro_conformance.schemas.shapes import Kind, Record
from nyro_conformance.schemas.store import document, has_document, snapshots
from nyro_conformance.schemas.walk import camel
from nyro_ir.protocol import Protocol


@cache
def declared_keys(protocol: Protocol, kind: Kind) -> frozenset[str]:
    """At any depth. A member with no type is one that the corrections let through, such as a host's dialect."""
    members = (member for record in _records(protocol, kind) for member in record.members.items())
    return frozenset(key for key, shape in members if not shape.anything)


@cache
def declared_types(protocol: Protocol, kind: Kind) -> frozenset[str]:
    """The values of `type`, at any depth."""
    return frozenset(word for record in _records(protocol, kind) for word in record.words("type"))


def _records(protocol: Protocol, kind: Kind) -> list[Record]:
    schemas = spec_of(protocol).validity.schemas
    if schemas is None:
        return []
    documents = [document(name, schemas.file) for name in snapshots() if has_document(name, schemas.file)]
    return [record for one in documents for record in one.records(kind)]


def is_documented(protocol: Protocol, kind: Kind, body: Any, key: str) -> bool:
    """Whether the key is declared where the body has it, and so is all that it holds."""
    if key not in declared_keys(protocol, kind):
        return False
    return all(camel(key) not in map(camel, pointer.split("/")) for pointer in unknown_keys(protocol, kind, body))
