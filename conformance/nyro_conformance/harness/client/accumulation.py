"""The model's turn as a client keeps it from a reply, gathered with no codec in the way of the official SDKs."""

from copy import deepcopy
from typing import Any

from nyro_conformance.judge.response.reading import ParsedResponse
from nyro_conformance.pointers import dig, objects, string
from nyro_conformance.transcript import parsed
from nyro_ir.jsonio import JsonObject
from nyro_ir.protocol import ANTHROPIC, CHAT, GEMINI

_STATED_ONCE = frozenset({"index", "type", "role", "id", "format"})
"""Members that hosts repeat in every delta, and that clients do not join."""


def model_turn(answer: ParsedResponse) -> list[JsonObject]:
    """What is appended to the history: one message, or for Responses any number of items."""
    payloads, streamed = deepcopy(answer.payloads), answer.events is not None
    if answer.protocol == CHAT:
        message: JsonObject = {}
        for payload in payloads:
            _merge(message, dig(payload, "choices", 0, "delta" if streamed else "message"))
        for call in objects(message, "tool_calls"):
            call.pop("index", None)
        return [{"content": None} | message | {"role": "assistant"}]
    if answer.protocol == ANTHROPIC:
        return [{"role": "assistant", "content": _blocks(payloads) if streamed else objects(payloads[0], "content")}]
    if answer.protocol == GEMINI:
        parts = [part for payload in payloads for part in objects(payload, "candidates", 0, "content", "parts")]
        parts = [part for part in parts if part != {"text": ""}]
        return [{"role": "model", "parts": _joined(parts) if streamed else parts}]
    done = [dig(event, "item") for event in payloads if dig(event, "type") == "response.output_item.done"]
    return objects(done) or objects(final_response(answer), "output")


def final_response(answer: ParsedResponse) -> Any:
    """Of Responses."""
    if answer.events is None:
        return answer.json
    return next(filter(None, (dig(payload, "response") for payload in reversed(answer.payloads))), None)


def _joined(parts: list[JsonObject]) -> list[JsonObject]:
    """Streamed pieces of plain text become one part. A gateway may put whitespace between separate parts."""
    joined: list[JsonObject] = []
    for part in parts:
        if joined and all(one.keys() == {"text"} and type(one["text"]) is str for one in (joined[-1], part)):
            joined[-1]["text"] += part["text"]
        else:
            joined.append(part)
    return joined


def _merge(whole: JsonObject, delta: Any) -> None:
    for key, value in delta.items() if type(delta) is dict else ():
        held = whole.get(key)
        if value is None:
            continue
        if type(held) is not type(value) or (key in _STATED_ONCE and value):
            whole[key] = held = [] if type(value) is list else value
        elif type(value) is str:
            whole[key] += value
        elif type(value) is dict:
            _merge(whole[key], value)
        for item in value if type(value) is list else ():
            index = dig(item, "index")
            twin = next((one for one in objects(held) if index is not None and one.get("index") == index), None)
            if twin is None:
                whole[key].append(item)
            else:
                _merge(twin, item)


def _blocks(events: list[Any]) -> list[JsonObject]:
    blocks = objects(events, 0, "message", "content")
    by_index: dict[str, JsonObject] = {}
    for event in objects(events):
        index, delta = str(event.get("index")), event.get("delta")
        if type(event.get("content_block")) is dict:
            by_index[index] = event["content_block"]
            blocks.append(by_index[index])
        elif event.get("type") == "content_block_delta" and index in by_index:
            block = by_index[index]
            for key in ("text", "thinking", "partial_json"):
                if piece := string(delta, key):
                    block[key] = string(block, key) + piece
            block |= {"signature": signature} if (signature := string(delta, "signature")) else {}
    for block in blocks:
        if "partial_json" in block:
            block["input"] = parsed(block.pop("partial_json")) or {}
    return blocks
