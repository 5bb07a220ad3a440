"""What Anthropic's Messages API refuses."""

import re
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any, NamedTuple

from nyro_conformance.pointers import dig, string
from nyro_conformance.protocols.anthropic.cache_rules import check_breakpoints, check_cache_places
from nyro_conformance.protocols.anthropic.content_rules import check_image_type, check_result, check_system_places
from nyro_conformance.protocols.anthropic.schema_rules import check_schemas
from nyro_conformance.protocols.anthropic.thinking_rules import THINKING_GUIDE, check_context_edits, check_thinking
from nyro_conformance.protocols.facts.validity import ApiRequest
from nyro_conformance.protocols.shared.api_rules import (
    MALFORMED,
    ApiRules,
    CallId,
    call_id_in,
    first_mispairing,
    is_base64,
    is_known_choice,
)
from nyro_conformance.protocols.shared.bounds import Bound, Exclusive, Pattern, Row, check_rows
from nyro_conformance.protocols.shared.members import Members, entries, located, optional
from nyro_conformance.rules import MUST, SHOULD, Change, FaultKind, Feature, Harm, RuleSet, Side, Violation
from nyro_ir.jsonio import JsonObject

_SDK = "MessageCreateParams in anthropic, and Anthropic's API description"
_TOOL_GUIDE = "Anthropic's guide Handle tool calls"
_BLANK = 'the refusal "text content blocks must contain non-whitespace text"'

RULES = RuleSet(Side.REQUEST, Feature.TEXT, Harm.BREAKAGE)
API = ApiRules(RULES, "api.anthropic", _SDK, pairing_source=_TOOL_GUIDE)
VERSION = RULES.add(
    "api.anthropic.version-header",
    MUST,
    Change.INVALID,
    "A request names an API version.",
    "Anthropic's page Versions",
    title="A request to Anthropic names no API version",
    feature=Feature.TRANSPORT,
)
CALL_ID = RULES.add(
    "api.anthropic.call-id",
    MUST,
    Change.INVALID,
    "Tool ids are unique, and of letters, digits, _ and -.",
    _SDK,
    title="A tool call has an id that Anthropic refuses",
    feature=Feature.CALL_ID,
    follows=[FaultKind(Feature.TOOL_CALL, Change.INVENTED), FaultKind(Feature.CALL_ID)],
)
RESULTS_FIRST = RULES.add(
    "api.anthropic.results-first",
    MUST,
    Change.INVALID,
    "In a turn, tool results come before all else.",
    _TOOL_GUIDE,
    title="Another block stands before a tool result, which Anthropic refuses",
    feature=Feature.TOOL_RESULT,
    follows=MALFORMED,
)
EMPTY_TEXT = RULES.add(
    "api.anthropic.empty-text",
    MUST,
    Change.INVALID,
    "No text block is empty, and no turn's text is blank.",
    _BLANK,
    title="An empty text block is sent to Anthropic",
    follows=[FaultKind(Feature.TEXT, Change.LOST)],
)
BLANK_TEXT = RULES.add(
    "api.anthropic.blank-text",
    SHOULD,
    Change.INVALID,
    "No text block or stop sequence is only whitespace.",
    _BLANK,
    title="A text or stop sequence of only whitespace is sent to Anthropic",
)
PREFILL = RULES.add(
    "api.anthropic.prefill-whitespace",
    MUST,
    Change.INVALID,
    "A final assistant turn does not end in whitespace.",
    "Anthropic's guide Prefill Claude's response",
    title="A prefill that ends in whitespace is sent to Anthropic",
)
SIGNATURE = RULES.add(
    "api.anthropic.signature",
    MUST,
    Change.INVALID,
    "A thinking block comes back with its signature.",
    THINKING_GUIDE,
    title="A thinking block is sent to Anthropic without its signature",
    feature=Feature.SIGNATURE,
    follows=[FaultKind(Feature.REASONING, Change.LOST), FaultKind(Feature.SIGNATURE, Change.LOST)],
)
MCP_SERVER = RULES.add(
    "api.anthropic.mcp-server",
    MUST,
    Change.INVALID,
    "An MCP toolset names one of the request's `mcp_servers`.",
    '"Validation rules" in Anthropic\'s guide to the MCP connector',
    title="An MCP toolset is sent to Anthropic without its server",
    feature=Feature.TOOL,
)
USER_ID = RULES.add(
    "api.anthropic.user-id",
    SHOULD,
    Change.INVALID,
    "A user's id is no email address and has at most 512 characters. A client's own is dropped, hashed or refused.",
    'Anthropic\'s API description; the refusal "user_id appears to contain an email address", in BerriAI/litellm#10106',
    title="Anthropic is left to refuse the user's id",
    feature=Feature.FIELD,
)

