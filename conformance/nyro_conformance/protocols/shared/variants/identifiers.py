"""Ids, names and signatures that a gateway replaces with its own."""

import re
from base64 import urlsafe_b64encode
from collections.abc import Callable
from functools import partial
from hashlib import sha256

from nyro_conformance.pointers import nodes
from nyro_conformance.protocols.facts.variants import Draft, Places, ResponseEdit
from nyro_conformance.protocols.shared.variants.kinds import each_payload, from_client, of_response, toward_upstream
from nyro_conformance.protocols.shared.variants.wire import slots
from nyro_ir.jsonio import JsonObject, dumps

SIGNED = "turns/*,reasoning/*sign*,reasoning/encrypted,reasoning/redacted"

# A gateway remembers these from one turn to the next.
_ORIGINAL_IDS: dict[str, str] = {}
_SIGNATURES_BY_HANDLE: dict[str, str] = {}


def digest(text: str) -> str:
    return sha256(dumps(text)).hexdigest()[:24]


def _rename_calls(draft: Draft, new_id: Callable[[int, str], str]) -> None:
    """`new_id` is given a call's number and its id. A result whose call is stored at the vendor keeps its id."""
    places = draft.places
    calls = [(call, places.call_id_key) for call in places.calls(draft.body)]
    results = [(result, places.result_id_key) for result in places.results(draft.body)]
    old_ids = list(dict.fromkeys(call[key] for call, key in calls if key in call))
    for holder, key in calls + results:
        if holder.get(key) in old_ids:
            holder[key] = new_id(old_ids.index(holder[key]), holder[key])


@toward_upstream("history/*,agents/*")
def history_ids_regenerated(draft: Draft) -> None:
    _rename_calls(draft, lambda _, old: f"call_{digest(old)}")


@toward_upstream("history/*")
def history_ids_numbered(draft: Draft) -> None:
    """From 0, so that one call may get the id that another had."""
    _rename_calls(draft, lambda number, _: f"call_{number}")


def _issue_ids(draft: Draft, issue: Callable[[str], str]) -> ResponseEdit:
    """The client gets new ids, and the upstream gets the old ones back."""
    places = draft.places
    for _, node in nodes(draft.body):
        if type(node) is dict:
            node |= {key: _ORIGINAL_IDS.get(value, value) for key, value in node.items() if type(value) is str}

    def replace_ids(payload: JsonObject) -> None:
        for holder, key in places.response_ids(payload) + slots(places.calls(payload), places.call_id_key):
            original = holder[key]
            holder[key] = issue(original)
            _ORIGINAL_IDS[holder[key]] = original

    return each_payload(replace_ids)


@from_client("tools/*calls,reasoning/*call,reasoning/encrypted,hosted/*,turns/*")
def answer_ids_regenerated(draft: Draft) -> ResponseEdit:
    return _issue_ids(draft, lambda old: f"{old.partition('_')[0][:8]}_{digest(old)}")


@from_client("tools/*twice,turns/*")
def answer_ids_prefixed(draft: Draft) -> ResponseEdit:
    return _issue_ids(draft, lambda old: f"gw-{old}")


@from_client("tools/*twice,turns/*")
def answer_ids_encrypted(draft: Draft) -> ResponseEdit:
    def seal(old: str) -> str:
        return "enc_" + urlsafe_b64encode(f"gateway:provider:{draft.protocol};id:{old}".encode()).decode().rstrip("=")

    return _issue_ids(draft, seal)


@from_client("tools/*name*")
def awkward_tool_names_hashed(draft: Draft) -> ResponseEdit | None:
    """A name that some API refuses becomes one that all take, and the client gets its own back."""
    names = (tool["name"] for tool in draft.places.functions(draft.body))
    safe = {name: f"tool_{digest(name)}" for name in names if not re.fullmatch(r"[a-zA-Z_][\w-]{0,63}", name, re.ASCII)}
    if not safe or draft.is_native:
        return None

    def rename(table: dict[str, str], payload: JsonObject) -> None:
        for holder, key in draft.places.tool_names(payload):
            holder[key] = table.get(holder[key], holder[key])

    rename(safe, draft.body)
    return each_payload(partial(rename, {new: old for old, new in safe.items()}))


@toward_upstream("text/hello,reasoning/*history")
def upstream_model_pinned(draft: Draft) -> None:
    draft.body["model"] += "-20260101"


@of_response("text/hello,tools/one-call")
def answer_model_renamed(places: Places, payload: JsonObject) -> None:
    for envelope in places.envelopes(payload):
        if places.model_key in envelope:
            envelope[places.model_key] = "team/alias"


@toward_upstream(SIGNED, modes="*")
def signatures_swapped_for_handles(draft: Draft) -> ResponseEdit:
    for holder, key in draft.places.signatures(draft.body):
        holder[key] = _SIGNATURES_BY_HANDLE.get(holder[key], holder[key])

    def hide(payload: JsonObject) -> None:
        for holder, key in draft.places.signatures(payload):
            handle = digest(holder[key])
            _SIGNATURES_BY_HANDLE[handle] = holder[key]
            holder[key] = handle

    return each_payload(hide)
