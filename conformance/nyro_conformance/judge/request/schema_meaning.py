"""Whether a tool's or an output's JSON Schema still says the same after a gateway has respelt it."""

from collections.abc import Hashable, Iterator
from re import Pattern
from typing import Any, NamedTuple

from nyro_conformance.judge.carry import Leg
from nyro_conformance.judge.normalisations import LOWERED
from nyro_conformance.judge.pairing import json_key
from nyro_conformance.judge.request.schema_spelling import (
    MANY_SCHEMAS,
    ONE_SCHEMA,
    SCHEMAS_BY_PROPERTY,
    as_json_schema,
    in_stated_order,
    nullable_flags,
    plain,
    type_names,
)
from nyro_conformance.pointers import dig, objects, same_json, string
from nyro_conformance.protocols.facts.requests import SchemaSubset
from nyro_conformance.protocols.shared.members import entries
from nyro_conformance.rules import ABSENT, SHOULD, Change, Feature, Harm, RuleSet, Side, Tolerance
from nyro_ir.jsonio import JsonObject, dumps_text, escape

RULES = RuleSet(Side.REQUEST, Feature.TOOL, Harm.MEANING)
NULLABLE_KEPT = RULES.add(
    "request.schema.nullable-kept",
    SHOULD,
    Change.CHANGED,
    "OpenAPI's `nullable` becomes the type `null` for a target that reads JSON Schema, which has no such keyword.",
    # It is no `must`, since the zod helper of openai writes `nullable` itself.
    "Schema.nullable in @google/genai; transform_schema in anthropic, which takes it for an unsupported keyword",
    title="OpenAPI's `nullable` is left in a JSON Schema",
)
RESPELT = RULES.tolerance(
    "schema-spelling",
    "References may be inlined, defaults left out, and null, unions and constants written in any equal way.",
)
CLOSED = RULES.tolerance("schema-closed", "Where a schema is enforced, its objects may be closed to other properties.")
MAP_CLOSED = RULES.tolerance(
    "schema-map-closed", "A subset that has only closed objects may close a map too, as Anthropic's own SDK does."
)
RECURSION_CUT = RULES.tolerance(
    "schema-recursion", "A subset of JSON Schema has no recursion, so a reference that leads to itself may be cut off."
)
TYPE_ADDED = RULES.tolerance("schema-type-added", "In a subset every value needs a type, so one may be chosen.")
ENUM_UNTYPED = RULES.tolerance(
    "schema-enum-untyped", "An enum's values say their type, so it may go where the target's own SDK leaves it out."
)
NULL_DEFAULT = RULES.tolerance("schema-null-default", "A subset cannot tell a default of null from none, so it may go.")
UNDECLARED_DROPPED = RULES.tolerance(
    "schema-required-undeclared", "A subset can require only a property that it declares, so another name may go."
)
APPROXIMATED = RULES.tolerance(
    "schema-approximated", "In place of a keyword that a subset lacks, there may be others, and another description."
)
PUT_IN_WORDS = RULES.tolerance("schema-in-words", "A keyword that a subset lacks may be added to the description.")
PATTERN_REPAIRED = RULES.tolerance(
    "schema-pattern", "A pattern that the target cannot compile may be rewritten, dropped or put in the description."
)

_OF_TYPE = ("type", "enum", "oneOf", "allOf")
"""Keywords whose lowering can call for another type."""
_ANNOTATIONS = ("description", "title")
_ONLY_WORDS = (*_ANNOTATIONS, "default", "deprecated", "examples", "example", "readOnly", "writeOnly", "$comment")


class Difference(NamedTuple):
    pointer: str
    sent: Any
    received: Any
    is_dangling: bool = False
    """The received node refers to a definition that its schema does not have."""
    is_annotation: bool = False
    """It is in a keyword that allows and forbids nothing."""


class SchemaComparison(NamedTuple):
    difference: Difference | None
    """The first that no tolerance covers."""
    tolerances: set[Tolerance]
    reordered: Difference | None = None
    """The first object whose properties are in another order."""
    nullable: Difference | None = None
    """The first `nullable` that the gateway wrote or passed on for a target that has no such keyword."""

    def record(self, leg: Leg) -> None:
        """This is a step of its own, since a schema is also compared on trial, to find its counterpart."""
        for tolerance in self.tolerances:
            leg.tolerates(tolerance)


