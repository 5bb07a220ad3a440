"""Other ways to write the same schemas, free-text tools and arguments."""

import json
import re
from collections.abc import Iterator
from typing import Any

from nyro_conformance.framing import parsed
from nyro_conformance.pointers import dig
from nyro_conformance.protocols.facts.variants import Draft, Events, Places, ResponseEdit
from nyro_conformance.protocols.shared.variants.kinds import toward_upstream
from nyro_conformance.protocols.shared.variants.streams import block_of, coalesced, piece_of
from nyro_ir.jsonio import JsonObject, dumps, loads

SCHEMAS = "schemas/*,formats/*,tools/no-parameters"
FREE_TEXT_TOOLS = "tools/custom*,history/custom-call,agents/codex-*"
ARGUMENTS = "values/*,tools/*arguments*,streams/interleaved-*"
_REFERENCE_DEPTH = 3
_DEFINITIONS = ("$defs", "definitions")
_HOLD_LISTS = ("anyOf", "oneOf", "allOf", "prefixItems")
_HOLD_ONE = ("items", "additionalProperties")
_STRING_OR_SEPARATOR = r'"(?:\\.|[^"\\])*"|[,:]'


def subschemas(schema: Any) -> Iterator[JsonObject]:
    """A schema and all within it."""
    if type(schema) is list:
        for item in schema:
            yield from subschemas(item)
    elif type(schema) is dict:
        yield schema
        for key, value in list(schema.items()):
            if key in ("properties", *_DEFINITIONS) and type(value) is dict:
                yield from subschemas(list(value.values()))
            elif key in _HOLD_LISTS + _HOLD_ONE:
                yield from subschemas(value)


def inlined(node: Any, root: JsonObject, depth: int = _REFERENCE_DEPTH) -> Any:
    """A schema with its references written out. One that is nested deeper than `depth` becomes a bare object."""
    if type(node) is not dict:
        return node
    if type(node.get("$ref")) is str:
        meant = dig(root, *node["$ref"].split("/")[1:]) if depth > 0 else {"type": "object"}
        return inlined(meant | {key: value for key, value in node.items() if key != "$ref"}, root, depth - 1)
    result = {key: value for key, value in node.items() if key not in _DEFINITIONS}
    for key, value in result.items():
        if key == "properties":
            result[key] = {name: inlined(schema, root, depth) for name, schema in value.items()}
        elif key in _HOLD_LISTS:
            result[key] = [inlined(schema, root, depth) for schema in value]
        elif key in _HOLD_ONE:
            result[key] = inlined(value, root, depth)
    return result


@toward_upstream("schemas/*,formats/with-references")
def references_written_out(draft: Draft) -> None:
    for holder, key in draft.places.schemas(draft.body):
        schema = holder[key]
        written_out = inlined(schema, schema)
        # A recursive schema would go on growing, and so cannot be written out.
        if written_out == inlined(schema, schema, _REFERENCE_DEPTH + 1):
            holder[key] = written_out


@toward_upstream(SCHEMAS)
def schema_keywords_respelt(draft: Draft) -> None:
    """`const` as an enum, a nullable type as a union, `required` sorted, and no `$schema`."""
    for holder, key in draft.places.schemas(draft.body):
        for schema in subschemas(holder[key]):
            schema.pop("$schema", None)
            schema.get("required", []).sort()
            if "const" in schema and "enum" not in schema:
                schema["enum"] = [schema.pop("const")]
            if type(schema.get("type")) is list and schema.keys() <= {"type", "description"}:
                schema["anyOf"] = [{"type": name} for name in schema.pop("type")]


def rewrap_free_text_tools(draft: Draft, *, schema_key: str, arguments_key: str) -> ResponseEdit | None:
    """Such a tool becomes a function with one parameter, whose name and explanation the gateway chooses."""
    names = draft.client_settings.free_text_tools
    if not names:
        return None
    for tool in draft.places.functions(draft.body):
        if tool["name"] in names:
            tool[schema_key] = {"type": "object", "properties": {"raw": {"type": "string"}}, "required": ["raw"]}
            tool["description"] = f"{tool.get('description', '')}\n\nPut the whole text in `raw`."
    for call in draft.places.calls(draft.body):
        if call["name"] in names:
            call[arguments_key]["raw"] = call[arguments_key].pop("input")

    def restore_name(payload: JsonObject) -> None:
        # The name is a key in a body, and is inside a string in a stream.
        payload |= loads(re.sub(rb'(?<=")raw(?=\\?":)', b"input", dumps(payload)))

    async def restore_in_stream(events: Events) -> Events:
        async for event in coalesced(draft.places, events):
            if type(event) is dict:
                restore_name(event)
            yield event

    return ResponseEdit(body=restore_name, events=restore_in_stream)


def escaped_and_spaced(text: str) -> str:
    """JSON as Python, PHP and Go together would write it. Numbers keep every digit."""

    def respell(token: re.Match[str]) -> str:
        if token[0] in ",:":
            return f"{token[0]} "
        return json.dumps(json.loads(token[0])).replace("/", "\\/").replace("<", "\\u003c").replace("&", "\\u0026")

    return re.sub(_STRING_OR_SEPARATOR, respell, text)


async def respell_streamed_arguments(places: Places, respelt: set[str], events: Events) -> Events:
    """Only those that come in one run of pieces. Each is added to `respelt` as it was."""
    begun = set()
    async for event in coalesced(places, events):
        piece = piece_of(places, event)
        if piece is not None and piece.is_arguments:
            block = block_of(places, event)
            if block not in begun and type(parsed(piece.text)) is dict:
                respelt.add(piece.text)
                piece.holder[piece.key] = escaped_and_spaced(piece.text)
            begun.add(block)
        yield event
