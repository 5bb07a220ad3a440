"""A finding shows what the two requests really held, and not the values into which the judge decoded them."""

from typing import Any, NamedTuple

from nyro_conformance.framing import parsed
from nyro_conformance.judge.request.wire_places import WirePlaces, holder_of
from nyro_conformance.pointers import nodes, same_json
from nyro_conformance.rules import ABSENT, Violation


class _Quote(NamedTuple):
    value: Any
    pointer: str | None


def what_happened(sent: object, received: object) -> str:
    """The end of a sentence about a value that differs. An empty value counts as none."""
    if not received:
        return "was dropped"
    return "was changed" if sent else "was added"


def quoting_the_wire(violation: Violation, sent: WirePlaces, received: WirePlaces) -> Violation:
    """Each value becomes what stands at its pointer. One with no pointer, such as a header's, stays."""
    before = _quote(violation.sent, violation.sent_at, sent)
    after = _quote(violation.received, violation.received_at, received)
    if before.value is not ABSENT and same_json(before.value, after.value):
        after = _with_surroundings(after, received)
    return violation._replace(
        sent=before.value, sent_at=before.pointer, received=after.value, received_at=after.pointer
    )


def _quote(value: Any, pointer: str | None, places: WirePlaces) -> _Quote:
    if not pointer:
        return _Quote(ABSENT if value is None else value, pointer)
    written = places.value_at(pointer)
    if value is ABSENT or value is None:
        return _Quote(written, pointer)
    # Of texts that were joined, only one is meant.
    if type(value) is type(written) is str and value and value in written and not written.startswith("data:"):
        return _Quote(value, pointer)
    spellings = [_Quote(node, at) for at, node in nodes(written, pointer) if _spells(node, value)]
    return spellings[0] if len(spellings) == 1 else _Quote(written, pointer)


def _spells(node: Any, value: Any) -> bool:
    """Some protocols write a call's arguments as JSON text."""
    if type(node) is str and type(value) is dict:
        return same_json(parsed(node), value)
    return same_json(node, value)


def _with_surroundings(quote: _Quote, places: WirePlaces) -> _Quote:
    """A value that arrived as it was says nothing by itself. The object round it has its role, type or partner."""
    pointer = holder_of(quote.pointer)
    if pointer and type(holder := places.value_at(pointer)) is dict:
        return _Quote(holder, pointer)
    return _Quote(ABSENT, quote.pointer)
