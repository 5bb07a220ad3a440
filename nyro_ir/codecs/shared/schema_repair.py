"""A tool's schema, in the shape that a target takes."""

import re
from typing import Any

from nyro_ir.jsonio import JsonObject, copy, dumps_text
from nyro_ir.schemas import has_type, referent, subschemas

_UNIONS = ("anyOf", "oneOf", "allOf")
_PROPERTY_ESCAPE = re.compile(r"(?<!\\)(\\\\)*\\[pP]\{")


def with_plain_root(schema: JsonObject, refused: list[str]) -> JsonObject:
    """One object with the properties of every alternative. The description keeps the keywords that had to go."""
    flat = {"type": "object"} | {key: value for key, value in schema.items() if key not in refused}
    forms: dict[str, list[Any]] = {}
    required = _required(schema)
    for key in refused:
        if key not in _UNIONS or type(schema[key]) is not list:
            continue
        options = [referent(option, schema) or option for option in schema[key] if type(option) is dict]
        for option in options:
            for name, form in _properties(option).items():
                if form not in forms.setdefault(name, []):
                    forms[name].append(form)
            required += [name for name in _required(option) if key == "allOf" or _all_require(options, name)]
    properties = flat["properties"] = dict(_properties(schema))
    for name, found in forms.items():
        properties.setdefault(name, found[0] if len(found) == 1 else {"anyOf": found})
    if required:
        flat["required"] = list(dict.fromkeys(required))
    describe(flat, {key: schema[key] for key in refused})
    return flat


def describe(node: JsonObject, keywords: JsonObject) -> None:
    """Put keywords in a schema's description, where the model still reads them."""
    said, note = node.get("description"), f"Also meets this JSON Schema: {dumps_text(keywords)}"
    node["description"] = f"{said}\n\n{note}" if said else note


def completed(schema: Any) -> Any:
    """With the empty `properties` of the root and the empty `items` of each array spelt out, which mean nothing."""
    if has_type(schema, "object") and "properties" not in schema:
        schema = schema | {"properties": {}}
    if any(map(_lacks_items, subschemas(schema))):
        schema = copy(schema)
        for node in filter(_lacks_items, list(subschemas(schema))):
            node["items"] = {}
    return schema


def without_property_escapes(schema: Any) -> Any:
    """Each pattern that has one goes into its description. A schema with none is returned as it is."""
    if any(map(_has_property_escape, subschemas(schema))):
        schema = copy(schema)
        for node in filter(_has_property_escape, list(subschemas(schema))):
            describe(node, {"pattern": node.pop("pattern")})
    return schema


def _has_property_escape(node: JsonObject) -> bool:
    pattern = node.get("pattern")
    return type(pattern) is str and _PROPERTY_ESCAPE.search(pattern) is not None


def _lacks_items(node: JsonObject) -> bool:
    return "items" not in node and has_type(node, "array")


def _properties(schema: JsonObject) -> JsonObject:
    properties = schema.get("properties")
    return properties if type(properties) is dict else {}


def _required(schema: JsonObject) -> list[str]:
    names = schema.get("required")
    return [name for name in names if type(name) is str] if type(names) is list else []


def _all_require(options: list[JsonObject], name: str) -> bool:
    return all(name in _required(option) for option in options)
