"""How a client of Chat Completions asks, and carries a conversation on."""

from typing import Any

from nyro_conformance.pointers import dig, objects
from nyro_conformance.protocols.facts.client import (
    AgentMemory,
    CallResult,
    CandidateCount,
    ClientHabits,
    Received,
    Turn,
    UsageSwitch,
)
from nyro_conformance.protocols.shared.client_requests import OPENAI_IDENTIFIERS, user_contents
from nyro_conformance.protocols.shared.sdk_headers import OPENAI_HEADERS
from nyro_ir.jsonio import JsonObject

_STATED_ONCE = frozenset({"index", "type", "role", "id", "format"})
"""Members that hosts repeat in every delta, and that clients do not join."""


def _model_turn(received: Received) -> Turn:
    message: JsonObject = {}
    for payload in received.payloads:
        _merge(message, dig(payload, "choices", 0, "delta" if received.streamed else "message"))
    for call in objects(message, "tool_calls"):
        call.pop("index", None)
    return [{"content": None} | message | {"role": "assistant"}]


def _merge(whole: JsonObject, delta: Any) -> None:
    if type(delta) is not dict:
        return
    for key, value in delta.items():
        if value is None:
            continue
        starts_anew = type(whole.get(key)) is not type(value) or (key in _STATED_ONCE and bool(value))
        if type(value) is list:
            whole[key] = _merged_items([] if starts_anew else whole[key], value)
        elif starts_anew:
            whole[key] = value
        elif type(value) is str:
            whole[key] += value
        elif type(value) is dict:
            _merge(whole[key], value)


def _merged_items(items: list[Any], deltas: list[Any]) -> list[Any]:
    """A delta continues the item that has its index. Any other is a new item."""
    for delta in deltas:
        index = dig(delta, "index")
        continued = [item for item in objects(items) if item.get("index") == index]
        if index is not None and continued:
            _merge(continued[0], delta)
        else:
            items.append(delta)
    return items


def _documented_turn(turn: Turn) -> Turn:
    message = {"role": "assistant", "content": turn[0]["content"]}
    if calls := _calls_in(turn):
        message["tool_calls"] = [_documented_call(call) for call in calls]
    return [message]


def _kept_by_opencode(turn: Turn) -> Turn:
    [message] = _documented_turn(turn)
    message["content"] = message["content"] or ""
    if reasoning := turn[0].get("reasoning_content") or turn[0].get("reasoning"):
        message["reasoning_content"] = reasoning
    return [message]


def _documented_call(call: JsonObject) -> JsonObject:
    function = {"name": dig(call, "function", "name"), "arguments": dig(call, "function", "arguments")}
    return {"id": call.get("id"), "type": call.get("type"), "function": function}


def _calls_in(turn: Turn) -> list[JsonObject]:
    return objects(turn, 0, "tool_calls")


def _user_turn(results: list[CallResult], text: str | None) -> Turn:
    turn = [{"role": "tool", "tool_call_id": result.call.get("id"), "content": result.text} for result in results]
    if text:
        turn.append({"role": "user", "content": text})
    return turn


CLIENT = ClientHabits(
    headers=OPENAI_HEADERS,
    user_texts=lambda body: user_contents(objects(body, "messages")),
    identifier_paths=OPENAI_IDENTIFIERS,
    usage_switch=UsageSwitch("stream_options", "include_usage"),
    candidate_count=CandidateCount(
        read=lambda request: getattr(request.ext, "n", None),
        write=lambda body, count: body.update(n=count),
    ),
    expects_reasoning=lambda request: request.reasoning.effort not in (None, "none"),
    hosted_tool_paths=(r"/ext/builtin_tools/\d+", "/ext/web_search_options"),
    streamed_text_key="content",
    history=lambda body: body["messages"],
    model_turn=_model_turn,
    documented_turn=_documented_turn,
    agent_memory=AgentMemory(_kept_by_opencode, keeps_signatures=False),
    gateway_guide=None,
    calls_in=_calls_in,
    user_turn=_user_turn,
    replay_by_id=None,
)