_EMAIL = re.compile(r"[\w.+-]+@(?:[\w-]+\.)+[a-zA-Z]{2,}")
_ID, _NAME = re.compile(r"[a-zA-Z0-9_-]+"), re.compile(r"[a-zA-Z0-9_-]{1,128}")
_LONGEST_USER_ID = 512
_REQUEST: Members = {
    "model": str,
    "messages": list,
    "max_tokens": int,
    "system": optional(str, list),
    "stream": optional(bool),
    "temperature": optional(float),
    "top_p": optional(float),
    "top_k": optional(int),
    "stop_sequences": optional(list),
    "tools": optional(list),
    "tool_choice": optional(dict),
    "thinking": optional(dict),
    "metadata": optional(dict),
}
_RANGES = {"temperature": (0, 1), "top_p": (0, 1), "top_k": (0, None), "max_tokens": (0, None)}
_BLOCK = "messages/*/content"
_LIMITS: tuple[Row, ...] = (
    Bound("messages", 0, 100_000),
    Bound(f"{_BLOCK}/type=tool_use/name", 1, 200),
    Bound(f"{_BLOCK}/type=document/title", 1, 500),
    Bound(f"{_BLOCK}/type=document/context", 1),
    Bound(f"{_BLOCK}/type=text/citations/type=web_search_result_location/url", 1, 2048),
    Bound(f"{_BLOCK}/type=text/citations/type=web_search_result_location/title", 1, 512),
    Pattern(f"{_BLOCK}/type=server_tool_use/id", "srvtoolu_[a-zA-Z0-9_]+"),
    Exclusive(f"{_BLOCK}/type=tool_result", "status", "is_error"),
    Exclusive("tools/*", "allowed_domains", "blocked_domains"),
    Bound("tools/*/max_characters", 1),
    Pattern(f"{_BLOCK}/type=tool_result/content/type=tool_reference/tool_name", "[a-zA-Z0-9_-]{1,256}"),
    Bound("tools/*/user_location/country", 2, 2),
    *(Bound(f"tools/*/user_location/{key}", 1, 255) for key in ("city", "region", "timezone")),
)
_BLOCKS: dict[str, Members] = {
    "text": {"text": str},
    "image": {"source.type": str},
    "document": {"source.type": str},
    "tool_use": {"id": str, "name": str, "input": dict},
    "tool_result": {"tool_use_id": str, "content": optional(str, list), "is_error": optional(bool)},
    "thinking": {"thinking": str},
    "redacted_thinking": {"data": str},
}
_ROLE_OF = {
    **dict.fromkeys(("tool_use", "thinking", "redacted_thinking"), "assistant"),
    **dict.fromkeys(("tool_result", "image", "search_result", "container_upload"), "user"),
}
_MEDIA_TYPES = {"image": ("image/jpeg", "image/png", "image/gif", "image/webp"), "document": ("application/pdf",)}
_FOREIGN_BLOCKS = (
    *("image_url", "input_audio", "file", "refusal", "input_text", "output_text", "input_image", "input_file"),
    *("function_call", "function_call_output", "reasoning"),
)
_FOREIGN_MESSAGE_KEYS = ("name", "tool_calls", "tool_call_id", "reasoning_content", "cache_control")
_FOREIGN_KEYS = ("annotations", "logprobs", "thoughtSignature", "thought_signature", "provider_specific_fields")


