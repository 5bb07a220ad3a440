"""The subset of JSON Schema to which Claude can be held: in an output format, and in a strict tool."""

import re
from collections.abc import Iterator
from typing import Any

from nyro_ir.codecs.shared.schema_repair import describe
from nyro_ir.jsonio import JsonObject, copy
from nyro_ir.schemas import has_type, referent, subschemas

_REFUSED = frozenset(
    (
        *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minLength", "maxLength"),
        *("maxItems", "uniqueItems", "contains", "minContains", "maxContains", "oneOf", "not"),
    )
)
_FORMATS = ("date-time", "time", "date", "duration", "email", "hostname", "uri", "ipv4", "ipv6", "uuid")
_ESCAPE_OR_GROUP = re.compile(r"\\.|\(\?<?[=!]")
_PLAIN_ESCAPE = re.compile(r"\\[^1-9bB]")
_DEFINITIONS = ("$defs", "definitions")


def enforceable(schema: Any) -> Any:
    """A copy with every object closed and recursion cut off. What else the subset lacks goes into descriptions."""
    schema = copy(schema)
    nodes = list(subschemas(schema))
    for node in nodes:
        _lower(node)
    if any("$ref" in node for node in nodes):
        _cut_recursion(schema)
    return schema


def _lower(node: JsonObject) -> None:
    if "oneOf" in node and "anyOf" not in node:
        node["anyOf"] = node.pop("oneOf")
    if "anyOf" in node and "properties" not in node:
        # The API takes no type beside a union, so it goes to the alternatives that have none.
        kind = node.pop("type", None)
        for option in node["anyOf"] if kind and type(node["anyOf"]) is list else ():
            if type(option) is dict and option.keys().isdisjoint(("type", "$ref")):
                option["type"] = kind
    if refused := {key: node.pop(key) for key in list(node) if _is_refused(key, node[key], node)}:
        describe(node, refused)
    if has_type(node, "object"):
        node["additionalProperties"] = False


def _is_refused(key: str, value: Any, node: JsonObject) -> bool:
    match key:
        case "minItems":
            return value not in (0, 1)
        case "format":
            return value not in _FORMATS
        case "enum":
            return type(value) is list and any(type(item) in (dict, list) for item in value)
        case "pattern":
            return not all(map(_PLAIN_ESCAPE.fullmatch, _ESCAPE_OR_GROUP.findall(str(value))))
        case "$ref":
            return not str(value).startswith("#")
        case "anyOf":
            return "properties" in node
    return key in _REFUSED


def _cut_recursion(root: JsonObject) -> None:
    """A reference that leads back to a schema which it is within becomes an empty object."""
    finished: set[int] = set()
    for start in [root, *(referent(node, root) for node in subschemas(root))]:
        if start is None or id(start) in finished:
            continue
        path = {id(start): _references(start)}
        while path:
            node = next(path[next(reversed(path))], None)
            if node is None:
                finished.add(path.popitem()[0])
            elif (target := referent(node, root)) is None or id(target) in finished:
                continue
            elif id(target) in path:
                del node["$ref"]
                node.update({"type": "object", "properties": {}, "additionalProperties": False})
            else:
                path[id(target)] = _references(target)


def _references(schema: JsonObject) -> Iterator[JsonObject]:
    """Definitions count only where they are referred to."""
    inner = list(subschemas({key: value for key, value in schema.items() if key not in _DEFINITIONS}))[1:]
    return (node for node in [schema, *inner] if "$ref" in node)
