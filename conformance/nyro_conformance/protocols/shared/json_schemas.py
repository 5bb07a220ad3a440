"""What an API that reads JSON Schema finds wrong with one."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from nyro_conformance.pointers import dig
from nyro_conformance.rules import ABSENT, Change, FaultKind, Feature, Rule, Violation
from nyro_ir.jsonio import JsonObject, escape

Flaw = tuple[str, str]
"""The keyword at fault, which may be missing, and the rest of a sentence about the schema."""
Check = Callable[[JsonObject], Flaw | None]

COMBINATORS = ("anyOf", "oneOf", "allOf")
SCHEMA_CHANGED = (FaultKind(Feature.TOOL, Change.CHANGED), FaultKind(Feature.FORMAT, Change.CHANGED))
"""A schema that lost a keyword on its way is not also blamed for lacking it."""

_TYPES = ("object", "array", "string", "number", "integer", "boolean", "null")
_HOLD_NAMED = ("properties", "patternProperties", "$defs", "definitions")
_HOLD_UNNAMED = (*COMBINATORS, "items", "prefixItems", "additionalProperties", "not", "if", "then", "else")
_NUMBERS = (
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
    *("minItems", "maxItems", "minLength", "maxLength", "minProperties", "maxProperties"),
)
_KINDS: dict[str, tuple[type, ...]] = {
    "properties": (dict,),
    **dict.fromkeys(("required", "enum", *COMBINATORS), (list,)),
    **dict.fromkeys(_NUMBERS, (int, float)),
}


def within(pointer: str, schema: Any) -> Iterator[tuple[str, JsonObject]]:
    """A schema and all within it, each after its pointer. A property that is named like a keyword is none."""
    pending = [(pointer, schema)]
    while pending:
        place, node = pending.pop()
        if type(node) is not dict:
            continue
        yield place, node
        below: list[tuple[str, Any]] = []
        for key, value in node.items():
            if key in _HOLD_NAMED and type(value) is dict:
                below += [(f"{place}/{key}/{escape(name)}", child) for name, child in value.items()]
            elif key in _HOLD_UNNAMED and type(value) is list:
                below += [(f"{place}/{key}/{index}", child) for index, child in enumerate(value)]
            elif key in _HOLD_UNNAMED:
                below.append((f"{place}/{key}", value))
        pending += reversed(below)


def has_type(schema: Any, name: str) -> bool:
    kind = dig(schema, "type")
    return kind == name or (type(kind) is list and name in kind)


def first_flaw(rule: Rule, nodes: Iterable[tuple[str, Any]], *checks: Check) -> Violation | None:
    """A schema that was not translated is wrong all over, and is one fault."""
    for place, node in nodes:
        for check in checks if type(node) is dict else ():
            if flaw := check(node):
                key, predicate = flaw
                quoted_at = f"{place}/{key}" if key in node else place
                message = f"The schema at {place} {predicate}."
                return rule(message, received=node.get(key, node or ABSENT), received_at=quoted_at)
    return None


def misspelling(node: JsonObject) -> Flaw | None:
    """What JSON Schema's own metaschema refuses, such as OpenAPI's types in capitals and protobuf's quoted counts."""
    kind = node.get("type", "object")
    if any(name not in _TYPES for name in (kind if type(kind) is list else [kind])):
        return "type", "has a `type` that JSON Schema does not know"
    for key, value in node.items():
        if key in _KINDS and type(value) not in _KINDS[key]:
            return key, f"has a value for `{key}` that JSON Schema does not allow"
    return None


def open_object(node: JsonObject) -> Flaw | None:
    if has_type(node, "object") and node.get("additionalProperties") is not False:
        return "additionalProperties", "lacks `additionalProperties: false`"
    return None


def without(keywords: Iterable[str], where: str) -> Check:
    def check(node: JsonObject) -> Flaw | None:
        for key in keywords:
            if key in node:
                return key, f"has `{key}`, which the API refuses {where}"
        return None

    return check