class _Turn(NamedTuple):
    """The API joins adjacent messages of one role."""

    pointer: str
    role: str
    blocks: list[tuple[str, Any]]
    """Each after its pointer."""

    def ids(self, kind: str, key: str) -> list[CallId]:
        return [call_id_in(place, block, key) for place, block in self.blocks if string(block, "type") == kind]


def check_request(request: ApiRequest) -> Iterator[Violation]:
    body = request.body
    waived = {"max_tokens": "/count_tokens" in request.path}
    yield from API.check_members("", body, {key: kind for key, kind in _REQUEST.items() if not waived.get(key)})
    yield from API.check_fields(request)
    yield from API.check_ranges("", body, _RANGES)
    yield from check_rows(API.limit, body, _LIMITS)
    if type(metadata := body.get("metadata")) is dict:
        yield from API.check_foreign_keys("/metadata", metadata, [key for key in metadata if key != "user_id"])
        yield from _check_user(string(metadata, "user_id"))
    stops = entries(body, "stop_sequences")
    if any(type(stop) is str and not stop.strip() for stop in stops):
        yield BLANK_TEXT("A stop sequence is only whitespace.", received=stops, received_at="/stop_sequences")
    for pointer, block in located(body, "system"):
        yield from _check_block(pointer, block, "system")
    yield from _check_messages(body)
    yield from check_system_places(body)
    turns = _turns(body)
    yield from _check_turns(turns, continues=string(body, "thread", "type") == "continue")
    yield from _check_tools(body)
    yield from _check_toolsets(body)
    yield from check_schemas(body)
    yield from _check_tool_choice(body)
    if type(thinking := body.get("thinking")) is dict:
        yield from API.check_members("/thinking", thinking, {"type": str})
    yield from check_thinking(body, request.headers.get("anthropic-beta", ""), _prefill(turns))
    yield from check_context_edits(body)
    yield from check_breakpoints(body)
    yield from check_cache_places(body)


def check_version(_body: Any, headers: Mapping[str, str]) -> Iterator[Violation]:
    if "anthropic-version" not in headers:
        yield VERSION("The request has no anthropic-version header.")


def _blocks(pointer: str, message: Any) -> list[tuple[str, Any]]:
    if text := string(message, "content"):
        return [(f"{pointer}/content", {"type": "text", "text": text})]
    return list(located(message, "content", pointer))


def _turns(body: JsonObject) -> list[_Turn]:
    turns: list[_Turn] = []
    for pointer, message in located(body, "messages"):
        role = string(message, "role")
        if role == "system":
            continue
        if not turns or turns[-1].role != role:
            turns.append(_Turn(pointer, role, []))
        turns[-1].blocks.extend(_blocks(pointer, message))
    return turns


def _prefill(turns: list[_Turn]) -> str | None:
    """Its pointer. A last turn with blocks other than text is the model's own, sent back to be continued."""
    for turn in turns[-1:]:
        if turn.role == "assistant" and {string(block, "type") for _, block in turn.blocks} == {"text"}:
            return turn.pointer
    return None


def _check_messages(body: JsonObject) -> Iterator[Violation]:
    messages = entries(body, "messages")
    if body.get("messages") == []:
        yield API.empty("There are no messages.", received_at="/messages")
    for index, message in enumerate(messages):
        pointer, role = f"/messages/{index}", string(message, "role")
        # The newest models take a system message, but not as the first.
        if role in ("user", "assistant") or (role == "system" and index > 0):
            is_prefill = role == "assistant" and index == len(messages) - 1
            yield from _check_message(pointer, message, is_prefill=is_prefill)
            yield from _check_whitespace(pointer, message, is_prefill=is_prefill)
        else:
            refusal = f"The API does not take the role of the message at {pointer}."
            yield API.role(refusal, received=dig(message, "role"), received_at=f"{pointer}/role")


def _check_user(user: str) -> Iterator[Violation]:
    if len(user) > _LONGEST_USER_ID:
        message = f"The user's id has {len(user)} characters, but the API takes {_LONGEST_USER_ID}."
        yield USER_ID(message, received=user, received_at="/metadata/user_id")
    elif _EMAIL.fullmatch(user):
        yield USER_ID("The user's id is an email address.", received=user, received_at="/metadata/user_id")


