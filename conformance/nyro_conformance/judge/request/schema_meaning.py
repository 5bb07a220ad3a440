"""Whether a tool's or an output's JSON Schema still says the same after a gateway has respelt it."""

from collections.abc import Callable, Hashable, Iterator
from typing import Any, NamedTuple

from nyro_conformance.judge.pairing import json_key
from nyro_conformance.pointers import dig, nodes, objects, same_json
from nyro_conformance.rules import ABSENT
from nyro_conformance.transcript import parsed
from nyro_ir.jsonio import JsonObject, copy, dumps_text, escape
from nyro_ir.schemas import INT64_KEYS, OPENAPI_KEYS, subschemas, to_json_schema

_SILENT = frozenset({"$schema", "$id", "$comment", "$defs", "definitions", "propertyOrdering"})
"""Keywords that constrain nothing. Definitions are read where they are referred to."""
_DEFAULTS: JsonObject = {"properties": {}, "required": [], "description": "", "additionalProperties": True, "items": {}}
_ONE_SCHEMA = ("items", "additionalProperties", "propertyNames", "not")
_MANY_SCHEMAS = ("anyOf", "oneOf", "allOf", "prefixItems")
_OF_TYPE = ("type", "enum", "oneOf", "allOf")
"""Keywords whose lowering can call for another type."""
_CAPITAL_TYPES = ("OBJECT", "ARRAY", "STRING", "NUMBER", "INTEGER", "BOOLEAN")
_ANNOTATIONS = ("description", "title")
_MAX_REFERENCES = 32
_ANTHROPIC_KEYS = ("type", "anyOf", "allOf", "description", "title", "properties", "required", "items", "$ref")
_ANTHROPIC_FORMATS = ("date-time", "time", "date", "duration", "email", "hostname", "uri", "ipv4", "ipv6", "uuid")

Subset = Callable[[str, Any], bool]
"""Whether a target takes this keyword with this value."""


class Difference(NamedTuple):
    pointer: str
    sent: Any
    received: Any

    def __str__(self) -> str:
        verb = "was dropped" if self.received is ABSENT else "was added" if self.sent is ABSENT else "was changed"
        return f"{self.pointer or 'the whole'} {verb}"


class SchemaPair:
    """`subset` allows what the target's subset forces. `closed` allows the `additionalProperties` of strict modes."""

    def __init__(self, sent: Any, received: Any, *, subset: Subset | None, closed: bool) -> None:
        self._sent, self._received = (to_json_schema(_rooted(schema)) for schema in (sent, received))
        self._subset = subset
        self._closed = closed
        self._seen: set[Hashable] = set()
        self._entered: list[Any] = []

    def difference(self) -> Difference | None:
        return next(self._compare(self._sent, self._received, ""), None)

    def _compare(self, sent: Any, received: Any, at: str) -> Iterator[Difference]:
        if type(sent) is not dict or type(received) is not dict:
            if not same_json(sent, received):
                yield Difference(at, sent, received)
            return
        # A recursive schema comes back to a pair that is already being compared.
        identity = _identity(sent, received)
        if identity in self._seen:
            return
        self._seen.add(identity)
        reference = sent.get("$ref")
        # Neither subset has recursion, so a reference that leads back to itself can only be cut off somewhere.
        if not (self._subset and reference in self._entered and "$ref" not in received):
            self._entered += [reference] if reference else []
            yield from self._members(_plain(sent, self._sent), _plain(received, self._received), at)
            self._entered = self._entered[:-1] if reference else self._entered

    def _members(self, sent: JsonObject, received: JsonObject, at: str) -> Iterator[Difference]:
        beyond = {key for key in sent if self._subset and not self._subset(key, sent[key])}
        approximated = not beyond - {"additionalProperties"} <= received.keys()
        # An enum of strings has to be of the type string.
        approximated |= "enum" in beyond and _approximates("enum", sent["enum"], received.get("enum"))
        for key in {**sent, **received}:
            one, other, here = sent.get(key, ABSENT), received.get(key, ABSENT), f"{at}/{escape(key)}"
            if key in beyond and (other is ABSENT or _approximates(key, one, other)):
                continue
            if key == "type" and other is ABSENT and self._subset is fits_anthropic and "enum" in received:
                continue  # The values say their type, and its SDK leaves it out.
            is_retyped = key == "type" and not beyond.isdisjoint(_OF_TYPE)
            # Gemini's Schema needs a type, and cannot tell a default of null from none.
            if self._subset and ((key, one) == ("type", ABSENT) or (key, one, other) == ("default", None, ABSENT)):
                continue
            if approximated and (one is ABSENT or key == "description" or is_retyped):
                continue
            if key == "description" and not beyond <= received.keys() and _extends(one, other):
                continue
            if not (key == "additionalProperties" and one is ABSENT and other is False and self._closed):
                yield from self._keyword(key, one, other, here)

    def _keyword(self, key: str, sent: Any, received: Any, at: str) -> Iterator[Difference]:
        if key == "properties" and type(sent) is dict and type(received) is dict:
            for name in {**sent, **received}:
                yield from self._compare(sent.get(name, ABSENT), received.get(name, ABSENT), f"{at}/{escape(name)}")
        elif key in _MANY_SCHEMAS and type(sent) is list and type(received) is list and len(sent) == len(received):
            for index, (one, other) in enumerate(zip(sent, received, strict=True)):
                yield from self._compare(one, other, f"{at}/{index}")
        elif key in _ONE_SCHEMA:
            yield from self._compare(sent, received, at)
        elif not same_json(sent, received):
            yield Difference(at, sent, received)


