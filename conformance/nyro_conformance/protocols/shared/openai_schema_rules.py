"""What OpenAI's two APIs refuse in the schema of a function or of an output format."""

import re
from typing import Any

from nyro_conformance.pointers import string
from nyro_conformance.protocols.shared.json_schemas import (
    COMBINATORS,
    SCHEMA_CHANGED,
    Flaw,
    first_flaw,
    has_type,
    misspelling,
    open_object,
    within,
    without,
)
from nyro_conformance.protocols.shared.members import entries
from nyro_conformance.rules import MUST, Change, Feature, RuleSet, Violation
from nyro_ir.jsonio import JsonObject

REFUSED_AT_ROOT = (*COMBINATORS, "enum", "const", "not")
PROPERTY_ESCAPE = re.compile(r"(?<!\\)(\\\\)*\\[pP]\{")
_NEVER_STRICT = ("allOf", "oneOf", "not", "if", "then", "else", "dependentRequired", "dependentSchemas")
_BESIDE_REFERENCE = ("description", "title", "default")


class SchemaRules:
    def __init__(self, rules: RuleSet, family: str) -> None:
        self._valid = rules.add(
            f"{family}.schema",
            MUST,
            Change.INVALID,
            "A schema is JSON Schema. A function's is a plain object with `properties`, whose arrays have `items`.",
            'the refusals "object schema missing properties" (containers/kubernetes-mcp-server#340), '
            "\"array schema missing items\" (sigoden/aichat#1049) and \"not have 'oneOf'/'anyOf' … at the top level\"",
            title="A schema is in a form that OpenAI refuses",
            feature=Feature.TOOL,
            follows=SCHEMA_CHANGED,
        )
        self._strict = rules.add(
            f"{family}.strict-schema",
            MUST,
            Change.INVALID,
            "In a strict schema every object is closed and requires all its properties, and there are no conditions.",
            'OpenAI\'s guide Structured Outputs, a recorded refusal, and the refusal "$ref cannot have keywords"',
            title="A strict schema has what OpenAI cannot enforce",
            feature=Feature.TOOL,
        )
        self._pattern = rules.add(
            f"{family}.pattern",
            MUST,
            Change.INVALID,
            "A schema's `pattern` has no Unicode property escape, which ECMAScript has and OpenAI cannot compile.",
            "the refusal \"is not a 'regex'\" (router-for-me/CLIProxyAPI#5644, lidge-jun/opencodex#4072)",
            title="A schema has a pattern that OpenAI cannot compile",
            feature=Feature.TOOL,
        )

    def first_flaw(self, pointer: str, schema: Any, *, is_function: bool, is_strict: bool) -> Violation | None:
        nodes = list(within(pointer, schema))
        found = first_flaw(self._valid, nodes, misspelling) or first_flaw(self._pattern, nodes, _property_escape)
        if is_function or is_strict:
            found = found or first_flaw(self._valid, nodes[:1], without(REFUSED_AT_ROOT, "at the root"), _bad_root)
            found = found or first_flaw(self._valid, nodes, _array_without_items)
        if is_strict:
            conditions = without(_NEVER_STRICT, "in strict mode")
            found = found or first_flaw(self._strict, nodes, _optional, open_object, conditions, _annotated_reference)
        return found


def _bad_root(root: JsonObject) -> Flaw | None:
    if "type" in root and not has_type(root, "object"):
        return "type", "is not that of an object"
    if "type" in root and "properties" not in root:
        return "properties", "is an object without `properties`"
    return None


def _property_escape(node: JsonObject) -> Flaw | None:
    if PROPERTY_ESCAPE.search(string(node, "pattern")):
        return "pattern", "has a Unicode property escape in its `pattern`"
    return None


def _array_without_items(node: JsonObject) -> Flaw | None:
    if has_type(node, "array") and "items" not in node:
        return "items", "is an array without `items`"
    return None


def _optional(node: JsonObject) -> Flaw | None:
    required = {name for name in entries(node, "required") if type(name) is str}
    for name in node.get("properties", ()):
        if name not in required:
            return "required", f"is strict, but does not require {name!r}"
    return None


def _annotated_reference(node: JsonObject) -> Flaw | None:
    return without(_BESIDE_REFERENCE, "beside `$ref` in strict mode")(node) if "$ref" in node else None
