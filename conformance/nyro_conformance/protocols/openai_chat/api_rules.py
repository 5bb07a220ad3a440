"""What OpenAI's Chat Completions API refuses."""

from collections.abc import Iterator
from typing import Any

from nyro_conformance.pointers import dig, string
from nyro_conformance.protocols.facts.validity import ApiRequest
from nyro_conformance.protocols.openai_chat.needed_members import CALLS
from nyro_conformance.protocols.shared.api_rules import (
    CallId,
    call_id_in,
    first_mispairing,
    is_base64,
    is_known_choice,
)
from nyro_conformance.protocols.shared.bounds import Bound
from nyro_conformance.protocols.shared.members import Members, entries, located, optional
from nyro_conformance.protocols.shared.openai_api_rules import CALLED_NAME, CHOICE_MODES, RANGES, SETTINGS, OpenAIRules
from nyro_conformance.rules import MUST, SHOULD, Change, FaultKind, Feature, Harm, RuleSet, Side, Violation
from nyro_ir.jsonio import JsonObject

_SDK = "CompletionCreateParams in openai, and OpenAI's API description"

RULES = RuleSet(Side.REQUEST, Feature.SHAPE, Harm.BREAKAGE)
_PAIRING = (
    "the refusals \"'tool_calls' must be followed by tool messages\" and "
    "\"messages with role 'tool' must be a response to a preceeding message\""
)
API = OpenAIRules(RULES, "api.chat", _SDK, pairing_source=_PAIRING)
CALL_ID = RULES.add(
    "api.chat.call-id",
    MUST,
    Change.INVALID,
    "A call id has at most 64 characters.",
    'the refusal "Expected a string with maximum length 64" (decolua/9router#3167)',
    title="A call id is too long for Chat",
    feature=Feature.CALL_ID,
    follows=[FaultKind(Feature.TOOL_CALL, Change.INVENTED), FaultKind(Feature.CALL_ID)],
)
LONG_CALL_ID = RULES.add(
    "api.chat.long-call-id",
    SHOULD,
    Change.INVALID,
    "A call id has at most 40 characters. Longer ones have been both refused and accepted.",
    "the refusal in agno-agi/agno#5382, and the accepted ids in vercel/ai#17233",
    title="A call id has more than 40 characters",
    feature=Feature.CALL_ID,
    follows=CALL_ID.follows,
)
DEPENDENT = RULES.add(
    "api.chat.dependent-field",
    MUST,
    Change.INVALID,
    "A field that qualifies another is not sent alone.",
    _SDK,
    title="A field is sent to Chat without the one that it qualifies",
    feature=Feature.FIELD,
)
EMPTY_LIST = RULES.add(
    "api.chat.empty-list",
    SHOULD,
    Change.INVALID,
    "An empty list of calls or stops is left out.",
    'the refusal "empty array"',
    title="An empty list of calls or stops is sent to Chat",
)

_REQUEST: Members = {
    "model": str,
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
    "seed": (-(2**63), 2**63 - 1),
}
_LIMITS = (Bound("logit_bias/*", -100, 100), Bound("functions", 1, 128))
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
    *("image_generation", "mcp", "namespace", "apply_patch", "shell", "local_shell"),
    *("bash_", "text_editor_", "memory_"),
)


def check_request(request: ApiRequest) -> Iterator[Violation]:
    body = request.body
    yield from API.check_members("", body, _REQUEST)
    yield from API.check_fields(request)
    yield from API.check_ranges("", body, _RANGES)
    yield from API.check_limits(body, _LIMITS)
    yield from API.check_json_word("/response_format", body.get("response_format"), body.get("messages"))
    for key, needed in _NEEDS.items():
        if _is_set(key, body.get(key)) and not body.get(needed):
            yield DEPENDENT(f"`{key}` is sent without `{needed}`.", received=body[key], received_at=f"/{key}")
    if body.get("stop") == []:
        yield EMPTY_LIST("`stop` is an empty list.", received_at="/stop")
    if body.get("messages") == []:
        yield API.empty("There are no messages.", received_at="/messages")
    for pointer, message in located(body, "messages"):
        yield from _check_message(pointer, message)
    yield from first_mispairing(_check_pairing(body))
    yield from _check_tools(body)
    yield from _check_tool_choice(body)
    yield from _check_format(body.get("response_format"))


def _is_set(key: str, value: Any) -> bool:
    if key == "top_logprobs":
        return bool(value)
    return value not in (None, {})


def _check_format(form: Any) -> Iterator[Violation]:
    if string(form, "type") == "json_schema":
        yield from API.check_schema_holder("/response_format/json_schema", form.get("json_schema"), "schema")
    elif type(form) is dict:
        yield from API.check_members("/response_format", form, {"type": str})


