"""Places and rewrites that are the same in both of OpenAI's APIs."""

from collections.abc import Callable
from itertools import count, dropwhile

from nyro_conformance.framing import parsed
from nyro_conformance.pointers import dig, nodes, string
from nyro_conformance.protocols.facts.variants import Draft, Places, ResponseEdit
from nyro_conformance.protocols.shared.variants.kinds import each_payload, from_client, toward_upstream
from nyro_conformance.protocols.shared.variants.tools import escaped_and_spaced
from nyro_conformance.protocols.shared.variants.wire import (
    as_parts,
    members,
    remove,
    replace_turns,
    turns,
)
from nyro_ir.jsonio import JsonObject

INSTRUCTING_ROLES = ("system", "developer")
FREE_CHOICE: JsonObject = {"tool_choice": "auto", "parallel_tool_calls": True}
NULL_SETTINGS = "text/hello,settings/*,history/one-result"


def media_url(part: JsonObject) -> str:
    return string(part, "image_url") or string(part, "image_url", "url") or string(part, "file_url")


def inline_media(part: JsonObject, name: str, media_type: str, data: str) -> None:
    url = f"data:{media_type};base64,{data}"
    if part.pop("file_url", None):
        part |= {"file_data": url, "filename": name}
    elif type(part["image_url"]) is dict:
        part["image_url"]["url"] = url
    else:
        part["image_url"] = url


def respell_arguments(places: Places, payload: JsonObject, is_chosen: Callable[[str], bool] = bool) -> None:
    calls = places.calls(payload)
    for holder in (payload, *calls, *members(calls, "function")):
        text = string(holder, "arguments")
        if is_chosen(text) and type(parsed(text)) is dict:
            holder["arguments"] = escaped_and_spaced(text)


@toward_upstream("history/*,values/*")
def history_arguments_respelt(draft: Draft) -> None:
    respell_arguments(draft.places, draft.body)


def _is_bare_message(turn: JsonObject) -> bool:
    has_only_content = turn.keys() <= {"role", "content", "type"} and bool(turn.get("content"))
    return has_only_content and turn.get("role") not in (None, "tool")


@toward_upstream("text/adjacent-*,text/repeated-*,system/*,history/text-*")
def adjacent_turns_merged(draft: Draft) -> None:
    merged: list[JsonObject] = []
    for turn in turns(draft):
        last = merged[-1] if merged else {}
        if _is_bare_message(turn) and _is_bare_message(last) and turn["role"] == last["role"]:
            last["content"] = as_parts(draft.places, last, "content") + as_parts(draft.places, turn, "content")
        else:
            merged.append(turn)
    replace_turns(draft, merged)


@toward_upstream("system/*")
def system_role_as_developer(draft: Draft) -> None:
    for turn in turns(draft):
        if turn.get("role") == "system":
            turn["role"] = "developer"


@from_client("system/la*", peers="anthropic,gemini")
def late_instructions_stay_as_user_text(draft: Draft) -> None:
    for turn in dropwhile(lambda one: one.get("role") in INSTRUCTING_ROLES, turns(draft)):
        if turn.get("role") in INSTRUCTING_ROLES:
            turn["role"] = "user"


@toward_upstream("choice/none*")
def forbidden_tools_not_offered(draft: Draft) -> None:
    if draft.body.get("tool_choice") == "none" and not draft.places.calls(draft.body):
        remove(draft.body, "tools", "tool_choice", "parallel_tool_calls")


@toward_upstream("choice/*allowed-*")
def only_allowed_tools_offered(draft: Draft) -> None:
    choice = dig(draft.body, "tool_choice")
    if dig(choice, "type") != "allowed_tools":
        return
    allowed = dig(choice, "allowed_tools") or choice
    names = [name for pointer, name in nodes(allowed) if pointer.endswith("/name")]
    tools = [tool for tool in draft.body["tools"] if tool.get("function", tool).get("name") in names]
    draft.body |= {"tool_choice": allowed["mode"], "tools": tools}


@toward_upstream("formats/*")
def output_schema_name_invented(draft: Draft) -> None:
    for holder, key in draft.places.schemas(draft.body):
        if key == "schema" and not draft.is_native:
            holder["name"] = "structured_output"


@toward_upstream("fields/*bookkeeping")
def user_and_tier_mapped(draft: Draft) -> None:
    if draft.client_settings.user and not draft.is_same_vendor:
        draft.body |= {"user": draft.client_settings.user[:64], "service_tier": "default"}


@from_client("text/hello,tools/one-call")
def created_rewritten(draft: Draft) -> ResponseEdit:
    """A gateway that reads its clock for each chunk gives them different times."""
    clock = count(1_800_000_000)

    def stamp(payload: JsonObject) -> None:
        for envelope in draft.places.envelopes(payload):
            envelope |= {key: next(clock) for key in ("created", "created_at") if key in envelope}

    return each_payload(stamp)


REWRITES = (
    history_arguments_respelt,
    adjacent_turns_merged,
    system_role_as_developer,
    late_instructions_stay_as_user_text,
    forbidden_tools_not_offered,
    only_allowed_tools_offered,
    output_schema_name_invented,
    user_and_tier_mapped,
    created_rewritten,
)
