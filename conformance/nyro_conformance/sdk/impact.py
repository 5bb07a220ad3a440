"""Which golden cases a difference touches: those with a wire file that one schema takes and the other does not."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from nyro_conformance.corpus.case import Golden
from nyro_conformance.pointers import dig
from nyro_conformance.schemas.shapes import Document
from nyro_conformance.schemas.walk import Fault, Problem, Walk, camel
from nyro_conformance.sdk.comparison import Difference
from nyro_conformance.transcript import parsed, read_events
from nyro_ir.protocol import GEMINI, Protocol

_Mark = tuple[str, str, str]
"""What changed, its name, and what it is in: the SDK's type for a field, and the key for a tag or a value."""


def messages(name: str, data: bytes) -> Iterator[tuple[str, Any]]:
    """The kind and the body of each message in a wire file."""
    if name.endswith(".sse"):
        yield from (("event", event.payload) for event in read_events(data) if event.payload is not None)
    elif name.endswith("error.json"):
        yield "error", dig(parsed(data), "body")
    else:
        yield "request" if name.endswith("request.json") else "response", parsed(data)


class Impact:
    def __init__(self, protocol: Protocol, old: Document, new: Document, goldens: Iterable[Golden]) -> None:
        self._cases: dict[_Mark, set[str]] = defaultdict(set)
        walk = Walk(protojson=protocol == GEMINI)
        for golden in goldens:
            for name, data in golden.files.items():
                for kind, body in messages(name, data) if name.startswith(f"{protocol}.") else ():
                    before, after = (
                        {(fault.problem, fault.path): fault for fault in walk.faults(document.roots[kind], body)}
                        for document in (old, new)
                    )
                    for key in before.keys() ^ after.keys():
                        self._cases[_mark(before.get(key) or after[key], protocol)].add(golden.id)

    def cases(self, difference: Difference) -> set[str]:
        holders = difference.owners if difference.what == "field" else difference.place.keys[-1:] or ("",)
        marks = ((difference.what, difference.name, holder) for holder in holders)
        return {case for mark in marks for case in self._cases.get(mark, ())}


def _mark(fault: Fault, protocol: Protocol) -> _Mark:
    keys = ["", "", *(camel(step) if protocol == GEMINI else step for step in fault.path if type(step) is str)]
    if fault.problem is Problem.UNKNOWN_TAG:
        return "type", fault.value, keys[-2]
    if fault.problem is Problem.UNKNOWN_VALUE:
        return "value", fault.value, keys[-1]
    return "field", keys[-1], fault.owner
