"""Other ways to write the same schemas, with the API's own type of schema."""

from collections.abc import Callable
from typing import Any

from nyro_conformance.protocols.facts.variants import Draft
from nyro_conformance.protocols.gemini.variants.places import JSON_SCHEMA_TWINS, schema_holders
from nyro_conformance.protocols.shared.variants import tools
from nyro_conformance.protocols.shared.variants.kinds import toward_upstream
from nyro_conformance.protocols.shared.variants.wire import members
from nyro_ir.jsonio import JsonObject

_KEYWORDS = frozenset(
    {
        *("anyOf", "default", "description", "enum", "example", "format", "items", "nullable", "pattern"),
        *("properties", "propertyOrdering", "required", "title", "type", "minimum", "maximum"),
        *("minItems", "maxItems", "minLength", "maxLength", "minProperties", "maxProperties"),
    }
)


def _lowered(schema: Any) -> JsonObject:
    """As much of a JSON Schema as the API's own type can say."""
    node = dict(schema) if type(schema) is dict else {}
    if "const" in node:
        node["enum"] = [node["const"]]
    if type(node.get("type")) is list:
        node |= _lowered_types(node.pop("type"))
    if "oneOf" in node:
        node["anyOf"] = node["oneOf"]
    values = [value for value in node.pop("enum", ()) if value not in (None, "")]
    if values and all(type(value) is str for value in values):
        node |= {"type": "string", "enum": values}
    if "properties" in node:
        node["properties"] = {name: _lowered(one) for name, one in node["properties"].items()}
    if "required" in node:
        node["required"] = [name for name in node["required"] if name in node.get("properties", ())]
    if "items" in node:
        node["items"] = _lowered(node["items"])
    elif node.get("type") == "array":
        node["items"] = {"type": "string"}
    if "anyOf" in node:
        node["anyOf"] = [_lowered(one) for one in node["anyOf"]]
    return {key: value for key, value in node.items() if key in _KEYWORDS}


def _lowered_types(names: list[str]) -> JsonObject:
    lowered: JsonObject = {"nullable": True} if "null" in names else {}
    choices = [{"type": name} for name in names if name != "null"]
    if len(choices) == 1:
        return lowered | choices[0]
    return lowered | {"anyOf": choices}


def _respell_types(body: JsonObject, spell: Callable[[str], str]) -> None:
    for root in members(schema_holders(body), *JSON_SCHEMA_TWINS.values()):
        for schema in tools.subschemas(root):
            if type(schema.get("type")) is str:
                schema["type"] = spell(schema["type"])


@toward_upstream(tools.SCHEMAS)
def schemas_lowered_where_they_fit(draft: Draft) -> None:
    for holder, key in draft.places.schemas(draft.body):
        if _lowered(holder[key]) == holder[key]:
            holder[JSON_SCHEMA_TWINS[key]] = holder.pop(key)


@toward_upstream(tools.SCHEMAS)
def schemas_lowered_in_capitals(draft: Draft) -> None:
    """Only a translation may drop what the API's own type lacks."""
    if not draft.is_native:
        for holder, key in draft.places.schemas(draft.body):
            schema = holder.pop(key)
            holder[JSON_SCHEMA_TWINS[key]] = _lowered(tools.inlined(schema, schema))
    _respell_types(draft.body, str.upper)


@toward_upstream("schemas/gemini-*,formats/gemini-*,spellings/gemini-*")
def schema_types_in_lower_case(draft: Draft) -> None:
    _respell_types(draft.body, str.lower)


REWRITES = (
    schemas_lowered_where_they_fit,
    schemas_lowered_in_capitals,
    schema_types_in_lower_case,
)