def _identity(sent: JsonObject, received: JsonObject) -> Hashable:
    """References that differ only in words which arrived unchanged are one pair, so a definition is compared once."""
    if not (_refers(sent) and _refers(received)):
        return id(sent), id(received)
    unchanged = {key: None for key in _ANNOTATIONS if key in sent and same_json(sent[key], received.get(key, ABSENT))}
    return json_key(sent | unchanged), json_key(received | unchanged)


def _refers(node: JsonObject) -> bool:
    return "$ref" in node or any("$ref" in option for option in objects(node, "anyOf"))


def with_small_types(schema: Any) -> Any:
    """Gemini takes the name of a type in either case."""
    schema = copy(schema)
    for node in subschemas(schema):
        if type(node.get("type")) is str:
            node["type"] = node["type"].lower()
    return schema


def gemini_spelling(schema: Any) -> Difference | None:
    """The first type in capitals or count in quotes. Readers of JSON Schema refuse both. A default is only data."""
    schemas = set(map(id, subschemas(schema)))
    for pointer, node in nodes(schema):
        for key, value in node.items() if id(node) in schemas else ():
            if key == "type" and value in _CAPITAL_TYPES:
                return Difference(f"{pointer}/{key}", value.lower(), value)
            if key in INT64_KEYS and type(value) is str and value.isdecimal():
                return Difference(f"{pointer}/{key}", parsed(value), value)
    return None


def _rooted(schema: Any) -> Any:
    """No schema means an object, which some APIs want said."""
    return {"type": "object"} | (schema or {}) if type(schema) is dict or schema is None else schema


def fits_anthropic(key: str, value: Any) -> bool:
    """What `transform_schema` in Anthropic's SDK keeps. It moves the rest into the description."""
    if key == "enum":
        return type(value) is list and not any(type(item) in (dict, list) for item in value)
    limited: dict[str, tuple[Any, ...]] = {
        "format": _ANTHROPIC_FORMATS,
        "minItems": (0, 1),
        "additionalProperties": (False,),
    }
    return key in _ANTHROPIC_KEYS or value in limited.get(key, ())


def fits_gemini(key: str, value: Any) -> bool:
    if key == "enum":
        return type(value) is list and all(type(item) is str for item in value)
    if key == "type":
        return type(value) is not list or len([name for name in value if name != "null"]) == 1
    return key in OPENAPI_KEYS


def _extends(sent: Any, received: Any) -> bool:
    """A keyword that had to go may be put in words."""
    return type(received) is str and (sent is ABSENT or (type(sent) is str and sent in received))


def _approximates(key: str, sent: Any, received: Any) -> bool:
    """Gemini's `Schema` has one type for each value, and only strings in an enum."""
    if key == "enum" and type(sent) is list and type(received) is list:
        return [item if type(item) is str else dumps_text(item) for item in sent] == received
    return key == "type" and all(name in sent for name in (received if type(received) is list else [received]))


def _plain(node: JsonObject, root: Any) -> JsonObject:
    """One spelling of a node's own keywords."""
    node = _resolved(node, root)
    options = node.get("anyOf")
    if type(options) is list and len(options) == 1 and type(options[0]) is dict:
        node = _resolved(options[0], root) | {key: node[key] for key in node if key != "anyOf"}
    if type(options) is list and len(options) == 2 and {"type": "null"} in options:
        other = options[options[0] == {"type": "null"}]
        if type(other) is dict and type((other := _resolved(other, root)).get("type")) is str:
            node = other | {key: node[key] for key in node if key != "anyOf"} | {"type": [other["type"], "null"]}
    options = node.get("anyOf")
    if type(options) is list and options and all(type(one) is dict and list(one) == ["type"] for one in options):
        names = [name for one in options for name in (one["type"] if type(one["type"]) is list else [one["type"]])]
        node = {key: node[key] for key in node if key != "anyOf"} | {"type": names}
    node = {key: value for key, value in node.items() if key not in _SILENT and (key, value) not in _DEFAULTS.items()}
    if "const" in node:
        node["enum"] = [node.pop("const")]
    if node.get("format") == "enum":
        del node["format"]
    if type(node.get("type")) is list and "null" in node["type"] and type(node.get("enum")) is list:
        node["enum"] = [item for item in node["enum"] if item is not None]
    for key in ("type", "required"):
        if type(node.get(key)) is list:
            node[key] = node[key][0] if key == "type" and len(node[key]) == 1 else sorted(node[key], key=str)
    return node


def _resolved(node: JsonObject, root: Any) -> JsonObject:
    for _ in range(_MAX_REFERENCES):
        reference = node.get("$ref")
        if type(reference) is not str or not reference.startswith("#"):
            break
        meant = dig(root, *(step.replace("~1", "/").replace("~0", "~") for step in reference.split("/")[1:]))
        if type(meant) is not dict:
            break
        node = meant | {key: value for key, value in node.items() if key != "$ref"}
    return node