def _check_message(pointer: str, message: JsonObject, *, is_prefill: bool) -> Iterator[Violation]:
    role = message["role"]
    yield from API.check_members(pointer, message, {"content": (str, list)})
    yield from API.check_foreign_keys(pointer, message, _FOREIGN_MESSAGE_KEYS)
    if message.get("content") in ("", []) and role != "system" and not is_prefill:
        yield API.empty(f"The message at {pointer} has no content.", received_at=pointer)
    for place, block in located(message, "content", pointer):
        yield from _check_block(place, block, role)
        if string(block, "type") == "tool_result":
            yield from check_result(place, block)
            for inner_place, inner in located(block, "content", place):
                yield from _check_block(inner_place, inner, role)


def _check_whitespace(pointer: str, message: JsonObject, *, is_prefill: bool) -> Iterator[Violation]:
    blocks = [block for _, block in _blocks(pointer, message)]
    texts = [string(block, "text") for block in blocks if string(block, "type") == "text"]
    if any(text.isspace() for text in texts):
        # The model itself writes blank blocks between cited ones, and before it thinks.
        has_thought = any(string(block, "type") == "thinking" for block in blocks)
        broken = BLANK_TEXT if has_thought or "".join(texts).strip() else EMPTY_TEXT
        yield broken(f"The message at {pointer} has text that is only whitespace.", received_at=pointer)
    elif is_prefill and blocks and string(blocks[-1], "text")[-1:].isspace():
        refusal = f"The final assistant message, at {pointer}, ends in whitespace."
        yield PREFILL(refusal, received=blocks[-1]["text"], received_at=f"{pointer}/content")


def _check_block(pointer: str, block: Any, role: str) -> Iterator[Violation]:
    kind = string(block, "type")
    yield from API.check_members(pointer, block, _BLOCKS.get(kind, {"type": str}))
    if kind in _BLOCKS:
        yield from API.check_foreign_keys(pointer, block, _FOREIGN_KEYS)
    if kind in _FOREIGN_BLOCKS:
        message = f"The block at {pointer} has the type {kind!r}, which the API does not have."
        yield API.foreign(message, received_at=pointer)
    elif _ROLE_OF.get(kind, role) != role or (role == "system" and kind in _MEDIA_TYPES):
        yield API.role(f"The {kind} block at {pointer} is in a {role} turn.", received_at=pointer)
    elif kind == "text" and block.get("text") == "":
        yield EMPTY_TEXT(f"The text block at {pointer} is empty.", received_at=pointer)
    elif kind == "thinking" and not string(block, "signature"):
        yield SIGNATURE(f"The thinking block at {pointer} has no signature.", received_at=pointer)
    elif kind == "tool_use" and type(block.get("id")) is str and not _ID.fullmatch(block["id"]):
        message = f"The id at {pointer} does not match {_ID.pattern}."
        yield CALL_ID(message, received=block["id"], received_at=f"{pointer}/id")
    elif kind in _MEDIA_TYPES:
        yield from _check_source(pointer, kind, block.get("source"))


def _check_source(pointer: str, kind: str, source: Any) -> Iterator[Violation]:
    if string(source, "type") == "url" and (url := string(source, "url")).startswith("data:"):
        message = f"The {kind} at {pointer} has a data URL for its web address."
        yield API.media(message, received=url, received_at=f"{pointer}/source/url")
    elif string(source, "type") == "base64":
        if (media_type := source.get("media_type")) not in _MEDIA_TYPES[kind]:
            message = f"The {kind} at {pointer} is not {' or '.join(_MEDIA_TYPES[kind])}."
            yield API.media(message, received=media_type, received_at=f"{pointer}/source/media_type")
        elif not (data := string(source, "data")) or not is_base64(data):
            message = f"The data of the {kind} at {pointer} is not plain base64."
            yield API.media(message, received=data, received_at=f"{pointer}/source/data")
        elif kind == "image":
            yield from check_image_type(pointer, source)


