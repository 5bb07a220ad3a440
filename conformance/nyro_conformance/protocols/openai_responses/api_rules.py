"""What OpenAI's Responses API refuses."""

from collections.abc import Iterator
from typing import Any

from nyro_conformance.pointers import dig, string
from nyro_conformance.protocols.facts.validity import ApiRequest
from nyro_conformance.protocols.openai_responses.item_rules import (
    check_deferred_tools,
    check_item_ids,
    check_raw_reasoning,
)
from nyro_conformance.protocols.shared.api_rules import (
    first_mispairing,
    is_known_choice,
)
from nyro_conformance.protocols.shared.bounds import Bound, Exclusive, Row
from nyro_conformance.protocols.shared.members import Members, entries, located, optional
from nyro_conformance.protocols.shared.openai_api_rules import CALLED_NAME, CHOICE_MODES, RANGES, SETTINGS, OpenAIRules
from nyro_conformance.rules import MUST, SHOULD, Change, FaultKind, Feature, Harm, RuleSet, Side, Violation
from nyro_ir.jsonio import JsonObject

_SDK = "ResponseCreateParams in openai, and OpenAI's API description"
_FOLLOWER = 'the recorded refusal "provided without its required following item"'

RULES = RuleSet(Side.REQUEST, Feature.CALL_ID, Harm.BREAKAGE)
API = OpenAIRules(RULES, "api.responses", _SDK, pairing_source='the refusal "No tool output found for function call"')
CALL_ID = RULES.add(
    "api.responses.call-id",
    MUST,
    Change.INVALID,
    "A call id has 1 to 64 characters.",
    _SDK,
    title="A call id is empty, or too long for Responses",
    follows=[FaultKind(Feature.TOOL_CALL, Change.INVENTED), FaultKind(Feature.CALL_ID)],
)
REASONING_ALONE = RULES.add(
    "api.responses.reasoning-alone",
    MUST,
    Change.INVALID,
    "A reasoning item that has an id comes with the item that followed it.",
    _FOLLOWER,
    title="A reasoning item is sent back without the item that followed it",
    feature=Feature.REASONING,
)
ITEM_ID = RULES.add(
    "api.responses.item-id",
    SHOULD,
    Change.INVALID,
    "Items keep the ids that the API gave them, by which it finds what it has stored.",
    _FOLLOWER,
    title="An item is sent back without its id",
)
NOT_STORED = RULES.add(
    "api.responses.reasoning-not-stored",
    SHOULD,
    Change.INVALID,
    "With `store: false`, a reasoning item has its encrypted content, unless an earlier request stored it.",
    'the refusal "Items are not persisted when `store` is set to false"',
    title="A reasoning item that is not stored is sent back without its content",
    feature=Feature.SIGNATURE,
    follows=[FaultKind(Feature.REASONING, Change.LOST), FaultKind(Feature.SIGNATURE, Change.LOST)],
)

_REQUEST: Members = {
    "model": str,
    "input": (str, list),
    "instructions": optional(str, list),
    "max_output_tokens": optional(int),
    "reasoning": optional(dict),
    "text": optional(dict),
    "include": optional(list),
    **SETTINGS,
}
_RANGES = RANGES | {"max_output_tokens": (16, None)}
_LONGEST_TEXT = 10_485_760
_LIMITS: tuple[Row, ...] = (
    Exclusive("", "previous_response_id", "conversation"),
    # The API description has no bound for this key, but the refusals name one.
    Bound("user", 0, 64),
    Bound("context_management", 1),
    Bound("context_management/*/compact_threshold", 1000),
    Bound("input/type=function_call_output/output", 0, _LONGEST_TEXT),
    Bound("input/type=function_call_output/output/*/text", 0, _LONGEST_TEXT),
    Bound("input/type=function_call_output/output/*/image_url", 0, 2 * _LONGEST_TEXT),
    Bound("input/type=function_call_output/output/*/file_data", 0, 7 * _LONGEST_TEXT),
    Bound("tools/type=namespace/name", 1),
    Bound("tools/type=namespace/tools", 1),
    Bound("tools/type=file_search/max_num_results", 1, 50),
    Bound("tools/type=file_search/ranking_options/score_threshold", 0, 1),
    Bound("tools/type=image_generation/output_compression", 0, 100),
    Bound("tools/type=image_generation/partial_images", 0, 3),
    Bound("tools/*/container/file_ids", 0, 50),
)
_VENDOR_STATE = ("previous_response_id", "conversation", "prompt")

