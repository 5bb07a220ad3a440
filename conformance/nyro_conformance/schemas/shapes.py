"""A snapshot's JSON Schema with its references followed and its unions sorted by JSON type and by tag."""

from collections import deque
from functools import cached_property
from typing import Literal, get_args

from nyro_ir.jsonio import JsonObject

Kind = Literal["request", "response", "event", "error"]
KINDS: tuple[Kind, ...] = get_args(Kind)
REF = "#/$defs/"
_TAGS = ("type", "role")
_SCALARS = {"string": (str,), "boolean": (bool,), "integer": (int,), "number": (int, float)}


class Shape:
    """All that one place on the wire may hold, null apart."""

    def __init__(self, document: "Document", schemas: list[JsonObject]) -> None:
        self._document = document
        self._items: list[JsonObject] = []
        self.anything = False
        self.types: set[str] = set()
        self.words: frozenset[str] = frozenset()
        """The strings that it may be, where `types` does not allow every string."""
        self.records: list[Record] = []
        for schema in schemas:
            self._allow(schema, "")

    def _allow(self, schema: JsonObject, name: str) -> None:
        if "$ref" in schema:
            name = schema["$ref"].removeprefix(REF)
            self._allow(self._document.definitions[name], name)
        elif "anyOf" in schema:
            for option in schema["anyOf"]:
                self._allow(option, "")
        elif "enum" in schema:
            self.words |= {word for word in schema["enum"] if word is not None}
        elif "type" not in schema:
            self.anything = True
        elif (kind := schema["type"] if type(schema["type"]) is str else schema["type"][0]) != "null":
            self.types.add(kind)
            if kind == "array":
                self._items.append(schema.get("items", {}))
            elif kind == "object":
                self.records.append(self._document.record(schema, name))

    @cached_property
    def scalars(self) -> frozenset[type]:
        """The types of which it takes every value."""
        return frozenset(kind for name in self.types for kind in _SCALARS.get(name, ()))

    @cached_property
    def items(self) -> "Shape":
        return Shape(self._document, self._items)

    @cached_property
    def tag(self) -> str | None:
        """The key that tells its objects apart, if one does."""
        if len(self.records) > 1:
            return next((key for key in _TAGS if any(record.words(key) for record in self.records)), None)
        # A lone object with a tag is a union that has yet to gain its second member.
        return "type" if any("type" in record.required and record.words("type") for record in self.records) else None

    @cached_property
    def variants(self) -> dict[str | None, list["Record"]]:
        """Its objects by the value of their tag. None has those that can do without one."""
        found: dict[str | None, list[Record]] = {}
        for record in self.records:
            words = sorted(record.words(self.tag)) if self.tag else []
            for word in (*words, *([] if words and self.tag in record.required else [None])):
                found.setdefault(word, []).append(record)
        return found


class Record:
    """One type of object."""

    def __init__(self, document: "Document", schema: JsonObject, name: str) -> None:
        self._document = document
        self._schema = schema
        self.name = name
        self.required: list[str] = schema.get("required", [])

    @cached_property
    def members(self) -> dict[str, Shape]:
        return {key: Shape(self._document, [member]) for key, member in self._schema.get("properties", {}).items()}

    @cached_property
    def rest(self) -> Shape | None:
        """What its other keys may hold, or None if it has no others."""
        rest = self._schema.get("additionalProperties", {})
        return None if rest is False else Shape(self._document, [rest])

    def words(self, key: str) -> frozenset[str]:
        member = self.members.get(key)
        return member.words if member and "string" not in member.types else frozenset()

    def is_deprecated(self, key: str) -> bool:
        return "deprecated" in self._schema["properties"][key]


class Document:
    """One file of a snapshot. Only the parts that are asked for are ever built."""

    def __init__(self, schema: JsonObject) -> None:
        self.definitions: JsonObject = schema["$defs"]
        self._records: dict[int, Record] = {}
        self.roots: dict[str, Shape] = {kind: Shape(self, [{"$ref": REF + kind}]) for kind in KINDS}

    def records(self, kind: Kind) -> list[Record]:
        """Every type of object that a message of this kind can hold, the nearest first."""
        found: dict[Record, None] = {}
        shapes = deque([self.roots[kind]])
        while shapes:
            shape = shapes.popleft()
            if "array" in shape.types:
                shapes.append(shape.items)
            for record in shape.records:
                if record not in found:
                    found[record] = None
                    shapes += record.members.values()
        return list(found)

    def record(self, schema: JsonObject, name: str) -> Record:
        if id(schema) not in self._records:
            self._records[id(schema)] = Record(self, schema, name)
        return self._records[id(schema)]
