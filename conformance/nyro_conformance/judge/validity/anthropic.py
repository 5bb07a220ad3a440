"""What Anthropic's Messages API refuses."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Any, NamedTuple

from nyro_conformance.judge.grammar.members import Members, entries, optional
from nyro_conformance.judge.validity.refusals import ApiRules, first_mispairing, is_base64, is_old_choice, located
from nyro_conformance.pointers import dig, integer, string
from nyro_conformance.rules import MUST, SHOULD, Change, FaultKind, Feature, Harm, RuleSet, Side, Violation
from nyro_ir.jsonio import JsonObject
from nyro_ir.protocol import ANTHROPIC

_SDK = "MessageCreateParams in anthropic, and Anthropic's API description"
_TOOL_GUIDE = "Anthropic's guide Handle tool calls"
_THINKING_GUIDE = "ThinkingConfigEnabled in anthropic, and Anthropic's guide Extended thinking"
_BLANK = 'the refusal "text content blocks must contain non-whitespace text"'

RULES = RuleSet(Side.REQUEST, Feature.TEXT, Harm.BREAKAGE)
API = ApiRules(RULES, ANTHROPIC, _SDK, pairing_source=_TOOL_GUIDE)
VERSION = RULES.add(
    "api.anthropic.version-header",
    MUST,
    Change.INVALID,
    "A request names an API version.",
    "Anthropic's page Versions",
    feature=Feature.SHAPE,
)
CALL_ID = RULES.add(
    "api.anthropic.call-id",
    MUST,
    Change.INVALID,
    "Tool ids are unique, and of letters, digits, _ and -.",
    _SDK,
    feature=Feature.CALL_ID,
    follows=[FaultKind(Feature.TOOL_CALL, Change.INVENTED), FaultKind(Feature.CALL_ID)],
)
RESULTS_FIRST = RULES.add(
    "api.anthropic.results-first",
    MUST,
    Change.INVALID,
    "In a turn, tool results come before all else.",
    _TOOL_GUIDE,
    feature=Feature.TOOL_RESULT,
)
EMPTY_TEXT = RULES.add(
    "api.anthropic.empty-text",
    MUST,
    Change.INVALID,
    "No text block is empty, and no turn's text is blank.",
    _BLANK,
    follows=[FaultKind(Feature.TEXT, Change.LOST)],
)
BLANK_TEXT = RULES.add(
    "api.anthropic.blank-text", SHOULD, Change.INVALID, "No text block or stop sequence is only whitespace.", _BLANK
)
PREFILL = RULES.add(
    "api.anthropic.prefill-whitespace",
    MUST,
    Change.INVALID,
    "A final assistant turn does not end in whitespace.",
    "Anthropic's guide Prefill Claude's response",
)
BUDGET = RULES.add(
    "api.anthropic.thinking-budget",
    MUST,
    Change.INVALID,
    "A thinking budget is at least 1,024 and below max_tokens.",
    _THINKING_GUIDE,
    feature=Feature.SETTING,
)
CONFLICT = RULES.add(
    "api.anthropic.thinking-conflict",
    MUST,
    Change.INVALID,
    "Thinking rules out a forced tool and changed sampling.",
    _THINKING_GUIDE,
    feature=Feature.SETTING,
)
SIGNATURE = RULES.add(
    "api.anthropic.signature",
    MUST,
    Change.INVALID,
    "A thinking block comes back with its signature.",
    _THINKING_GUIDE,
    feature=Feature.SIGNATURE,
    follows=[FaultKind(Feature.REASONING, Change.LOST), FaultKind(Feature.SIGNATURE, Change.LOST)],
)
BREAKPOINTS = RULES.add(
    "api.anthropic.cache-breakpoints",
    MUST,
    Change.INVALID,
    "There are at most four cache breakpoints, those of an hour first.",
    "Anthropic's guide Prompt caching",
    feature=Feature.CACHE,
)

_ID, _NAME = re.compile(r"[a-zA-Z0-9_-]+"), re.compile(r"[a-zA-Z0-9_-]{1,128}")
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
_BLOCKS: dict[str, Members] = {
    "text": {"text": str},
    "image": {"source.type": str},
    "document": {"source.type": str},
    "tool_use": {"id": str, "name": str, "input": dict},
    "tool_result": {"tool_use_id": str, "content": optional(str, list), "is_error": optional(bool)},
    "thinking": {"thinking": str},
    "redacted_thinking": {"data": str},
}
_ROLE_OF = {"tool_use": "assistant", "thinking": "assistant", "redacted_thinking": "assistant", "tool_result": "user"}
_MEDIA_TYPES = {"image": ("image/jpeg", "image/png", "image/gif", "image/webp"), "document": ("application/pdf",)}
_FOREIGN_BLOCKS = (
    *("image_url", "input_audio", "file", "refusal", "input_text", "output_text", "input_image", "input_file"),
    *("function_call", "function_call_output", "reasoning"),
)
_FOREIGN_KEYS = ("annotations", "logprobs", "thoughtSignature", "thought_signature", "provider_specific_fields")


class _Turn(NamedTuple):
    """The API joins adjacent messages of one role."""

    pointer: str
    role: str
    blocks: list[Any]

    def ids(self, kind: str, key: str) -> list[str]:
        return [string(block, key) for block in self.blocks if string(block, "type") == kind]


def check(body: JsonObject, path: str, headers: Mapping[str, str]) -> Iterator[Violation]:
    # Vertex AI and Bedrock name the model in the path.
    waived = {"model": "anthropic_version" in body, "max_tokens": "/count_tokens" in path}
    yield from API.check_members("", body, {key: kind for key, kind in _REQUEST.items() if not waived.get(key)})
    yield from API.check_fields(body)
    yield from API.check_ranges(body, _RANGES)
    if type(metadata := body.get("metadata")) is dict:
        yield from API.check_foreign_keys("/metadata", metadata, [key for key in metadata if key != "user_id"])
    if any(type(stop) is str and not stop.strip() for stop in entries(body, "stop_sequences")):
        yield BLANK_TEXT("A stop sequence is only whitespace.", received=body["stop_sequences"])
    for pointer, block in located(body, "system"):
        yield from _check_block(pointer, block, "system")
    yield from _check_messages(body)
    yield from _check_turns(_turns(body), continues=string(body, "thread", "type") == "continue")
    yield from _check_tools(body)
    yield from _check_thinking(body, headers.get("anthropic-beta", ""))
    yield from _check_breakpoints(body)


def check_version(body: Any, headers: Mapping[str, str]) -> Iterator[Violation]:
    if "anthropic-version" not in map(str.lower, headers) and not dig(body, "anthropic_version"):
        yield VERSION("The request has no anthropic-version header.")


def _blocks(message: Any) -> list[Any]:
    text = string(message, "content")
    return [{"type": "text", "text": text}] if text else entries(message, "content")


def _turns(body: JsonObject) -> list[_Turn]:
    messages = [
        (pointer, message) for pointer, message in located(body, "messages") if dig(message, "role") != "system"
    ]
    runs = [(role, list(run)) for role, run in groupby(messages, lambda entry: string(entry[1], "role"))]
    return [_Turn(run[0][0], role, [block for _, message in run for block in _blocks(message)]) for role, run in runs]


def _check_messages(body: JsonObject) -> Iterator[Violation]:
    messages = entries(body, "messages")
    if body.get("messages") == []:
        yield API.empty("There are no messages.")
    for index, message in enumerate(messages):
        pointer, role = f"/messages/{index}", string(message, "role")
        # The newest models take a system message, but not as the first.
        if role not in ("user", "assistant") and (role != "system" or index == 0):
            yield API.role(
                f"The API does not take the role of the message at {pointer}.", received=dig(message, "role")
            )
            continue
        yield from API.check_members(pointer, message, {"content": (str, list)})
        yield from API.check_foreign_keys(pointer, message, ("name", "tool_calls", "tool_call_id", "reasoning_content"))
        is_prefill = role == "assistant" and index == len(messages) - 1
        if message.get("content") in ("", []) and role != "system" and not is_prefill:
            yield API.empty(f"The message at {pointer} has no content.")
        for place, block in located(message, "content", pointer):
            yield from _check_block(place, block, role)
            if string(block, "type") == "tool_result":
                for inner_place, inner in located(block, "content", place):
                    yield from _check_block(inner_place, inner, role)
        texts = [string(block, "text") for block in _blocks(message) if string(block, "type") == "text"]
        if any(text.isspace() for text in texts):
            # The model itself writes blank blocks between cited ones, and before it thinks.
            has_thought = any(string(block, "type") == "thinking" for block in _blocks(message))
            broken = BLANK_TEXT if has_thought or "".join(texts).strip() else EMPTY_TEXT
            yield broken(f"The message at {pointer} has text that is only whitespace.")
        elif is_prefill and string(_blocks(message)[-1:], 0, "text")[-1:].isspace():
            yield PREFILL(f"The final assistant message, at {pointer}, ends in whitespace.", received=texts[-1:])


def _check_block(pointer: str, block: Any, role: str) -> Iterator[Violation]:
    kind = string(block, "type")
    yield from API.check_members(pointer, block, _BLOCKS.get(kind, {"type": str}))
    if kind in _BLOCKS:
        yield from API.check_foreign_keys(pointer, block, _FOREIGN_KEYS)
    if kind in _FOREIGN_BLOCKS:
        yield API.foreign(f"The block at {pointer} has the type {kind!r}, which the API does not have.")
    elif _ROLE_OF.get(kind, role) != role or (role == "system" and kind in _MEDIA_TYPES):
        yield API.role(f"The {kind} block at {pointer} is in a {role} turn.")
    elif kind == "text" and block.get("text") == "":
        yield EMPTY_TEXT(f"The text block at {pointer} is empty.")
    elif kind == "thinking" and not string(block, "signature"):
        yield SIGNATURE(f"The thinking block at {pointer} has no signature.")
    elif kind == "tool_use" and type(block.get("id")) is str and not _ID.fullmatch(block["id"]):
        yield CALL_ID(f"The id at {pointer} does not match {_ID.pattern}.", received=block["id"])
    elif kind in _MEDIA_TYPES:
        yield from _check_source(pointer, kind, block.get("source"))


def _check_source(pointer: str, kind: str, source: Any) -> Iterator[Violation]:
    if string(source, "type") == "url" and (url := string(source, "url")).startswith("data:"):
        yield API.media(f"The {kind} at {pointer} has a data URL for its web address.", received=url)
    elif string(source, "type") == "base64":
        if (media_type := source.get("media_type")) not in _MEDIA_TYPES[kind]:
            yield API.media(f"The {kind} at {pointer} is not {' or '.join(_MEDIA_TYPES[kind])}.", received=media_type)
        elif not (data := string(source, "data")) or not is_base64(data):
            yield API.media(f"The data of the {kind} at {pointer} is not plain base64.", received=data)


def _check_turns(turns: list[_Turn], *, continues: bool) -> Iterator[Violation]:
    # The first turn of a continued thread answers calls that the server holds.
    yield from first_mispairing(_check_pairing(turns[1:] if continues and turns and turns[0].role == "user" else turns))
    for call_id, count in Counter(call_id for turn in turns for call_id in turn.ids("tool_use", "id")).items():
        if call_id and count > 1:
            yield CALL_ID(f"{count} calls share one id.", received=call_id)
    for turn in turns:
        is_result = [string(block, "type") == "tool_result" for block in turn.blocks]
        if turn.role == "user" and is_result != sorted(is_result, reverse=True):
            yield RESULTS_FIRST(f"In the turn at {turn.pointer}, another block comes before a tool result.")


def _check_pairing(turns: list[_Turn]) -> Iterator[Violation]:
    edge = _Turn("the start", "", [])
    for turn, following in zip([edge, *turns], [*turns, edge], strict=True):
        yield from API.check_pairs(
            turn.pointer, turn.ids("tool_use", "id"), following.ids("tool_result", "tool_use_id")
        )


def _check_tools(body: JsonObject) -> Iterator[Violation]:
    names: set[str] = set()
    for pointer, tool in located(body, "tools"):
        kind, name = string(tool, "type"), string(tool, "name") or string(tool, "function", "name")
        if kind == "function" or dig(tool, "parameters") is not None:
            yield API.foreign(f"The tool at {pointer} is in another protocol's shape.", received=tool)
        elif kind in ("", "custom"):
            members: Members = {"name": str, "input_schema.type": str, "description": optional(str)}
            yield from API.check_members(pointer, tool, members)
            yield from API.check_name(pointer, dig(tool, "name"), _NAME)
            if (root := string(tool, "input_schema", "type")) not in ("", "object"):
                yield API.member(f"The input schema at {pointer} does not have the type 'object'.", received=root)
        if name and name in names:
            yield API.name(f"The tool at {pointer} has the name of an earlier one.", received=name)
        names.add(name)
    choice = body.get("tool_choice")
    kind, name = string(choice, "type"), string(choice, "name")
    if type(choice) is not dict or not is_old_choice(kind):
        return
    if kind not in ("auto", "any", "none", "tool") or (kind == "tool" and not name):
        yield API.tool_choice("`tool_choice` has no form that the API knows.", received=choice)
    elif kind == "none":
        yield from API.check_foreign_keys("/tool_choice", choice, ("disable_parallel_tool_use",))
    # A server can offer tools that the request does not list.
    elif kind != "auto" and not body.get("mcp_servers"):
        if not names:
            yield API.tool_choice("A tool is forced, but none is on offer.", received=choice)
        else:
            yield from API.check_chosen(name, names)


def _check_thinking(body: JsonObject, betas: str) -> Iterator[Violation]:
    thinking = body.get("thinking")
    if type(thinking) is dict:
        yield from API.check_members("/thinking", thinking, {"type": str})
    if string(thinking, "type") != "enabled":
        return
    budget, limit = integer(thinking, "budget_tokens"), integer(body, "max_tokens")
    if budget is None or budget < 1024:
        yield BUDGET("The thinking budget is not a number of 1,024 or more.", received=thinking)
    # With interleaved thinking the budget spans all the steps of a turn.
    elif limit is not None and budget >= limit and "interleaved-thinking" not in betas:
        yield BUDGET(f"The thinking budget of {budget} is not below max_tokens, {limit}.", received=thinking)
    top_p = body.get("top_p")
    conflicts = {
        "tool_choice": string(body, "tool_choice", "type") in ("any", "tool"),
        "temperature": body.get("temperature") not in (None, 1),
        "top_k": body.get("top_k") is not None,
        "top_p": isinstance(top_p, int | float) and top_p < 0.95,
    }
    for key in filter(conflicts.get, conflicts):
        yield CONFLICT(f"This `{key}` is refused while thinking is enabled.", received=body[key])


def _check_breakpoints(body: JsonObject) -> Iterator[Violation]:
    holders = entries(body, "tools") + entries(body, "system")
    for message in entries(body, "messages"):
        for block in entries(message, "content"):
            holders += [*entries(block, "content"), block]
    lasts_an_hour = [
        string(holder, "cache_control", "ttl") == "1h" for holder in holders if dig(holder, "cache_control")
    ]
    if len(lasts_an_hour) > 4:
        yield BREAKPOINTS(f"There are {len(lasts_an_hour)} cache breakpoints.")
    elif lasts_an_hour != sorted(lasts_an_hour, reverse=True):
        yield BREAKPOINTS("A cache breakpoint of an hour comes after one of five minutes.")
