"""What OpenAI's Chat Completions API refuses."""

from collections.abc import Iterator
from typing import Any

from nyro_conformance.judge.grammar.members import Members, entries, optional
from nyro_conformance.judge.validity.openai import CALLED_NAME, CHOICE_MODES, RANGES, SETTINGS, OpenAIRules
from nyro_conformance.judge.validity.refusals import first_mispairing, is_base64, is_old_choice, located
from nyro_conformance.pointers import dig, string
from nyro_conformance.rules import MUST, SHOULD, Change, FaultKind, Feature, Harm, RuleSet, Side, Violation
from nyro_ir.jsonio import JsonObject
from nyro_ir.protocol import CHAT

_SDK = "CompletionCreateParams in openai, and OpenAI's API description"

RULES = RuleSet(Side.REQUEST, Feature.SHAPE, Harm.BREAKAGE)
API = OpenAIRules(RULES, CHAT, _SDK, pairing_source="the refusal \"'tool_calls' must be followed by tool messages\"")
CALL_ID = RULES.add(
    "api.chat.call-id",
    MUST,
    Change.INVALID,
    "A call id has at most 40 characters.",
    'the refusal "tool_calls[0].id\': string too long"',
    feature=Feature.CALL_ID,
    follows=[FaultKind(Feature.TOOL_CALL, Change.INVENTED), FaultKind(Feature.CALL_ID)],
)
DEPENDENT = RULES.add(
    "api.chat.dependent-field", MUST, Change.INVALID, "A field that qualifies another is not sent alone.", _SDK
)
EMPTY_LIST = RULES.add(
    "api.chat.empty-list",
    SHOULD,
    Change.INVALID,
    "An empty list of calls or stops is left out.",
    'the refusal "empty array"',
)

_REQUEST: Members = {
    "messages": list,
    "max_tokens": optional(int),
    "max_completion_tokens": optional(int),
    "stop": optional(str, list),
    "response_format": optional(dict),
    "reasoning_effort": optional(str),
    **SETTINGS,
}
_RANGES = RANGES | {
    "stop": (0, 4),
    "max_tokens": (1, None),
    "max_completion_tokens": (1, None),
    "n": (1, 128),
    "frequency_penalty": (-2, 2),
    "presence_penalty": (-2, 2),
}
_NEEDS = {"stream_options": "stream", "top_logprobs": "logprobs", "parallel_tool_calls": "tools"}

_CONTENT: Members = {"content": (str, list)}
_MESSAGES: dict[str, Members] = {
    "system": _CONTENT,
    "developer": _CONTENT,
    "user": _CONTENT,
    "assistant": {"content": optional(str, list), "tool_calls": optional(list)},
    "tool": {**_CONTENT, "tool_call_id": str},
    "function": {"name": str},
}
_PARTS: dict[str, Members] = {
    "text": {"text": str},
    "refusal": {"refusal": str},
    "image_url": {"image_url.url": str},
    "input_audio": {"input_audio.data": str, "input_audio.format": str},
    "file": {"file": dict},
}
_MEDIA_PARTS = ("image_url", "input_audio", "file")
_FOREIGN_PARTS = (
    *("input_text", "output_text", "input_image", "input_file"),
    *("image", "document", "tool_use", "tool_result", "thinking", "redacted_thinking"),
)
_FOREIGN_TOOLS = (
    *("web_search", "web_fetch", "file_search", "tool_search", "code_interpreter", "code_execution", "computer"),
    *(
        "image_generation",
        "mcp",
        "namespace",
        "apply_patch",
        "shell",
        "local_shell",
        "bash_",
        "text_editor_",
        "memory_",
    ),
)
_CALLS: dict[str, Members] = {
    "function": {"id": str, "function.name": str, "function.arguments": str},
    "custom": {"id": str, "custom.name": str, "custom.input": str},
}


def check(body: JsonObject, path: str) -> Iterator[Violation]:
    # Azure names the model in the path.
    yield from API.check_members("", body, _REQUEST if "/deployments/" in path else {"model": str, **_REQUEST})
    yield from API.check_fields(body)
    yield from API.check_ranges(body, _RANGES)
    for key, needed in _NEEDS.items():
        if body.get(key) not in (None, {}) and not body.get(needed) and (body[key] or key != "top_logprobs"):
            yield DEPENDENT(f"`{key}` is sent without `{needed}`.", received=body[key])
    if body.get("stop") == []:
        yield EMPTY_LIST("`stop` is an empty list.")
    if body.get("messages") == []:
        yield API.empty("There are no messages.")
    for pointer, message in located(body, "messages"):
        yield from _check_message(pointer, message)
    yield from first_mispairing(_check_pairing(body))
    yield from _check_tools(body)
    if string(body, "response_format", "type") == "json_schema":
        yield from API.check_schema_holder(
            "/response_format/json_schema", dig(body, "response_format", "json_schema"), "schema"
        )
    elif type(form := body.get("response_format")) is dict:
        yield from API.check_members("/response_format", form, {"type": str})