_ROLES = ("user", "assistant", "system", "developer")
_OUTPUT: Members = {"call_id": str, "output": (str, list)}
_ITEMS: dict[str, Members] = {
    "message": {"content": (str, list)},
    "function_call": {"call_id": str, "name": str, "arguments": str},
    "custom_tool_call": {"call_id": str, "name": str, "input": str},
    "function_call_output": _OUTPUT,
    "custom_tool_call_output": _OUTPUT,
    "reasoning": {"summary": list},
}
_CALLS = ("function_call", "custom_tool_call")
_OUTPUTS = ("function_call_output", "custom_tool_call_output")
_PARTS: dict[str, Members] = {
    "input_text": {"text": str},
    "output_text": {"text": str},
    "refusal": {"refusal": str},
    "input_image": {"image_url": optional(str)},
}
_INPUT_PARTS, _OUTPUT_PARTS = ("input_text", "input_image", "input_file"), ("output_text", "refusal")
_FOREIGN_TYPES = ("text", "image_url", "file", "image", "document", "tool_use", "tool_result", "thinking")


def check_request(request: ApiRequest) -> Iterator[Violation]:
    body = request.body
    has_state = any(body.get(key) for key in _VENDOR_STATE)
    # A stored prompt names its own model, and any stored state can stand in for the input.
    waived = {"model": bool(body.get("prompt")), "input": has_state}
    yield from API.check_members("", body, {key: kind for key, kind in _REQUEST.items() if not waived.get(key)})
    yield from API.check_fields(request)
    yield from API.check_ranges("", body, _RANGES)
    yield from API.check_limits(body, _LIMITS)
    if not has_state:
        yield from API.check_json_word("/text/format", dig(body, "text", "format"), body.get("input"))
    yield from API.check_foreign_keys("/reasoning", body.get("reasoning"), ("type", "budget_tokens", "max_tokens"))
    yield from API.check_foreign_keys("/stream_options", body.get("stream_options"), ("include_usage",))
    if body.get("input") == [] and not has_state:
        yield API.empty("There is no input.", received_at="/input")
    for pointer, item in located(body, "input"):
        yield from _check_item(pointer, item)
    for pointer, item in list(located(body, "input"))[:-1]:
        if _kind(item) == "compaction_trigger":
            yield API.limit(f"The compaction trigger at {pointer} is not the last item.", received_at=pointer)
    yield from first_mispairing(_check_pairing(body, has_state))
    yield from check_item_ids(body)
    yield from _check_reasoning(body)
    yield from check_raw_reasoning(body)
    yield from _check_tools(body)
    yield from check_deferred_tools(body)
    yield from _check_tool_choice(body)
    yield from _check_format(body.get("text"))


def _kind(item: Any) -> str:
    if type(item) is not dict:
        return ""
    # Both of these may leave their type out.
    return string(item, "type") or ("item_reference" if item.keys() - {"type"} == {"id"} else "message")


def _is_unprompted(item: Any) -> bool:
    """An output may name its tool in place of a call."""
    return _kind(item) == "function_call_output" and item.get("call_id") is None and bool(string(item, "name"))


def _check_item(pointer: str, item: Any) -> Iterator[Violation]:
    kind, role = _kind(item), string(item, "role")
    if kind == "message" and role not in _ROLES:
        message = f"The message at {pointer} has no role that the API knows."
        yield API.role(message, received=item.get("role"), received_at=f"{pointer}/role")
        return
    if not kind or kind in (*_FOREIGN_TYPES, *_PARTS):
        yield API.foreign(f"The value at {pointer} is not an input item.", received=item, received_at=pointer)
    if kind not in _ITEMS:
        return
    yield from API.check_members(pointer, item, {"output": (str, list)} if _is_unprompted(item) else _ITEMS[kind])
    yield from API.check_foreign_keys(pointer, item, ("tool_calls", "tool_call_id", "cache_control", "is_error"))
    if kind != "message":
        yield from API.check_foreign_keys(pointer, item, ("role",))
    if kind in _CALLS:
        yield from _check_call(pointer, item)
    if kind != "reasoning":
        for place, part in located(item, "content" if kind == "message" else "output", pointer):
            yield from _check_part(place, part, role == "assistant")
            if kind == "message" and string(part, "type") == "input_file":
                yield from API.check_file_name(place, part)


def _check_call(pointer: str, call: JsonObject) -> Iterator[Violation]:
    yield from API.check_name(pointer, call, CALLED_NAME)
    if type(call_id := call.get("call_id")) is str and not 1 <= len(call_id) <= 64:
        message = f"The call id at {pointer} has {len(call_id)} characters, and the API takes 1 to 64."
        yield CALL_ID(message, received=call_id, received_at=f"{pointer}/call_id")


