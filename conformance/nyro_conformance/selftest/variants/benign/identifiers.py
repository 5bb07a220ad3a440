"""Ids, names and times that a gateway makes its own."""

import re
from base64 import urlsafe_b64encode
from collections.abc import Callable, Iterator
from dataclasses import replace
from hashlib import sha256
from itertools import count

from nyro_conformance.pointers import dig, nodes
from nyro_conformance.reference.messages import Call, HttpResponse, Send
from nyro_conformance.reference.translation import translate
from nyro_conformance.selftest.variants.benign import places
from nyro_conformance.selftest.variants.benign.stages import (
    Draft,
    answer,
    body_of,
    each_payload,
    gateway,
    request,
    upstream_of,
)
from nyro_ir.jsonio import JsonObject, dumps, loads
from nyro_ir.protocol import CHAT, GEMINI, RESPONSES, Protocol

_ID_KEYS = ("id", "call_id", "item_id", "tool_call_id", "tool_use_id", "previous_response_id")
_ISSUED: dict[str, str] = {}
"""Each id that a client was given, with the one that it stands for."""


def digest(text: str) -> str:
    return sha256(dumps(text)).hexdigest()[:24]


def _rename_calls(draft: Draft, new_id: Callable[[int, list[str]], str]) -> None:
    """A result whose call is stored at the vendor keeps its id."""
    calls = [(call, places.CALL_ID[draft.protocol]) for call in places.calls(draft.protocol, draft.body)]
    results = [(result, places.RESULT_ID[draft.protocol]) for result in places.results(draft.protocol, draft.body)]
    old = list(dict.fromkeys(call[key] for call, key in calls if key in call))
    for holder, key in calls + results:
        if holder.get(key) in old:
            holder[key] = new_id(old.index(holder[key]), old)


@request("history/*,agents/*")
def history_ids_regenerated(draft: Draft) -> None:
    _rename_calls(draft, lambda index, old: f"call_{digest(old[index])}")


@request("history/*")
def history_ids_numbered(draft: Draft) -> None:
    """From 0, so that one call may get the id that another had."""
    _rename_calls(draft, lambda index, _: f"call_{index}")


@request("history/*,agents/*", GEMINI)
def history_without_gemini_ids(draft: Draft) -> None:
    """Gemini then pairs by name and order, so the results must stand in the order of their calls."""
    results_in_order_of_calls(draft)
    for holder in places.calls(GEMINI, draft.body) + places.results(GEMINI, draft.body):
        holder.pop("id", None)


@request("history/*out-of-order,history/gemini-*,history/twelve-*")
def results_in_order_of_calls(draft: Draft) -> None:
    protocol, key = draft.protocol, places.RESULT_ID[draft.protocol]
    ids = [call.get(places.CALL_ID[protocol]) for call in places.calls(protocol, draft.body)]
    results = places.results(protocol, draft.body)
    if len(set(ids)) == len(ids) and all(result.get(key) in ids for result in results):
        ordered = sorted((dict(result) for result in results), key=lambda result: ids.index(result.get(key)))
        # A cache breakpoint covers all that stands before it, so its block must stay where it is.
        for result, content in zip(results, ordered, strict=True) if b"cache_control" not in dumps(results) else ():
            result.clear()
            result.update(content)


def _answer_ids(protocol: Protocol, payload: JsonObject) -> Iterator[tuple[JsonObject, str]]:
    for holder in (payload, *places.members([payload], "response", "message")):
        yield from ((holder, key) for key in ("id", "responseId", "item_id"))
    yield from ((call, places.CALL_ID[protocol]) for call in places.calls(protocol, payload))
    if protocol == RESPONSES:
        yield from ((item, "id") for item in places.blocks(protocol, payload))


async def _with_own_ids(call: Call, send: Send, issue: Callable[[str], str]) -> HttpResponse:
    def disguise(protocol: Protocol, payload: JsonObject) -> None:
        for holder, key in _answer_ids(protocol, payload):
            if original := holder.get(key):
                holder[key] = issue(original)
                _ISSUED[holder[key]] = original

    body = loads(call.body)
    for _, node in nodes(body):
        if type(node) is dict:
            node |= {key: _ISSUED.get(node[key], node[key]) for key in _ID_KEYS if type(node.get(key)) is str}
    return each_payload(call.protocol, await translate(replace(call, body=dumps(body)), send), disguise)