def compare_schemas(sent: Any, received: Any, leg: Leg, *, is_enforced: bool) -> SchemaComparison:
    """A schema `is_enforced` if it is an output schema or that of a strict tool."""
    facts = leg.receiver.requests
    from_openapi = leg.sender.requests.has_openapi_schemas
    entry = leg.receiver.carry["schema.enforced" if is_enforced else "schema.keywords"]
    may_be_lowered = entry == f"as:{LOWERED.name}" and not leg.is_native
    walk = _Walk(
        _as_read(sent, is_openapi=from_openapi),
        _as_read(received, is_openapi=facts.has_openapi_schemas),
        facts.schema_subset if may_be_lowered else None,
        facts.refused_in_pattern,
        is_enforced,
    )
    difference = walk.first_difference()
    if not (difference or walk.tolerances or same_json(sent, received)):
        walk.tolerances.add(RESPELT)
    return SchemaComparison(difference, walk.tolerances, walk.reordered, _unread_nullable(sent, received, leg))


def _as_read(schema: Any, *, is_openapi: bool) -> Any:
    """Types in capitals mean the same everywhere. An API that refuses them has a rule for that."""
    return as_json_schema(in_stated_order(schema) if is_openapi else schema)


def _unread_nullable(sent: Any, received: Any, leg: Leg) -> Difference | None:
    from_openapi, to_openapi = (end.requests.has_openapi_schemas for end in leg.ends)
    if to_openapi or (not from_openapi and any(nullable_flags(sent))):
        return None
    return next((Difference(pointer, ABSENT, True) for pointer in nullable_flags(received)), None)


class _Lowering:
    """What a subset forces on one node of a schema."""

    def __init__(self, sent: JsonObject, received: JsonObject, subset: SchemaSubset) -> None:
        self._received = received
        self._subset = subset
        self._unsupported = {key for key, value in sent.items() if not subset.accepts(key, value)}
        self._dropped = self._unsupported - received.keys()
        # Nothing can approximate `additionalProperties`, so its loss excuses no other change.
        lost_a_keyword = bool(self._dropped - {"additionalProperties"})
        has_quoted_enum = "enum" in self._unsupported and _approximates("enum", sent["enum"], received.get("enum"))
        self._has_lost_only_undeclared = _declared_required(sent) == received.get("required", [])
        # Draft 7 writes a tuple as a list of `items`, where a subset takes one schema.
        self._has_lost_tuple = type(sent.get("items")) is list and type(received.get("items")) is not list
        self._is_approximated = lost_a_keyword or has_quoted_enum or self._has_lost_tuple

    def tolerance(self, key: str, sent: Any, received: Any) -> Tolerance | None:
        """The one that covers this keyword's change, if any does."""
        is_lowered = key in self._unsupported and (received is ABSENT or _approximates(key, sent, received))
        if is_lowered or (key == "items" and self._has_lost_tuple):
            return LOWERED
        if key == "additionalProperties" and key in self._unsupported and received is False:
            return MAP_CLOSED
        if key == "type" and received is ABSENT and "enum" in self._received and not self._subset.enum_needs_type:
            return ENUM_UNTYPED
        if key == "type" and sent is ABSENT:
            return TYPE_ADDED
        if key == "items" and sent is ABSENT and type(received) is dict and received.keys() == {"type"}:
            return TYPE_ADDED
        if key == "required" and self._has_lost_only_undeclared:
            return UNDECLARED_DROPPED
        if key == "default" and sent is None and received is ABSENT:
            return NULL_DEFAULT
        if key == "description" and self._dropped and _extends(sent, received):
            return PUT_IN_WORDS
        is_retyped = key == "type" and not self._unsupported.isdisjoint(_OF_TYPE)
        if self._is_approximated and (sent is ABSENT or key == "description" or is_retyped):
            return APPROXIMATED
        return None


