"""What Anthropic refuses in the schema of a tool or of an output format."""

import re
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from typing import Any

from nyro_conformance.pointers import dig, string
from nyro_conformance.protocols.shared.claude import FORMATS, MOST_STRICT_TOOLS
from nyro_conformance.protocols.shared.json_schemas import (
    COMBINATORS,
    SCHEMA_CHANGED,
    Flaw,
    first_flaw,
    misspelling,
    open_object,
    within,
    without,
)
from nyro_conformance.protocols.shared.members import entries, located
from nyro_conformance.rules import MUST, Change, Feature, Harm, RuleSet, Side, Violation
from nyro_ir.jsonio import JsonObject

RULES = RuleSet(Side.REQUEST, Feature.TOOL, Harm.BREAKAGE)
SCHEMA = RULES.add(
    "api.anthropic.schema",
    MUST,
    Change.INVALID,
    "A schema is JSON Schema, and a tool's has no anyOf, oneOf or allOf at its root.",
    'Tool.input_schema in anthropic, and the refusal "does not support oneOf, allOf, or anyOf at the top level"',
    title="A schema is in a form that Anthropic refuses",
    follows=SCHEMA_CHANGED,
)
STRICT = RULES.add(
    "api.anthropic.strict-schema",
    MUST,
    Change.INVALID,
    "An output schema, or one of up to 20 strict tools, closes every object and has no bounds or recursion.",
    "Anthropic's page Structured outputs schema rules",
    title="A strict schema has what Anthropic cannot enforce",
)

UNENFORCEABLE_PATTERN = re.compile(r"(?<!\\)(\\\\)*(\\[1-9bB]|\(\?<?[=!])")
"""A backreference, a word boundary or a lookaround."""
_UNENFORCEABLE = without(
    (
        *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minLength", "maxLength"),
        *("maxItems", "uniqueItems", "oneOf", "not"),
    ),
    "in an output schema or a strict tool",
)


def check_schemas(body: JsonObject) -> Iterator[Violation]:
    strict_tools = []
    for pointer, tool in located(body, "tools"):
        is_strict = dig(tool, "strict") is True
        if is_strict:
            strict_tools.append(pointer)
        if found := _flaw_of_tool(f"{pointer}/input_schema", dig(tool, "input_schema"), is_strict=is_strict):
            yield found
    if len(strict_tools) > MOST_STRICT_TOOLS:
        message = f"{len(strict_tools)} tools are strict, but the API takes {MOST_STRICT_TOOLS}."
        yield STRICT(message, received_at=f"{strict_tools[MOST_STRICT_TOOLS]}/strict")
    for path in ("output_config/format/schema", "output_format/schema"):
        nodes = list(within(f"/{path}", dig(body, *path.split("/"))))
        if found := first_flaw(SCHEMA, nodes, misspelling) or _unenforceable(nodes):
            yield found


def _flaw_of_tool(pointer: str, schema: Any, *, is_strict: bool) -> Violation | None:
    nodes = list(within(pointer, schema))
    # A root of another type has a finding of its own.
    if dig(schema, "type") != "object":
        return None
    found = first_flaw(SCHEMA, nodes[:1], without(COMBINATORS, "at the root")) or first_flaw(SCHEMA, nodes, misspelling)
    return found or (_unenforceable(nodes) if is_strict else None)


def _unenforceable(nodes: list[tuple[str, JsonObject]]) -> Violation | None:
    return first_flaw(STRICT, nodes, _UNENFORCEABLE, open_object, _unenforceable_value) or _recursion(nodes)


def _unenforceable_value(node: JsonObject) -> Flaw | None:
    refused = {
        "minItems": node.get("minItems", 0) not in (0, 1),
        "format": node.get("type") == "string" and node.get("format", "date") not in FORMATS,
        "enum": any(type(value) in (dict, list) for value in entries(node, "enum")),
        "pattern": UNENFORCEABLE_PATTERN.search(string(node, "pattern")),
        "$ref": not (string(node, "$ref") or "#").startswith("#"),
    }
    for key in filter(refused.get, refused):
        taken = f" (it takes {', '.join(FORMATS)})" if key == "format" else ""
        return key, f"has a value for `{key}` that the API cannot enforce{taken}"
    return without(("type", "properties"), "beside `anyOf`")(node) if "anyOf" in node else None


def _recursion(nodes: list[tuple[str, JsonObject]]) -> Violation | None:
    """A reference leads to every reference within its target."""
    if not nodes:
        return None
    root = nodes[0][0]
    references = {place: reference for place, node in nodes if (reference := string(node, "$ref"))}
    targets = {root + reference.removeprefix("#") for reference in references.values()}
    leads_to: dict[str, set[str]] = {target: set() for target in targets}
    for place, reference in references.items():
        holder = place
        while holder:
            if holder in targets and not place.startswith((f"{holder}/$defs/", f"{holder}/definitions/")):
                leads_to[holder].add(root + reference.removeprefix("#"))
            holder = holder.rpartition("/")[0]
    try:
        TopologicalSorter(dict(sorted(leads_to.items()))).prepare()
    except CycleError as error:
        place = min(error.args[1])
        return STRICT(f"The schema at {place} refers to itself, which the API cannot enforce.", received_at=place)
    return None
