"""How a client of Bedrock Converse asks, and carries a conversation on."""

from typing import Any

from nyro_conformance.framing import parsed
from nyro_conformance.pointers import dig, objects, string
from nyro_conformance.protocols.bedrock.requests import REQUESTS
from nyro_conformance.protocols.bedrock.unions import of_kind
from nyro_conformance.protocols.facts.client import CallResult, ClientHabits, Received, Turn
from nyro_conformance.protocols.shared.client_requests import user_contents
from nyro_ir.jsonio import JsonObject
from nyro_ir.request import AiRequest

_HEADERS = {
    "content-type": "application/json",
    "user-agent": "Boto3/1.45.10 md/Botocore#1.45.10 ua/2.1 os/linux lang/python#3.11 Botocore/1.45.10",
    "amz-sdk-invocation-id": "00000000-0000-4000-8000-000000000000",
    "amz-sdk-request": "attempt=1",
}
"""As boto3 sends them with an API key, when it signs nothing."""


def _expects_reasoning(request: AiRequest) -> bool:
    reasoning = REQUESTS.read_settings(request).reasoning
    return bool(reasoning.enabled) and reasoning.display != "omitted"


def _model_turn(received: Received) -> Turn:
    if received.streamed:
        content = _streamed_blocks(received.payloads)
    else:
        content = objects(received.payloads, 0, "output", "message", "content")
    return [{"role": "assistant", "content": content}]


def _streamed_blocks(events: list[Any]) -> list[JsonObject]:
    """The SDKs gather nothing, so this is what AWS's examples do. Text and reasoning have no start."""
    # A faulty gateway's index may be a value that cannot be hashed.
    by_index: dict[str, JsonObject] = {}
    for event in events:
        if type(start := dig(event, "contentBlockStart", "start")) is dict:
            by_index[str(dig(event, "contentBlockStart", "contentBlockIndex"))] = start
        elif delta := dig(event, "contentBlockDelta", "delta"):
            _add_delta(by_index.setdefault(str(dig(event, "contentBlockDelta", "contentBlockIndex")), {}), delta)
    blocks = [block for block in by_index.values() if block]
    for block in blocks:
        if type(call := block.get("toolUse")) is dict:
            call["input"] = parsed(string(call, "input")) or {}
    return blocks


def _add_delta(block: JsonObject, delta: Any) -> None:
    if piece := string(delta, "text"):
        block["text"] = string(block, "text") + piece
    elif type(call := block.get("toolUse")) is dict:
        call["input"] = string(call, "input") + string(delta, "toolUse", "input")
    elif type(result := block.get("toolResult")) is dict:
        result["content"] = objects(result, "content") + objects(delta, "toolResult")
    elif data := string(delta, "reasoningContent", "redactedContent"):
        block["reasoningContent"] = {"redactedContent": data}
    elif dig(delta, "reasoningContent"):
        so_far, more = dig(block, "reasoningContent", "reasoningText"), delta["reasoningContent"]
        thought = {"text": string(so_far, "text") + string(more, "text")}
        if signature := string(so_far, "signature") + string(more, "signature"):
            thought["signature"] = signature
        block["reasoningContent"] = {"reasoningText": thought}


def _calls_in(turn: Turn) -> list[JsonObject]:
    calls = (call for _, call in of_kind(dig(turn, 0), "content", "toolUse"))
    return [call for call in calls if call.get("type") != "server_tool_use"]


def _user_turn(results: list[CallResult], text: str | None) -> Turn:
    blocks: list[JsonObject] = [
        {"toolResult": {"toolUseId": result.call.get("toolUseId"), "content": [{"text": result.text}]}}
        for result in results
    ]
    if text:
        blocks.append({"text": text})
    return [{"role": "user", "content": blocks}]


CLIENT = ClientHabits(
    headers=_HEADERS,
    user_texts=lambda body: user_contents(objects(body, "messages")),
    identifier_paths=tuple(("requestMetadata", key) for key in ("user_id", "session_id", "conversation_id")),
    usage_switch=None,
    candidate_count=None,
    expects_reasoning=_expects_reasoning,
    hosted_tool_paths=(r"/ext/system_tools/\d+",),
    streamed_text_key="text",
    history=lambda body: body["messages"],
    model_turn=_model_turn,
    documented_turn=None,
    agent_memory=None,
    gateway_guide=None,
    calls_in=_calls_in,
    user_turn=_user_turn,
    replay_by_id=None,
)
