"""The fields and stop reasons that belong to other protocols. One that none of them has may be new."""

from functools import cache

from nyro_conformance.protocols.registry import spec_of
from nyro_conformance.schemas.store import document, has_document, snapshots
from nyro_ir.jsonio import snake_case
from nyro_ir.protocol import Protocol


@cache
def fields_of(protocol: Protocol) -> frozenset[str]:
    """The top-level fields of a request, in any snapshot of the SDK's types."""
    validity = spec_of(protocol).validity
    schemas = validity.schemas
    if schemas is None:
        return validity.undeclared_fields
    names: set[str] = set()
    for snapshot in snapshots():
        for file in (schemas.file, *schemas.files_by_header.values()):
            if has_document(snapshot, file):
                names.update(*(record.members for record in document(snapshot, file).roots["request"].records))
    if schemas.reads_protobuf:
        names |= set(map(snake_case, names))
    return validity.undeclared_fields | names


@cache
def foreign_fields(protocol: Protocol, origin: Protocol | None) -> frozenset[str]:
    return frozenset[str]().union(*map(fields_of, _others(protocol, origin))) - fields_of(protocol)


@cache
def foreign_stops(protocol: Protocol, origin: Protocol | None) -> frozenset[str]:
    words = spec_of(protocol).validity.words
    stops = {stop for other in _others(protocol, origin) for stop in spec_of(other).validity.words.stops}
    if words.ignores_case:
        known = {stop.upper() for stop in words.stops}
        return frozenset(stop for stop in stops if stop.upper() not in known)
    return frozenset(stops - words.stops)


def _others(protocol: Protocol, origin: Protocol | None) -> tuple[Protocol, ...]:
    """Not all the registered protocols, or a new one would change the verdicts on routes that it is no part of."""
    usual = spec_of(protocol).validity.mistaken_for
    return usual if origin is None else (*usual, origin)