@gateway("tools/*calls,reasoning/*call,reasoning/encrypted,hosted/*,turns/*")
async def answer_ids_regenerated(call: Call, send: Send) -> HttpResponse:
    return await _with_own_ids(call, send, lambda old: f"{old.partition('_')[0][:8]}_{digest(old)}")


@gateway("tools/*twice,turns/*")
async def answer_ids_prefixed(call: Call, send: Send) -> HttpResponse:
    return await _with_own_ids(call, send, lambda old: f"gw-{old}")


@gateway("tools/*twice,turns/*")
async def answer_ids_encrypted(call: Call, send: Send) -> HttpResponse:
    def seal(old: str) -> str:
        return "enc_" + urlsafe_b64encode(f"gateway:provider:{call.protocol};id:{old}".encode()).decode().rstrip("=")

    return await _with_own_ids(call, send, seal)


@answer("tools/*,turns/*", GEMINI)
def answer_without_gemini_ids(_: Protocol, payload: JsonObject) -> None:
    for call in places.calls(GEMINI, payload):
        call.pop("id", None)


@gateway("*/gemini-*without-ids,streams/gemini-*", clients=[GEMINI])
async def gemini_calls_given_ids(call: Call, send: Send) -> HttpResponse:
    """On both legs. A call without an id has the first free result of its name."""
    numbers, body = count(), body_of(call)

    def mint(_: Protocol, payload: JsonObject) -> None:
        for one in places.calls(GEMINI, payload):
            one.setdefault("id", f"minted_{next(numbers)}")

    waiting = [one for one in places.calls(GEMINI, body) if "id" not in one]
    mint(GEMINI, body)
    for result in places.results(GEMINI, body):
        if asked := next((one for one in waiting if one["name"] == result["name"]), None):
            asked["id"] = result.setdefault("id", asked["id"])
            waiting.remove(asked)
    return each_payload(GEMINI, await translate(replace(call, body=dumps(body)), send), mint)


@gateway("tools/*name*")
async def awkward_tool_names_hashed(call: Call, send: Send) -> HttpResponse:
    """A name that some API refuses becomes one that all take, and the client gets its own back."""
    body = body_of(call)
    names = (tool["name"] for tool in places.functions(call.protocol, body))
    safe = {name: f"tool_{digest(name)}" for name in names if not re.fullmatch(r"[a-zA-Z_][\w-]{0,63}", name, re.ASCII)}

    def rename(payload: JsonObject, table: dict[str, str]) -> None:
        found = [payload, *places.members([payload], "tool_choice")]
        for find in (places.functions, places.calls, places.results):
            found += find(call.protocol, payload)
        for holder in found + places.members(found, "function"):
            if holder.get("name") in table:
                holder["name"] = table[holder["name"]]
        if allowed := dig(payload, "toolConfig", "functionCallingConfig", "allowedFunctionNames"):
            allowed[:] = [table.get(name, name) for name in allowed]

    if not safe or call.protocol == upstream_of(call):
        return await translate(call, send)
    rename(body, safe)
    told = await translate(replace(call, body=dumps(body)), send)
    return each_payload(
        call.protocol, told, lambda _, payload: rename(payload, {new: old for old, new in safe.items()})
    )


@request("text/hello,reasoning/*history")
def upstream_model_pinned(draft: Draft) -> None:
    if draft.protocol == GEMINI:
        draft.path = draft.path.replace(":", "-001:", 1)
    else:
        draft.body["model"] += "-20260101"


@answer("text/hello,tools/one-call")
def answer_model_renamed(_: Protocol, payload: JsonObject) -> None:
    for holder in (payload, *places.members([payload], "response", "message")):
        holder |= {key: "team/alias" for key in ("model", "modelVersion") if key in holder}


@gateway("text/hello,tools/one-call", clients=[CHAT, RESPONSES])
async def created_rewritten(call: Call, send: Send) -> HttpResponse:
    """A gateway that reads its clock for each chunk gives them different times."""
    clock = count(1_800_000_000)

    def stamp(_: Protocol, payload: JsonObject) -> None:
        for holder in (payload, *places.members([payload], "response")):
            holder |= {key: next(clock) for key in ("created", "created_at") if key in holder}

    return each_payload(call.protocol, await translate(call, send), stamp)