def _check_message(pointer: str, message: Any) -> Iterator[Violation]:
    role = string(message, "role")
    if role not in _MESSAGES:
        yield API.role(f"The message at {pointer} has no role that the API knows.", received=dig(message, "role"))
        return
    yield from API.check_members(pointer, message, _MESSAGES[role])
    content = message.get("content")
    stands_in = any(message.get(key) for key in ("tool_calls", "function_call", "audio", "refusal"))
    if content == [] or (role == "assistant" and content is None and not stands_in):
        yield API.empty(f"The message at {pointer} has no content.", received=message)
    elif message.get("tool_calls") == []:
        yield EMPTY_LIST(f"The message at {pointer} has an empty list of calls.")
    for place, part in located(message, "content", pointer):
        yield from _check_part(place, part, role)
    for place, call in located(message, "tool_calls", pointer):
        yield from API.check_members(place, call, _CALLS.get(string(call, "type"), {"type": str}))
        yield from API.check_name(place, dig(call, "function", "name"), CALLED_NAME)
        if len(call_id := string(call, "id")) > 40:
            yield CALL_ID(f"The call id at {place} has {len(call_id)} characters.", received=call_id)


def _check_part(pointer: str, part: Any, role: str) -> Iterator[Violation]:
    kind = string(part, "type")
    yield from API.check_members(pointer, part, _PARTS.get(kind, {"type": str}))
    if kind in _FOREIGN_PARTS:
        yield API.foreign(f"The part at {pointer} has the type {kind!r}, which the API does not have.")
    elif kind in _MEDIA_PARTS and role != "user":
        yield API.media(f"The {kind} part at {pointer} is in a {role} message, which holds text only.")
    elif kind == "image_url":
        yield from API.check_image(pointer, dig(part, "image_url", "url"))
    elif kind == "file" and type(part.get("file")) is dict:
        yield from API.check_file(pointer, part["file"])
    elif kind == "input_audio":
        if (form := string(part, kind, "format")) not in ("", "wav", "mp3"):
            yield API.media(f"The audio at {pointer} is neither wav nor mp3.", received=form)
        elif not is_base64(string(part, kind, "data")):
            yield API.media(f"The audio at {pointer} is not plain base64.", received=part[kind]["data"])


def _check_pairing(body: JsonObject) -> Iterator[Violation]:
    turn = "the start"
    calls: list[str] = []
    results: list[str] = []
    for pointer, message in located(body, "messages"):
        if string(message, "role") == "tool":
            results.append(string(message, "tool_call_id"))
            continue
        yield from API.check_pairs(turn, calls, results)
        turn, calls, results = pointer, [string(call, "id") for call in entries(message, "tool_calls")], []
    yield from API.check_pairs(turn, calls, results)


def _check_tools(body: JsonObject) -> Iterator[Violation]:
    names = set()
    for pointer, tool in located(body, "tools"):
        kind = string(tool, "type")
        names.add(string(tool, kind, "name") or string(tool, "name"))
        if not kind or kind.startswith(_FOREIGN_TOOLS) or (kind in _CALLS and type(tool.get(kind)) is not dict):
            yield API.foreign(f"The tool at {pointer} is neither a `function` nor a `custom` object.", received=tool)
        elif kind == "function":
            yield from API.check_schema_holder(f"{pointer}/function", tool[kind], "parameters")
    choice = body.get("tool_choice")
    if choice is None:
        return
    kind = string(choice, "type")
    if not names:
        yield API.tool_choice("`tool_choice` is sent without `tools`.", received=choice)
    elif kind in _CALLS and (name := string(choice, kind, "name")):
        yield from API.check_chosen(name, names)
    elif choice not in CHOICE_MODES and not dig(choice, "allowed_tools") and is_old_choice(kind or string(choice)):
        yield API.tool_choice("`tool_choice` has no form that the API knows.", received=choice)
