"""What Bedrock Converse refuses, whatever the model."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from nyro_conformance.framing import parsed
from nyro_conformance.pointers import dig, string
from nyro_conformance.protocols.bedrock.claude_rules import check_claude
from nyro_conformance.protocols.bedrock.content_rules import TOOL_NAME, check_block, check_media_of_turns, check_texts
from nyro_conformance.protocols.bedrock.endpoints import is_for_claude
from nyro_conformance.protocols.bedrock.rules import API, CACHE_POINT, CALL_ID, SCHEMA, TOOL_CONFIG
from nyro_conformance.protocols.bedrock.unions import keys_set, kind_of, of_kind
from nyro_conformance.protocols.facts.endpoints import bare_path
from nyro_conformance.protocols.facts.validity import ApiRequest
from nyro_conformance.protocols.shared.api_rules import CallId, call_id_in, first_mispairing, is_known_choice
from nyro_conformance.protocols.shared.bounds import Bound, Pattern, Row, check_rows
from nyro_conformance.protocols.shared.members import Members, entries, located, optional
from nyro_conformance.rules import Violation
from nyro_ir.jsonio import JsonObject, escape

_METADATA = r"[a-zA-Z0-9\s:_@$#=/+,.-]"
_REQUEST: Members = {
    "messages": list,
    "system": optional(list),
    "inferenceConfig": optional(dict),
    "inferenceConfig.maxTokens": optional(int),
    "inferenceConfig.temperature": optional(float),
    "inferenceConfig.topP": optional(float),
    "inferenceConfig.stopSequences": optional(list),
    "toolConfig": optional(dict),
    "additionalModelRequestFields": optional(dict),
    "outputConfig": optional(dict),
    "requestMetadata": optional(dict),
}
_RANGES = {"maxTokens": (1, None), "temperature": (0, 1), "topP": (0, 1), "stopSequences": (0, 2500)}
_LIMITS: tuple[Row, ...] = (
    Bound("inferenceConfig/stopSequences/*", 1),
    Bound("toolConfig/tools", 1),
    Bound("toolConfig/tools/*/toolSpec/description", 1),
    Bound("additionalModelResponseFieldPaths", 0, 10),
    Bound("additionalModelResponseFieldPaths/*", 1, 256),
    Bound("requestMetadata", 1, 16),
    Pattern("requestMetadata/*", f"{_METADATA}{{0,256}}"),
    Bound("outputConfig/effort", 0, 16),
    Bound("projectIdentifier", 1, 2048),
    Pattern(
        "guardrailConfig/guardrailIdentifier", r"[a-z0-9]*|arn:aws[^:]*:bedrock:[a-z0-9-]+:\d{12}:guardrail/[a-z0-9]+"
    ),
    Pattern("guardrailConfig/guardrailVersion", "|[1-9][0-9]{0,7}|DRAFT"),
)
_FOREIGN_SETTINGS = ("max_tokens", "maxOutputTokens", "top_p", "top_k", "topK", "stop", "stop_sequences")
_FOREIGN_IN_MESSAGES = ("name", "tool_calls", "tool_call_id", "reasoning_content", "parts")
_TOOL: Members = {"name": str, "inputSchema.json": dict, "description": optional(str), "strict": optional(bool)}
_FORMAT: Members = {"type": str, "structure.jsonSchema.schema": str}


class _Turn(NamedTuple):
    pointer: str
    calls: list[CallId]
    results: list[CallId]


def check_request(request: ApiRequest) -> Iterator[Violation]:
    body = request.body
    # A stored prompt brings its own turns and tools.
    has_stored_prompt = ":prompt/" in bare_path(request.path) or body.get("promptVariables") is not None
    members = {**_REQUEST, "messages": optional(list)} if has_stored_prompt else _REQUEST
    yield from API.check_members("", body, members)
    yield from API.check_fields(request)
    yield from API.check_foreign_keys("/inferenceConfig", body.get("inferenceConfig"), _FOREIGN_SETTINGS)
    yield from API.check_ranges("/inferenceConfig", body.get("inferenceConfig"), _RANGES)
    yield from check_rows(API.limit, body, _LIMITS)
    yield from _check_metadata_keys(body.get("requestMetadata"))
    if body.get("messages") == [] and not has_stored_prompt:
        yield API.empty("There are no messages.", received_at="/messages")
    for pointer, block in located(body, "system"):
        yield from check_block(pointer, block, "system")
    for pointer, message in located(body, "messages"):
        yield from _check_message(pointer, message)
    yield from check_media_of_turns(body)
    yield from _check_calls(body, has_tools=has_stored_prompt or body.get("toolConfig") is not None)
    yield from _check_tools(body)
    yield from _check_format(dig(body, "outputConfig", "textFormat"))
    yield from _check_cache_points(body)
    if is_for_claude(request.path):
        yield from check_claude(body)


def _check_metadata_keys(metadata: Any) -> Iterator[Violation]:
    for key in keys_set(metadata):
        if not re.fullmatch(f"{_METADATA}{{1,256}}", key):
            message = f"A key of /requestMetadata does not match {_METADATA}{{1,256}}."
            yield API.limit(message, received=metadata[key], received_at=f"/requestMetadata/{escape(key)}")


def _check_message(pointer: str, message: Any) -> Iterator[Violation]:
    role = string(message, "role")
    # The newest models take a system message, but not as the first.
    if role not in ("user", "assistant", "system") or (role == "system" and pointer == "/messages/0"):
        refusal = f"The API does not take the role of the message at {pointer}."
        yield API.role(refusal, received=dig(message, "role"), received_at=f"{pointer}/role")
        return
    yield from API.check_members(pointer, message, {"content": list})
    yield from API.check_foreign_keys(pointer, message, _FOREIGN_IN_MESSAGES)
    if message.get("content") == []:
        yield API.empty(f"The message at {pointer} has no content.", received_at=pointer)
    for place, block in located(message, "content", pointer):
        yield from check_block(place, block, role)
    yield from check_texts(pointer, message)


def _turns(body: JsonObject) -> list[_Turn]:
    """The model's adjacent messages count as one. The user's do not: all results have to be in the first of them."""
    turns: list[_Turn] = []
    previous_role = ""
    for pointer, message in located(body, "messages"):
        role = string(message, "role")
        if role == "system":
            continue
        if not role == previous_role == "assistant":
            turns.append(_Turn(pointer, [], []))
        previous_role = role
        # A tool that Bedrock runs has its call and its result in the model's own message.
        for place, call in of_kind(message, "content", "toolUse", pointer):
            if call.get("type") != "server_tool_use":
                turns[-1].calls.append(call_id_in(place, call, "toolUseId"))
        for place, result in of_kind(message, "content", "toolResult", pointer):
            if role == "user":
                turns[-1].results.append(call_id_in(place, result, "toolUseId"))
    return turns


def _check_calls(body: JsonObject, *, has_tools: bool) -> Iterator[Violation]:
    turns = _turns(body)
    if not has_tools and (first := next((turn for turn in turns if turn.calls or turn.results), None)):
        message = f"The message at {first.pointer} has a call or a result, and there is no `toolConfig`."
        yield TOOL_CONFIG(message, received_at=first.pointer)
    yield from first_mispairing(_check_pairing(turns))
    for turn in turns:
        seen = set()
        for call in turn.calls:
            if call.text in seen:
                yield CALL_ID("Two calls of one message share an id.", received=call.text, received_at=call.pointer)
            seen.add(call.text)


def _check_pairing(turns: list[_Turn]) -> Iterator[Violation]:
    edge = _Turn("the start", [], [])
    for turn, following in pairwise([edge, *turns, edge]):
        yield from API.check_pairs(turn.pointer, turn.calls, following.results)


def _check_tools(body: JsonObject) -> Iterator[Violation]:
    if type(config := body.get("toolConfig")) is not dict:
        return
    yield from API.check_members("/toolConfig", config, {"tools": list, "toolChoice": optional(dict)})
    names: set[str] = set()
    for pointer, tool in located(config, "tools", "/toolConfig"):
        kind = kind_of(tool)
        if not kind or kind in ("function", "functionDeclarations"):
            message = f"The tool at {pointer} is not an object of one member, such as `toolSpec`."
            yield API.foreign(message, received=tool, received_at=pointer)
        elif kind == "toolSpec":
            yield from _check_tool(f"{pointer}/{kind}", tool[kind])
        name = string(tool, kind, "name")
        if name and name in names:
            yield API.name(f"The tool at {pointer} has the name of an earlier one.", received=name, received_at=pointer)
        names.add(name)
    if type(choice := config.get("toolChoice")) is dict:
        yield from _check_choice("/toolConfig/toolChoice", choice, names)


def _check_tool(pointer: str, tool: Any) -> Iterator[Violation]:
    yield from API.check_members(pointer, tool, _TOOL)
    yield from API.check_name(pointer, tool, TOOL_NAME)
    if type(schema := dig(tool, "inputSchema", "json")) is dict and schema.get("type") != "object":
        place = f"{pointer}/inputSchema/json"
        yield SCHEMA(f"The schema at {place} does not have the type 'object'.", received=schema, received_at=place)


def _check_choice(pointer: str, choice: JsonObject, names: set[str]) -> Iterator[Violation]:
    kind = kind_of(choice)
    name = string(choice, "tool", "name")
    is_own = kind in ("auto", "any", "tool")
    if is_own and type(choice[kind]) is dict and (name or kind != "tool"):
        yield from API.check_chosen(f"{pointer}/tool/name", name, names)
    elif is_known_choice(kind) or kind == "type":
        yield API.tool_choice("`toolChoice` has no form that the API knows.", received=choice, received_at=pointer)


def _check_format(text_format: Any) -> Iterator[Violation]:
    if text_format is None:
        return
    yield from API.check_members("/outputConfig/textFormat", text_format, _FORMAT)
    schema = dig(text_format, "structure", "jsonSchema", "schema")
    if type(schema) is str and type(parsed(schema)) is not dict:
        place = "/outputConfig/textFormat/structure/jsonSchema/schema"
        yield SCHEMA(f"The text at {place} is not a JSON object.", received=schema, received_at=place)


def _check_cache_points(body: JsonObject) -> Iterator[Violation]:
    lists = {"/system": entries(body, "system"), "/toolConfig/tools": entries(body, "toolConfig", "tools")}
    lists |= {f"{pointer}/content": entries(message, "content") for pointer, message in located(body, "messages")}
    for pointer, blocks in lists.items():
        if dig(blocks, 0, "cachePoint") is not None:
            yield CACHE_POINT(f"The cache point at {pointer}/0 has nothing before it.", received_at=f"{pointer}/0")
