"""Keys and tags of the client's protocol that are left inside a request to an API which refuses what it does not know.

To a schema they are only unknown, and might be new. That the client wrote them in its own protocol shows what they are.
"""

from typing import Any

from nyro_conformance.judge.carry import Leg
from nyro_conformance.judge.validity.documented import declared_keys, declared_types
from nyro_conformance.judge.validity.schemas import UNKNOWN_REQUEST_KEY, UNKNOWN_REQUEST_VALUE
from nyro_conformance.pointers import dig, nodes
from nyro_conformance.rules import Violation


def as_untranslated(defect: Violation, sent_body: Any, leg: Leg) -> Violation:
    """The refusal that the defect would draw if it came from the client's request, or else the defect."""
    schemas = leg.receiver.validity.schemas
    holder, _, key = (defect.received_at or "").rpartition("/")
    # The top-level fields have a rule of their own.
    if leg.is_native or schemas is None or schemas.refuses_unknown is None or not holder:
        return defect
    if defect.rule is UNKNOWN_REQUEST_KEY and key in declared_keys(leg.source, "request"):
        message = f"The API takes no `{key}` at {holder}."
        origins = (at for at, node in nodes(sent_body) if dig(node, key) is not None)
    elif defect.rule is UNKNOWN_REQUEST_VALUE and key == "type" and _is_type_of_client(defect.received, leg):
        message = f"The value at {holder} has the type {defect.received!r}, which the API does not have."
        origins = (at for at, node in nodes(sent_body) if dig(node, key) == defect.received)
    else:
        return defect
    if (origin := next(origins, None)) is None:
        return defect
    refusal = schemas.refuses_unknown(
        message, sent_at=f"{origin}/{key}", received=defect.received, received_at=defect.received_at
    )
    return refusal.at_member(key) if defect.rule is UNKNOWN_REQUEST_KEY else refusal


def _is_type_of_client(value: Any, leg: Leg) -> bool:
    """A client may also write a tag of the upstream's protocol, for the gateway to pass on, and that may be new."""
    return type(value) is str and value in declared_types(leg.source, "request")
