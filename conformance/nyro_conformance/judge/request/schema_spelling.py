"""The spellings of a schema that mean the same.

The encoders have code for this too. The judge does not use it, or it would share their mistakes.
"""

import re
from collections.abc import Iterator
from typing import Any

from nyro_conformance.pointers import dig
from nyro_conformance.schemas.walk import camel
from nyro_ir.jsonio import JsonObject, copy, escape

ONE_SCHEMA = (
    *("items", "contains", "unevaluatedItems", "additionalProperties", "unevaluatedProperties", "propertyNames"),
    *("not", "if", "then", "else"),
)
SCHEMAS_BY_PROPERTY = ("properties", "patternProperties", "dependentSchemas")
MANY_SCHEMAS = ("anyOf", "oneOf", "allOf", "prefixItems")
_NAMED_SCHEMAS = (*SCHEMAS_BY_PROPERTY, "$defs", "definitions")
_COUNTS = ("minItems", "maxItems", "minLength", "maxLength", "minProperties", "maxProperties")
"""They are 64-bit integers, which protobuf's JSON writes in quotes."""
_QUOTED_COUNT = re.compile(r"[0-9]{1,19}")
_HAVE_SNAKE_CASE = (*_COUNTS, "anyOf", "propertyOrdering")
_NEVER_STRICT = ("allOf", "oneOf", "not", "if", "then", "else", "dependentRequired", "dependentSchemas")
_NEVER_BESIDE_REFERENCE = ("description", "title", "default")
_NULL = {"type": "null"}
_SILENT = frozenset({"$schema", "$id", "$anchor", "$comment", "$defs", "definitions", "propertyOrdering"})
"""Keywords that constrain nothing. Definitions are read where they are referred to."""
_DEFAULTS: JsonObject = {"properties": {}, "required": [], "description": "", "additionalProperties": True, "items": {}}
_MAX_REFERENCES = 32
_UNNAMED_SCHEMAS = frozenset((*ONE_SCHEMA, *MANY_SCHEMAS, "any_of"))


def last_keyword(pointer: str) -> str:
    """Of a pointer into a schema, whose other steps are names, indexes, or parts of a keyword's value."""
    keyword, steps = "", iter(pointer.split("/")[1:])
    for step in steps:
        if step.isdecimal():
            continue
        keyword = step
        if step in _NAMED_SCHEMAS:
            next(steps, None)
        elif step not in (*ONE_SCHEMA, *MANY_SCHEMAS):
            break
    return keyword


def schemas_within(schema: Any, pointer: str = "") -> Iterator[tuple[str, JsonObject]]:
    """A schema and all within it, each with its pointer. A default, or a property named like a keyword, is none."""
    if type(schema) is list:
        for index, option in enumerate(schema):
            yield from schemas_within(option, f"{pointer}/{index}")
    if type(schema) is not dict:
        return
    yield pointer, schema
    for key, value in schema.items():
        if key in _NAMED_SCHEMAS and type(value) is dict:
            for name, named in value.items():
                yield from schemas_within(named, f"{pointer}/{key}/{escape(name)}")
        elif key in _UNNAMED_SCHEMAS:
            yield from schemas_within(value, f"{pointer}/{key}")


def nullable_flags(schema: Any) -> Iterator[str]:
    """Where only OpenAPI's `nullable` allows null."""
    for pointer, node in schemas_within(schema):
        if node.get("nullable") is True:
            with_null = dict(node)
            _allow_null(with_null)
            if with_null != node:
                yield f"{pointer}/nullable"


def in_stated_order(schema: Any) -> Any:
    """A copy with the properties of each object in the order that its `propertyOrdering` gives."""
    root = copy(schema)
    for _, node in list(schemas_within(root)):
        properties, order = node.get("properties"), node.get("propertyOrdering") or node.get("property_ordering")
        if type(properties) is dict and type(order) is list:
            listed = [name for name in order if type(name) is str and name in properties]
            node["properties"] = {name: properties[name] for name in (*listed, *properties)}
    return root


def as_json_schema(schema: Any) -> Any:
    """A copy without the spellings of OpenAPI and protobuf. No schema means an object, which some APIs want said."""
    if schema is not None and type(schema) is not dict:
        return schema
    root = {"type": "object"} | copy(schema or {})
    for _, node in list(schemas_within(root)):
        for key in list(node):
            if "_" in key and camel(key) in _HAVE_SNAKE_CASE:
                node[camel(key)] = node.pop(key)
        for key in _COUNTS:
            if key in node and _is_quoted_count(node[key]):
                node[key] = int(node[key])
        if type(node.get("type")) is str:
            node["type"] = node["type"].lower()
        if node.pop("nullable", None) is True:
            _allow_null(node)
    return root


