"""Tool and output schemas: the dialect of OpenAPI 3.0 in protobuf's spelling, and strict mode."""

from collections.abc import Iterator
from typing import Any

from nyro_ir.jsonio import JsonObject, copy, snake_case

INT64_KEYS = ("minItems", "maxItems", "minLength", "maxLength", "minProperties", "maxProperties")
OPENAPI_KEYS = frozenset(
    (
        *INT64_KEYS,
        *("anyOf", "default", "description", "enum", "example", "format", "items", "maximum", "minimum", "nullable"),
        *("pattern", "properties", "propertyOrdering", "required", "title", "type"),
    )
)
_SNAKE_KEYS = {snake_case(key): key for key in OPENAPI_KEYS if not key.islower()}
_NOT_STRICT = frozenset({"allOf", "oneOf", "not", "if", "then", "else", "dependentRequired", "dependentSchemas"})
_NOT_BESIDE_REFERENCE = frozenset({"description", "title", "default"})
_HOLD_NAMED = frozenset({"properties", "$defs", "definitions"})
_HOLD_UNNAMED = frozenset({"items", "prefixItems", "anyOf", "any_of", "oneOf", "allOf", "additionalProperties"})
_HOLD_SCHEMAS = _HOLD_NAMED | _HOLD_UNNAMED
_NOT_JSON_SCHEMA = frozenset({"nullable", *_SNAKE_KEYS, *INT64_KEYS})


def subschemas(schema: Any) -> Iterator[JsonObject]:
    """A schema and all within it, in document order. A property that is named like a keyword is not one."""
    pending = [schema]
    while pending:
        node = pending.pop()
        if type(node) is not dict:
            continue
        yield node
        if _HOLD_SCHEMAS.isdisjoint(node):
            continue
        below: list[Any] = []
        for key, value in node.items():
            if key in _HOLD_NAMED and type(value) is dict:
                below += value.values()
            elif key in _HOLD_UNNAMED:
                below += value if type(value) is list else (value,)
        pending += below[::-1]


def has_type(schema: Any, name: str) -> bool:
    kind = schema.get("type") if type(schema) is dict else None
    return kind == name or (type(kind) is list and name in kind)


def referent(node: JsonObject, root: JsonObject) -> JsonObject | None:
    """The schema within `root` that a node's `$ref` names."""
    reference = node.get("$ref")
    if type(reference) is not str or not reference.startswith("#"):
        return None
    found: Any = root
    for step in reference.split("/")[1:]:
        found = found.get(step.replace("~1", "/").replace("~0", "~")) if type(found) is dict else None
    return found if type(found) is dict else None


def uses_openapi(schema: Any) -> bool:
    """Whether an OpenAPI schema would mean something else, or nothing, as JSON Schema."""
    for node in subschemas(schema):
        if "propertyOrdering" in node and _stated_order(node) != _written_order(node):
            return True
        for key in _NOT_JSON_SCHEMA.intersection(node):
            if key not in INT64_KEYS or type(node[key]) is str:
                return True
    return False


def to_json_schema(schema: Any) -> Any:
    """An OpenAPI schema as JSON Schema."""
    schema = copy(schema)
    for node in list(subschemas(schema)):
        for key in [key for key in node if key in _SNAKE_KEYS]:
            node[_SNAKE_KEYS[key]] = node.pop(key)
        if order := _stated_order(node):
            node["properties"] = {name: node["properties"][name] for name in order}
        for key in INT64_KEYS:
            if type(count := node.get(key)) is str and count.isdecimal() and len(count) < 20:
                node[key] = int(count)
        if node.pop("nullable", None) is True:
            if type(node.get("type")) is str and node["type"] != "null":
                node["type"] = [node["type"], "null"]
            for key, null in (("enum", None), ("anyOf", {"type": "null"})):
                if type(node.get(key)) is list and null not in node[key]:
                    node[key].append(null)
    return schema


def _written_order(node: JsonObject) -> list[str]:
    properties = node.get("properties")
    return list(properties) if type(properties) is dict else []


def _stated_order(node: JsonObject) -> list[str]:
    """The order in which the model is to write the properties. JSON Schema has only that of the keys."""
    names, stated = _written_order(node), node.get("propertyOrdering")
    if type(stated) is not list:
        return names
    return sorted(names, key=lambda name: stated.index(name) if name in stated else len(stated))


def meets_strict_mode(schema: Any) -> bool:
    """Strict mode wants an object at the root, and every object closed with all its properties required."""
    if type(schema) is not dict or schema.get("type") != "object":
        return False
    for node in subschemas(schema):
        if not _NOT_STRICT.isdisjoint(node):
            return False
        if "$ref" in node and not _NOT_BESIDE_REFERENCE.isdisjoint(node):
            return False
        if "properties" in node or has_type(node, "object"):
            properties, required = node.get("properties") or {}, node.get("required") or []
            if node.get("additionalProperties") is not False or type(properties) is not dict:
                return False
            if type(required) is not list or not properties.keys() <= {name for name in required if type(name) is str}:
                return False
    return True