def _check_part(pointer: str, part: Any, from_model: bool) -> Iterator[Violation]:
    kind = string(part, "type")
    yield from API.check_members(pointer, part, _PARTS.get(kind, {"type": str}))
    yield from API.check_foreign_keys(pointer, part, ("cache_control",))
    if kind in _FOREIGN_TYPES:
        message = f"The part at {pointer} has the type {kind!r}, which the API does not have."
        yield API.foreign(message, received_at=pointer)
    elif from_model and kind in _INPUT_PARTS:
        yield API.role(f"The {kind} part at {pointer} is in an assistant message.", received_at=pointer)
    elif not from_model and kind in _OUTPUT_PARTS:
        yield API.role(f"The {kind} part at {pointer} is outside an assistant message.", received_at=pointer)
    elif kind == "input_image" and not part.get("file_id"):
        yield from API.check_image(pointer, part.get("image_url") or "", f"{pointer}/image_url")
    elif kind == "input_file":
        yield from API.check_file(pointer, part, pointer)


def _check_pairing(body: JsonObject, has_state: bool) -> Iterator[Violation]:
    """Unlike the other APIs, this one lets any items stand between a call and its output."""
    items = list(located(body, "input"))
    if any(_kind(item) == "item_reference" for _, item in items):
        return
    answered = {(_kind(item), string(item, "call_id")) for _, item in items}
    called = set()
    for pointer, item in items:
        kind, call_id, place = _kind(item), string(item, "call_id"), f"{pointer}/call_id"
        if kind in _CALLS and (f"{kind}_output", call_id) not in answered:
            yield API.unanswered(f"The call at {pointer} has no {kind}_output.", received=call_id, received_at=place)
        elif kind in _OUTPUTS and call_id not in called and not has_state and not _is_unprompted(item):
            yield API.orphaned(f"The output at {pointer} answers no earlier call.", received=call_id, received_at=place)
        called.add(call_id)


def _check_reasoning(body: JsonObject) -> Iterator[Violation]:
    items = entries(body, "input")
    for index, item in enumerate(items):
        if _kind(item) != "reasoning" or not item.get("id"):
            continue
        pointer, follower = f"/input/{index}", dig(items, index + 1)
        if follower is None or _kind(follower) in _OUTPUTS or string(follower, "role") not in ("", "assistant"):
            yield REASONING_ALONE(f"No item of the model follows the reasoning item at {pointer}.", received_at=pointer)
        elif not dig(follower, "id") and body.get("store") is not False:
            message = f"The item that follows the stored reasoning item at {pointer} has lost its id."
            yield ITEM_ID(message, received_at=f"/input/{index + 1}")
        elif body.get("store") is False and not item.get("encrypted_content"):
            message = f"The reasoning item at {pointer} has only an id, though nothing is stored."
            yield NOT_STORED(message, received=item, received_at=pointer)


def _check_tools(body: JsonObject) -> Iterator[Violation]:
    for pointer, tool in located(body, "tools"):
        if dig(tool, "function") is not None or dig(tool, "input_schema") is not None:
            message = f"The tool at {pointer} is in another protocol's shape."
            yield API.foreign(message, received=tool, received_at=pointer)
        elif string(tool, "type") == "function":
            yield from API.check_schema_holder(pointer, tool, "parameters", name_length=128)
            yield from API.check_foreign_keys(pointer, tool, ("cache_control",))
        else:
            yield from API.check_members(pointer, tool, {"type": str})


def _check_tool_choice(body: JsonObject) -> Iterator[Violation]:
    tools, choice = entries(body, "tools"), body.get("tool_choice")
    kind = string(choice, "type")
    if kind in ("function", "custom") and (name := string(choice, "name")):
        # Tools can also come from a stored prompt, a namespace or an item of the input.
        elsewhere = any(dig(holder, "tools") for holder in tools + entries(body, "input")) or body.get("prompt")
        if not elsewhere:
            names = {string(tool, "name") or string(tool, "function", "name") for tool in tools}
            yield from API.check_chosen("/tool_choice/name", name, names)
    elif choice not in (None, *CHOICE_MODES) and not dig(choice, "tools") and is_known_choice(kind or string(choice)):
        yield API.unknown_choice(choice)


def _check_format(text: Any) -> Iterator[Violation]:
    form = dig(text, "format")
    # A format that is put beside `format`, not in it.
    yield from API.check_foreign_keys("/text", text, ("type", "schema", "json_schema"))
    if dig(form, "json_schema") is not None:
        yield from API.check_foreign_keys("/text/format", form, ("json_schema",))
    elif string(form, "type") == "json_schema":
        yield from API.check_schema_holder("/text/format", form, "schema")
        yield from API.check_members("/text/format", form, {"schema": dict})
    elif form:
        yield from API.check_members("/text/format", form, {"type": str})
