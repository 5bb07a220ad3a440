"""The top-level fields that each API documents, in any snapshot of its SDK's request types."""

from functools import cache

from nyro_conformance.schemas.store import document, snapshots
from nyro_conformance.schemas.walk import snake
from nyro_ir.protocol import ANTHROPIC, GEMINI, RESPONSES, Protocol

_UNDECLARED = {RESPONSES: {"frequency_penalty", "presence_penalty"}, GEMINI: {"model"}}
"""The APIs take these too, though no SDK declares them."""


@cache
def fields_of(protocol: Protocol) -> frozenset[str]:
    files = (protocol, "anthropic-beta") if protocol == ANTHROPIC else (protocol,)
    requests = (document(snapshot, name).roots["request"] for snapshot in snapshots() for name in files)
    names = {name for request in requests for record in request.records for name in record.members}
    if protocol == GEMINI:
        names |= set(map(snake, names))
    return frozenset(names | _UNDECLARED.get(protocol, set()))


def is_foreign(protocol: Protocol, name: str) -> bool:
    return name not in fields_of(protocol) and any(name in fields_of(other) for other in Protocol)
