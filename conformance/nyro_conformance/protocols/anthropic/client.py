"""How a client of Anthropic's Messages API asks, and carries a conversation on."""

from typing import Any

from nyro_conformance.framing import parsed
from nyro_conformance.pointers import objects, string
from nyro_conformance.protocols.anthropic.guide import GUIDE
from nyro_conformance.protocols.facts.client import CallResult, ClientHabits, Received, Turn
from nyro_conformance.protocols.shared.client_requests import METADATA_IDENTIFIERS, user_contents
from nyro_conformance.protocols.shared.sdk_headers import stainless_headers
from nyro_ir.jsonio import JsonObject
from nyro_ir.request import AiRequest

_API_VERSION = "2023-06-01"
"""It names the form of the body, so it is the one that the cases are written in, whatever the SDK's is."""


def _expects_reasoning(request: AiRequest) -> bool:
    return bool(request.reasoning.enabled) and request.reasoning.display != "omitted"


def _model_turn(received: Received) -> Turn:
    content = _streamed_blocks(received.payloads) if received.streamed else objects(received.payloads, 0, "content")
    return [{"role": "assistant", "content": content}]


def _streamed_blocks(events: list[Any]) -> list[JsonObject]:
    blocks = objects(events, 0, "message", "content")
    by_index: dict[str, JsonObject] = {}
    for event in objects(events):
        # A faulty gateway's index may be a value that cannot be hashed.
        index = str(event.get("index"))
        if type(event.get("content_block")) is dict:
            by_index[index] = event["content_block"]
            blocks.append(by_index[index])
        elif event.get("type") == "content_block_delta" and index in by_index:
            _add_delta(by_index[index], event.get("delta"))
    for block in blocks:
        if "partial_json" in block:
            block["input"] = parsed(block.pop("partial_json")) or {}
    return blocks


def _add_delta(block: JsonObject, delta: Any) -> None:
    for key in ("text", "thinking", "partial_json"):
        if piece := string(delta, key):
            block[key] = string(block, key) + piece
    if signature := string(delta, "signature"):
        block["signature"] = signature


def _user_turn(results: list[CallResult], text: str | None) -> Turn:
    blocks = [
        {"type": "tool_result", "tool_use_id": result.call.get("id"), "content": result.text} for result in results
    ]
    if text:
        blocks.append({"type": "text", "text": text})
    return [{"role": "user", "content": blocks}]


CLIENT = ClientHabits(
    headers=stainless_headers("Anthropic", "2.25.0")
    | {"anthropic-version": _API_VERSION, "x-stainless-timeout": "600"},
    user_texts=lambda body: user_contents(objects(body, "messages")),
    identifier_paths=(("container",), ("container", "id"), *METADATA_IDENTIFIERS),
    usage_switch=None,
    candidate_count=None,
    expects_reasoning=_expects_reasoning,
    hosted_tool_paths=(r"/ext/server_tools/\d+",),
    streamed_text_key="text",
    history=lambda body: body["messages"],
    model_turn=_model_turn,
    documented_turn=None,
    agent_memory=None,
    gateway_guide=GUIDE,
    calls_in=lambda turn: [block for block in objects(turn, 0, "content") if block.get("type") == "tool_use"],
    user_turn=_user_turn,
    replay_by_id=None,
)
