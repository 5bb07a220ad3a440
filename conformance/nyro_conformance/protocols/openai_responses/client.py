"""How a client of the Responses API asks, and carries a conversation on."""

from collections.abc import Iterator
from typing import Any

from nyro_conformance.pointers import dig, objects, string
from nyro_conformance.protocols.facts.client import AgentMemory, CallResult, ClientHabits, Received, Turn
from nyro_conformance.protocols.shared.client_requests import OPENAI_IDENTIFIERS, user_contents
from nyro_conformance.protocols.shared.sdk_headers import OPENAI_HEADERS
from nyro_ir.jsonio import JsonObject

_CALLS = ("function_call", "custom_tool_call")
_KEPT_BY_CODEX = frozenset(
    {
        *("type", "id", "status", "role", "content", "phase", "summary", "encrypted_content"),
        *("call_id", "name", "namespace", "arguments", "input", "execution", "action"),
    }
)


def _user_texts(body: JsonObject) -> Iterator[tuple[JsonObject, str]]:
    yield body, "input"
    yield from user_contents(objects(body, "input"))


def _history(body: JsonObject) -> list[JsonObject]:
    items: str | list[JsonObject] = body["input"]
    if isinstance(items, str):
        return [{"role": "user", "content": items}]
    return [item for item in items if dig(item, "type") != "compaction_trigger"]


def _model_turn(received: Received) -> Turn:
    done = [dig(event, "item") for event in received.payloads if dig(event, "type") == "response.output_item.done"]
    return objects(done) or objects(_final_response(received), "output")


def _kept_by_codex(turn: Turn) -> Turn:
    """It reads items into types of its own, so the members that a gateway adds are gone."""
    return [{key: value for key, value in item.items() if key in _KEPT_BY_CODEX} for item in turn]


def _final_response(received: Received) -> Any:
    if not received.streamed:
        return received.payloads[0]
    for event in reversed(received.payloads):
        if response := dig(event, "response"):
            return response
    return None


def _user_turn(results: list[CallResult], text: str | None) -> Turn:
    turn = [
        {"type": f"{result.call['type']}_output", "call_id": result.call.get("call_id"), "output": result.text}
        for result in results
    ]
    if text:
        turn.append({"role": "user", "content": text})
    return turn


CLIENT = ClientHabits(
    headers=OPENAI_HEADERS,
    user_texts=_user_texts,
    identifier_paths=(*OPENAI_IDENTIFIERS, ("previous_response_id",), ("conversation",), ("conversation", "id")),
    usage_switch=None,
    candidate_count=None,
    expects_reasoning=lambda _request: False,
    hosted_tool_paths=(r"/ext/builtin_tools/\d+",),
    streamed_text_key="delta",
    history=_history,
    model_turn=_model_turn,
    documented_turn=None,
    agent_memory=AgentMemory(_kept_by_codex, keeps_signatures=True),
    gateway_guide=None,
    calls_in=lambda turn: [item for item in turn if item.get("type") in _CALLS],
    user_turn=_user_turn,
    replay_by_id=lambda received: {"previous_response_id": string(_final_response(received), "id")},
)