def _check_turns(turns: list[_Turn], *, continues: bool) -> Iterator[Violation]:
    # The first turn of a continued thread answers calls that the server holds.
    answers_server = continues and turns and turns[0].role == "user"
    yield from first_mispairing(_check_pairing(turns[1:] if answers_server else turns))
    places_by_id: dict[str, list[str]] = {}
    for turn in turns:
        for call_id in turn.ids("tool_use", "id"):
            places_by_id.setdefault(call_id.text, []).append(call_id.pointer)
    for text, places in places_by_id.items():
        if text and len(places) > 1:
            yield CALL_ID(f"{len(places)} calls share one id.", received=text, received_at=places[1])
    for number, turn in enumerate(turns):
        # Where no call was made, the fault of a result is that it answers none.
        follows_calls = turns[number - 1].ids("tool_use", "id") if number else answers_server
        if turn.role == "user" and follows_calls:
            yield from _check_results_first(turn)


def _check_results_first(turn: _Turn) -> Iterator[Violation]:
    for (_, earlier), (pointer, block) in pairwise(turn.blocks):
        if string(earlier, "type") != "tool_result" and string(block, "type") == "tool_result":
            message = f"In the turn that starts at {turn.pointer}, another block comes before the result at {pointer}."
            yield RESULTS_FIRST(message, received_at=turn.pointer)
            return


def _check_pairing(turns: list[_Turn]) -> Iterator[Violation]:
    edge = _Turn("the start", "", [])
    for turn, following in pairwise([edge, *turns, edge]):
        calls, results = turn.ids("tool_use", "id"), following.ids("tool_result", "tool_use_id")
        yield from API.check_pairs(turn.pointer, calls, results)


def _tool_name(tool: Any) -> str:
    return string(tool, "name") or string(tool, "function", "name")


def _check_tools(body: JsonObject) -> Iterator[Violation]:
    names: set[str] = set()
    for pointer, tool in located(body, "tools"):
        kind, name = string(tool, "type"), _tool_name(tool)
        if kind == "function" or dig(tool, "parameters") is not None:
            message = f"The tool at {pointer} is in another protocol's shape."
            yield API.foreign(message, received=tool, received_at=pointer)
        elif kind in ("", "custom"):
            members: Members = {"name": str, "input_schema.type": str, "description": optional(str)}
            yield from API.check_members(pointer, tool, members)
            yield from API.check_name(pointer, tool, _NAME)
            if (root := string(tool, "input_schema", "type")) not in ("", "object"):
                message = f"The input schema at {pointer} does not have the type 'object'."
                yield API.member(message, received=root, received_at=f"{pointer}/input_schema/type")
        if name and name in names:
            yield API.name(f"The tool at {pointer} has the name of an earlier one.", received=name, received_at=pointer)
        names.add(name)


def _check_toolsets(body: JsonObject) -> Iterator[Violation]:
    servers = {string(server, "name") for _, server in located(body, "mcp_servers")}
    for pointer, tool in located(body, "tools"):
        if string(tool, "type") == "mcp_toolset" and string(tool, "mcp_server_name") not in servers:
            message = f"The toolset at {pointer} names a server that is not in `mcp_servers`."
            yield MCP_SERVER(message, received=tool, received_at=pointer)


def _check_tool_choice(body: JsonObject) -> Iterator[Violation]:
    pointer, choice = "/tool_choice", body.get("tool_choice")
    kind, name = string(choice, "type"), string(choice, "name")
    if type(choice) is not dict or not is_known_choice(kind):
        return
    if kind not in ("auto", "any", "none", "tool") or (kind == "tool" and not name):
        yield API.tool_choice("`tool_choice` has no form that the API knows.", received=choice, received_at=pointer)
    elif kind == "none":
        yield from API.check_foreign_keys(pointer, choice, ("disable_parallel_tool_use",))
    # A server can offer tools that the request does not list.
    elif kind != "auto" and not body.get("mcp_servers"):
        if names := set(map(_tool_name, entries(body, "tools"))):
            yield from API.check_chosen(f"{pointer}/name", name, names)
        else:
            yield API.tool_choice("A tool is forced, but none is on offer.", received=choice, received_at=pointer)
