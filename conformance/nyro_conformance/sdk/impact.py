"""Which golden cases a difference touches: those with a wire file that one schema takes and the other does not."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from nyro_conformance.corpus.case import Golden
from nyro_conformance.framing import parsed
from nyro_conformance.pointers import dig
from nyro_conformance.protocols.registry import spec_of
from nyro_conformance.schemas.shapes import Document
from nyro_conformance.schemas.walk import Fault, Problem, Walk, camel
from nyro_conformance.sdk.comparison import Difference
from nyro_ir.protocol import Protocol

_Mark = tuple[str, str, str]
"""What changed, its name, and what it is in: the SDK's type for a field, and the key for a tag or a value."""


def messages(name: str, data: bytes) -> Iterator[tuple[str, Any]]:
    """The kind and the body of each message in a wire file, which is named `PROTOCOL.KIND.SUFFIX`."""
    protocol, kind, suffix = name.split(".")
    if suffix != "json":
        events = spec_of(Protocol(protocol)).framings[0].read(data)
        yield from (("event", event.payload) for event in events if event.payload is not None)
    elif kind == "error":
        yield kind, dig(parsed(data), "body")
    else:
        yield kind, parsed(data)


class Impact:
    def __init__(self, protocol: Protocol, old: Document, new: Document, goldens: Iterable[Golden]) -> None:
        schemas = spec_of(protocol).validity.schemas
        self._reads_protobuf = schemas is not None and schemas.reads_protobuf
        self._cases: dict[_Mark, set[str]] = defaultdict(set)
        for golden in goldens:
            for kind, body in _messages_in(golden, protocol):
                before, after = self._faults(old, kind, body), self._faults(new, kind, body)
                for key in before.keys() ^ after.keys():
                    self._cases[self._mark(before.get(key) or after[key])].add(golden.id)

    def cases(self, difference: Difference) -> set[str]:
        holders: Iterable[str] = difference.owners
        if difference.what != "field":
            holders = difference.place.keys[-1:] or ("",)
        marks = ((difference.what, difference.name, holder) for holder in holders)
        return {case for mark in marks for case in self._cases.get(mark, ())}

    def _faults(self, document: Document, kind: str, body: Any) -> dict[object, Fault]:
        faults = Walk(protojson=self._reads_protobuf).faults(document.roots[kind], body)
        return {(fault.problem, fault.path): fault for fault in faults}

    def _mark(self, fault: Fault) -> _Mark:
        # The top of a message has no key, and nor has what holds it.
        keys = ["", "", *(step for step in fault.path if type(step) is str)]
        if self._reads_protobuf:
            keys = list(map(camel, keys))
        if fault.problem is Problem.UNKNOWN_TAG:
            return "type", fault.value, keys[-2]
        if fault.problem is Problem.UNKNOWN_VALUE:
            return "value", fault.value, keys[-1]
        return "field", keys[-1], fault.owner


def _messages_in(golden: Golden, protocol: Protocol) -> Iterator[tuple[str, Any]]:
    for name, data in golden.files.items():
        if name.startswith(f"{protocol}."):
            yield from messages(name, data)