class _Walk:
    """Goes through two schemas side by side."""

    def __init__(
        self,
        sent: Any,
        received: Any,
        subset: SchemaSubset | None,
        refused_in_pattern: Pattern[str] | None,
        is_enforced: bool,
    ) -> None:
        self._sent, self._received = sent, received
        self._subset = subset
        self._refused_in_pattern = refused_in_pattern
        self._is_enforced = is_enforced
        self._seen: set[Hashable] = set()
        self._open_references: list[Any] = ["#"]
        self.tolerances: set[Tolerance] = set()
        self.reordered: Difference | None = None

    def first_difference(self) -> Difference | None:
        """One in what the schema allows goes before one in its words, which would hide it."""
        of_words = None
        for difference in self._compare(self._sent, self._received, ""):
            if not difference.is_annotation:
                return difference
            of_words = of_words or difference
        return of_words

    def _compare(self, sent: Any, received: Any, at: str) -> Iterator[Difference]:
        # The schema `true` allows anything, as the empty one does.
        sent, received = ({} if one is True else one for one in (sent, received))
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
        is_recursive = bool(reference) and reference in self._open_references
        if is_recursive and self._subset and "$ref" not in received:
            self.tolerances.add(RECURSION_CUT)
            return
        self._open_references.append(reference)
        yield from self._compare_keywords(plain(sent, self._sent), plain(received, self._received), at)
        self._open_references.pop()

    def _compare_keywords(self, sent: JsonObject, received: JsonObject, at: str) -> Iterator[Difference]:
        # References that lead somewhere have been resolved by now.
        if "$ref" in received and "$ref" not in sent:
            yield Difference(at, sent, received, is_dangling=True)
            return
        lowering = _Lowering(sent, received, self._subset) if self._subset else None
        has_refused_pattern = self._refused_in_pattern and self._refused_in_pattern.search(string(sent, "pattern"))
        for key in sent | received:
            one, other = sent.get(key, ABSENT), received.get(key, ABSENT)
            tolerance = lowering.tolerance(key, one, other) if lowering else None
            if self._is_enforced and key == "additionalProperties" and one is ABSENT and other is False:
                tolerance = CLOSED
            if key == "type" and one is ABSENT and other == "string" and _is_enum_of_strings(sent):
                tolerance = RESPELT
            if has_refused_pattern and (key == "pattern" or (key == "description" and _extends(one, other))):
                tolerance = PATTERN_REPAIRED
            if tolerance is None:
                yield from self._compare_keyword(key, one, other, f"{at}/{escape(key)}")
            elif not same_json(one, other):
                self.tolerances.add(tolerance)

    def _compare_keyword(self, key: str, sent: Any, received: Any, at: str) -> Iterator[Difference]:
        are_lists = type(sent) is list and type(received) is list
        if key in SCHEMAS_BY_PROPERTY and type(sent) is dict and type(received) is dict:
            if self.reordered is None and list(sent) != list(received):
                self.reordered = Difference(at, list(sent), list(received))
            for name in sent | received:
                yield from self._compare(sent.get(name, ABSENT), received.get(name, ABSENT), f"{at}/{escape(name)}")
        elif key in MANY_SCHEMAS and are_lists and len(sent) == len(received):
            for index, (one, other) in enumerate(zip(sent, received, strict=True)):
                yield from self._compare(one, other, f"{at}/{index}")
        elif key in ONE_SCHEMA:
            yield from self._compare(sent, received, at)
        elif not same_json(sent, received):
            yield Difference(at, sent, received, is_annotation=key in _ONLY_WORDS)


def _identity(sent: JsonObject, received: JsonObject) -> Hashable:
    """References that differ only in words which arrived unchanged are one pair, so a definition is compared once."""
    if not (_refers(sent) and _refers(received)):
        return id(sent), id(received)
    unchanged = {key: None for key in _ANNOTATIONS if key in sent and same_json(sent[key], received.get(key, ABSENT))}
    return json_key(sent | unchanged), json_key(received | unchanged)


def _refers(node: JsonObject) -> bool:
    return "$ref" in node or any("$ref" in option for option in objects(node, "anyOf"))


def _declared_required(node: JsonObject) -> list[str]:
    return [
        name for name in entries(node, "required") if type(name) is str and dig(node, "properties", name) is not None
    ]


def _is_enum_of_strings(node: JsonObject) -> bool:
    return "enum" in node and all(type(value) is str for value in entries(node, "enum"))


def _extends(sent: Any, received: Any) -> bool:
    if type(received) is not str:
        return False
    return sent is ABSENT or (type(sent) is str and sent in received)


def _approximates(key: str, sent: Any, received: Any) -> bool:
    """A subset may have one type for each value, and only strings that are not empty in an enum."""
    if key == "enum" and type(sent) is list and type(received) is list:
        quoted = [item if type(item) is str else dumps_text(item) for item in sent]
        return received in (quoted, [item for item in quoted if item])
    return key == "type" and all(name in type_names(sent) for name in type_names(received))