def _check_message(pointer: str, message: Any) -> Iterator[Violation]:
    role, subject = string(message, "role"), f"The message at {pointer}"
    if role not in _MESSAGES:
        found = dig(message, "role")
        yield API.role(f"{subject} has no role that the API knows.", received=found, received_at=f"{pointer}/role")
        return
    yield from API.check_members(pointer, message, _MESSAGES[role])
    content = message.get("content")
    stands_in = any(message.get(key) for key in ("tool_calls", "function_call", "audio", "refusal"))
    if content == [] or (role == "assistant" and content is None and not stands_in):
        yield API.empty(f"{subject} has no content.", received=message, received_at=pointer)
    elif message.get("tool_calls") == []:
        yield EMPTY_LIST(f"{subject} has an empty list of calls.", received_at=f"{pointer}/tool_calls")
    for place, part in located(message, "content", pointer):
        yield from _check_part(place, part, role)
    for place, call in located(message, "tool_calls", pointer):
        yield from _check_call(place, call)


def _check_call(pointer: str, call: Any) -> Iterator[Violation]:
    yield from API.check_members(pointer, call, CALLS.get(string(call, "type"), {"type": str}))
    yield from API.check_name(f"{pointer}/function", dig(call, "function"), CALLED_NAME)
    if len(call_id := string(call, "id")) > 40:
        broken, most = (CALL_ID, 64) if len(call_id) > 64 else (LONG_CALL_ID, 40)
        message = f"The call id at {pointer} has {len(call_id)} characters, which is more than {most}."
        yield broken(message, received=call_id, received_at=f"{pointer}/id")


def _check_part(pointer: str, part: Any, role: str) -> Iterator[Violation]:
    kind = string(part, "type")
    yield from API.check_members(pointer, part, _PARTS.get(kind, {"type": str}))
    if kind in _FOREIGN_PARTS:
        message = f"The part at {pointer} has the type {kind!r}, which the API does not have."
        yield API.foreign(message, received_at=pointer)
    elif kind in _MEDIA_PARTS and role != "user":
        message = f"The {kind} part at {pointer} is in a {role} message, which holds text only."
        yield API.media(message, received_at=pointer)
    elif kind == "image_url":
        yield from API.check_image(pointer, dig(part, "image_url", "url"), f"{pointer}/image_url/url")
    elif kind == "file" and type(part.get("file")) is dict:
        yield from API.check_file(pointer, part["file"], f"{pointer}/file", only_pdf=True)
        yield from API.check_file_name(f"{pointer}/file", part["file"])
    elif kind == "input_audio":
        subject, place = f"The audio at {pointer}", f"{pointer}/input_audio"
        if (form := string(part, kind, "format")) not in ("", "wav", "mp3"):
            yield API.media(f"{subject} is neither wav nor mp3.", received=form, received_at=f"{place}/format")
        elif not is_base64(data := string(part, kind, "data")):
            yield API.media(f"{subject} is not plain base64.", received=data, received_at=f"{place}/data")


def _check_pairing(body: JsonObject) -> Iterator[Violation]:
    turn = "the start"
    calls: list[CallId] = []
    results: list[CallId] = []
    for pointer, message in located(body, "messages"):
        if string(message, "role") == "tool":
            results.append(call_id_in(pointer, message, "tool_call_id"))
            continue
        yield from API.check_pairs(turn, calls, results)
        turn, results = pointer, []
        calls = [call_id_in(place, call, "id") for place, call in located(message, "tool_calls", pointer)]
    yield from API.check_pairs(turn, calls, results)


def _check_tools(body: JsonObject) -> Iterator[Violation]:
    for pointer, tool in located(body, "tools"):
        kind = string(tool, "type")
        lacks_definition = kind in CALLS and type(tool.get(kind)) is not dict
        if not kind or kind.startswith(_FOREIGN_TOOLS) or lacks_definition:
            message = f"The tool at {pointer} is neither a `function` nor a `custom` object."
            yield API.foreign(message, received=tool, received_at=pointer)
        elif kind == "function":
            yield from API.check_schema_holder(f"{pointer}/function", tool[kind], "parameters")


def _check_tool_choice(body: JsonObject) -> Iterator[Violation]:
    choice = body.get("tool_choice")
    if choice is None:
        return
    names = {string(tool, string(tool, "type"), "name") or string(tool, "name") for tool in entries(body, "tools")}
    kind = string(choice, "type")
    if not names:
        yield API.tool_choice("`tool_choice` is sent without `tools`.", received=choice, received_at="/tool_choice")
    elif kind in CALLS and (name := string(choice, kind, "name")):
        yield from API.check_chosen(f"/tool_choice/{kind}/name", name, names)
    elif choice not in CHOICE_MODES and not dig(choice, "allowed_tools") and is_known_choice(kind or string(choice)):
        yield API.unknown_choice(choice)
