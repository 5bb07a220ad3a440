"""Gemini's `Schema`: the subset of OpenAPI that `parameters` and `responseSchema` take."""

from collections.abc import Iterator
from typing import Any

from nyro_conformance.pointers import dig, string
from nyro_conformance.protocols.gemini.protobuf_json import camel
from nyro_conformance.protocols.shared.json_schemas import SCHEMA_CHANGED
from nyro_conformance.protocols.shared.members import entries, located
from nyro_conformance.rules import MUST, Change, Feature, Harm, RuleSet, Side, Violation
from nyro_ir.jsonio import JsonObject, escape

RULES = RuleSet(Side.REQUEST, Feature.TOOL, Harm.BREAKAGE)
SCHEMA = RULES.add(
    "api.gemini.schema",
    MUST,
    Change.INVALID,
    "A Schema has only Schema's keys and types, and no JSON Schema twin beside it.",
    'Schema in @google/genai, and the recorded refusal "Unknown name exclusiveMinimum"; BerriAI/litellm#14155',
    title="A schema is sent to Gemini with what its Schema type lacks",
)
INCOMPLETE = RULES.add(
    "api.gemini.incomplete-schema",
    MUST,
    Change.INVALID,
    "In a Schema an array has `items`, an enum has values and a fitting type, and what is required is a property.",
    'the refusals "items: missing field", "required[0]: property is not defined", "enum: only allowed for STRING type" '
    '(decolua/9router#380) and "should be non-empty for STRING type with enum format" (elastic/kibana#286302)',
    title="A schema lacks what Gemini needs",
    follows=SCHEMA_CHANGED,
)

_KEYS = frozenset(
    (
        *("type", "format", "title", "description", "nullable", "default", "example", "enum", "anyOf"),
        *("items", "minItems", "maxItems", "minLength", "maxLength", "pattern", "minimum", "maximum"),
        *("properties", "required", "minProperties", "maxProperties", "propertyOrdering"),
    )
)
_TYPES = ("TYPE_UNSPECIFIED", "STRING", "NUMBER", "INTEGER", "BOOLEAN", "ARRAY", "OBJECT", "NULL")
_TAKE_NO_ENUM = ("NONE", "BOOLEAN", "ARRAY", "OBJECT")
"""The first stands for no type. The SDK shows an enum of the type INTEGER, with its values in quotes."""


def check_schema_slot(
    pointer: str, holder: JsonObject, key: str, twin: str, host_keywords: frozenset[str]
) -> Iterator[Violation]:
    """The first thing wrong with the `Schema` under `key`: one unlowered JSON Schema is one fault."""
    if holder.get(key) is None:
        return
    if holder.get(twin) is not None:
        yield SCHEMA(f"The value at {pointer} has both `{key}` and `{twin}`.", received_at=pointer)
        return
    pending = [(f"{pointer}/{key}", holder[key])]
    while pending:
        place, value = pending.pop()
        if problem := _flaw(value, _KEYS | host_keywords):
            yield SCHEMA(f"The schema at {place} {problem}.", received=value, received_at=place)
            return
        schema = camel(value)
        if gap := _gap(schema):
            yield INCOMPLETE(f"The schema at {place} {gap}.", received=value, received_at=place)
            return
        if type(properties := schema.get("properties")) is dict:
            pending += [(f"{place}/properties/{escape(name)}", child) for name, child in properties.items()]
        pending += located(schema, "anyOf", place)
        if schema.get("items") is not None:
            pending.append((f"{place}/items", schema["items"]))


def _gap(schema: JsonObject) -> str | None:
    if string(schema, "type").upper() == "ARRAY" and schema.get("items") is None:
        return "is an array without `items`"
    if entries(schema, "enum") and str(schema.get("type")).upper() in _TAKE_NO_ENUM:
        return "has an `enum`, and no type that takes one"
    if schema.get("format") == "enum" and not entries(schema, "enum"):
        return "has the format `enum`, and no values"
    for name in entries(schema, "required"):
        if type(name) is str and dig(schema, "properties", name) is None:
            return f"requires {name!r}, which is not one of its properties"
    return None


def _flaw(value: Any, keys: frozenset[str]) -> str | None:
    if type(value) is not dict:
        return "is not an object"
    schema = {key: member for key, member in camel(value).items() if member is not None}
    if unknown := [key for key in schema if key not in keys]:
        return f"has the keyword `{unknown[0]}`, which Schema lacks"
    kind = schema.get("type", "STRING")
    # An enum may also be given by its number.
    if type(kind) is not int and (type(kind) is not str or kind.upper() not in _TYPES):
        return "has a `type` that is not the name of one type"
    if any(type(choice) is not str for choice in entries(schema, "enum")):
        return "has an `enum` of other values than strings"
    if "" in entries(schema, "enum"):
        return "has an empty string in its `enum`"
    return None
