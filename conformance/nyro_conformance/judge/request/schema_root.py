"""A tool's schema with a union at its root, on its way to an API that takes only a plain object there."""

from typing import Any

from nyro_conformance.judge.carry import Leg
from nyro_conformance.judge.request.schema_spelling import plain
from nyro_conformance.pointers import dig, objects, string
from nyro_conformance.protocols.shared.json_schemas import COMBINATORS
from nyro_conformance.protocols.shared.members import entries
from nyro_ir.jsonio import JsonObject


def flattened(sent: Any, received: Any, leg: Leg) -> JsonObject | None:
    """What `sent` may become, with each free choice made as in `received`. None if it has no reason to change.

    Every property of every alternative has to arrive, and nothing may be required that some alternative does without.
    """
    if leg.is_native or type(sent) is not dict or type(received) is not dict:
        return None
    refused = [key for key in leg.receiver.requests.refused_at_tool_root if key in sent]
    refused = refused or _beyond_subset(sent, received, leg)
    if not refused or any(key in received for key in refused):
        return None
    options = {key: [plain(option, sent) for option in objects(sent, key)] for key in refused if key != "enum"}
    flat = {key: value for key, value in sent.items() if key not in refused}
    flat["properties"] = _properties([sent, *(one for some in options.values() for one in some)], received)
    if _required(sent) <= _required(received) <= _always_required(sent, options):
        flat["required"] = entries(received, "required")
    if string(sent, "description") in string(received, "description"):
        flat["description"] = string(received, "description")
    return flat


def _beyond_subset(sent: JsonObject, received: JsonObject, leg: Leg) -> list[str]:
    """The unions that the target's subset lacks, unless another kind of union took their place."""
    subset = leg.receiver.requests.schema_subset
    if subset is None or any(key in received for key in COMBINATORS):
        return []
    return [key for key in COMBINATORS if key in sent and not subset.accepts(key, sent[key])]


def _properties(schemas: list[JsonObject], received: JsonObject) -> JsonObject:
    merged: JsonObject = {}
    for schema in schemas:
        properties = schema.get("properties")
        for name, one in properties.items() if type(properties) is dict else ():
            if merged.setdefault(name, one) != one:
                # Alternatives that disagree may be joined in any way.
                merged[name] = dig(received, "properties", name) or one
    return merged


def _required(schema: JsonObject) -> set[str]:
    return {name for name in entries(schema, "required") if type(name) is str}


def _always_required(root: JsonObject, options: dict[str, list[JsonObject]]) -> set[str]:
    names = _required(root)
    for key, schemas in options.items():
        if key == "allOf":
            names = names.union(*map(_required, schemas))
        elif schemas:
            names |= set.intersection(*map(_required, schemas))
    return names