def can_be_strict(schema: Any) -> bool:
    """Strict mode takes an object at the root, no conditions, and only closed objects that require every property."""
    if dig(schema, "type") != "object":
        return False
    for _, node in schemas_within(schema):
        if any(key in node for key in _NEVER_STRICT):
            return False
        if "$ref" in node and any(key in node for key in _NEVER_BESIDE_REFERENCE):
            return False
        if ("properties" in node or "object" in type_names(node.get("type"))) and not _is_closed(node):
            return False
    return True


def type_names(value: Any) -> list[Any]:
    return value if type(value) is list else [value]


def plain(node: JsonObject, root: Any) -> JsonObject:
    """One spelling of a node's own keywords. `root` is what its references point into."""
    node = _without_needless_union(_resolved(node, root), root)
    node = {key: value for key, value in node.items() if key not in _SILENT and (key, value) not in _DEFAULTS.items()}
    if node.get("items") is True:
        del node["items"]
    if "const" in node:
        node["enum"] = [node.pop("const")]
    if node.get("format") == "enum":
        del node["format"]
    if type(node.get("required")) is list:
        node["required"] = sorted(node["required"], key=str)
    names = node.get("type")
    if type(names) is list:
        node["type"] = names[0] if len(names) == 1 else sorted(names, key=str)
        if "null" in names and type(node.get("enum")) is list:
            node["enum"] = [item for item in node["enum"] if item is not None]
    return node


def _is_quoted_count(value: Any) -> bool:
    return type(value) is str and _QUOTED_COUNT.fullmatch(value) is not None


def _allow_null(node: JsonObject) -> None:
    name, values, options = node.get("type"), node.get("enum"), node.get("anyOf")
    if type(name) is str and name != "null":
        node["type"] = [name, "null"]
    if type(values) is list and None not in values:
        node["enum"] = [*values, None]
    if type(options) is list and _NULL not in options:
        node["anyOf"] = [*options, dict(_NULL)]


def _is_closed(node: JsonObject) -> bool:
    properties, required = node.get("properties") or {}, node.get("required") or []
    if node.get("additionalProperties") is not False or type(properties) is not dict or type(required) is not list:
        return False
    return properties.keys() <= {name for name in required if type(name) is str}


def _without_needless_union(node: JsonObject, root: Any) -> JsonObject:
    """An `anyOf` of one schema, of one schema and null, of bare types or of constants can be said without it."""
    options = _options(node)
    if len(options) == 1:
        node = _resolved(options[0], root) | _without(node, "anyOf")
    elif len(options) == 2 and _NULL in options:
        other = _resolved(options[1] if options[0] == _NULL else options[0], root)
        if type(other.get("type")) is str:
            node = other | _without(node, "anyOf") | {"type": [other["type"], "null"]}
    options = _options(node)
    if options and all(option.keys() == {"type"} for option in options):
        return _without(node, "anyOf") | {"type": [name for option in options for name in type_names(option["type"])]}
    if options and all(_is_constant(option) and option.get("type") == options[0].get("type") for option in options):
        values = [value for option in options for value in option.get("enum") or [option["const"]]]
        return _without(_without(options[0], "const"), "enum") | _without(node, "anyOf") | {"enum": values}
    return node


def _is_constant(option: JsonObject) -> bool:
    keys = option.keys() - {"type"}
    return keys == {"const"} or (keys == {"enum"} and type(option["enum"]) is list and bool(option["enum"]))


def _options(node: JsonObject) -> list[JsonObject]:
    options = node.get("anyOf")
    return options if type(options) is list and all(type(option) is dict for option in options) else []


def _without(node: JsonObject, key: str) -> JsonObject:
    return {name: value for name, value in node.items() if name != key}


def _resolved(node: JsonObject, root: Any) -> JsonObject:
    for _ in range(_MAX_REFERENCES):
        reference = node.get("$ref")
        if type(reference) is not str or not reference.startswith("#"):
            break
        meant = dig(root, *(step.replace("~1", "/").replace("~0", "~") for step in reference.split("/")[1:]))
        if type(meant) is not dict:
            break
        node = meant | _without(node, "$ref")
    return node
