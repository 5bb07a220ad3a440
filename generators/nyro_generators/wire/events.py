"""A plain answer as the events that its vendor might have sent for it, in any of the orders that are legal."""

import json
from collections.abc import Callable, Iterator

from nyro_generators.dice import Dice
from nyro_ir.jsonio import JsonObject
from nyro_ir.protocol import ANTHROPIC, CHAT, GEMINI, RESPONSES, Protocol

Events = Iterator[JsonObject]


def _pieces(dice: Dice, text: str) -> list[str]:
    cuts = sorted(dice.some(lambda: dice.between(0, len(text)), 0, 3))
    return [text[start:end] for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True)]


def _interleaved(dice: Dice, runs: list[list[JsonObject]]) -> Events:
    """Each run keeps its order, and starts after the one before it has started."""
    overlap, started = dice.chance(50), 0
    while unfinished := [number for number, run in enumerate(runs[: started + 1]) if run]:
        number = dice.pick(unfinished) if overlap else unfinished[0]
        started = max(started, number + 1)
        yield runs[number].pop(0)


def _chat(dice: Dice, answer: JsonObject) -> Events:
    head = {key: value for key, value in answer.items() if key != "usage"} | {"object": "chat.completion.chunk"}
    (choice,) = answer["choices"]
    message = choice["message"]

    def chunk(delta: JsonObject, finish: str | None = None) -> JsonObject:
        return head | {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}

    yield chunk({"role": "assistant"} | dice.pick(({}, {"content": ""}, {"content": None})))
    for key in ("reasoning_content", "content", "refusal"):
        yield from (chunk({key: piece}) for piece in (_pieces(dice, message[key]) if message.get(key) else ()))
    if message.get("annotations"):
        yield chunk({"annotations": message["annotations"]})
    runs = []
    for index, call in enumerate(message.get("tool_calls", ())):
        first, *rest = [""] * dice.below(2) + _pieces(dice, call["function"]["arguments"])
        opening = call | {"function": call["function"] | {"arguments": first}}
        deltas = [opening, *({"function": {"arguments": piece}} for piece in rest)]
        runs.append([chunk({"tool_calls": [{"index": index, **delta}]}) for delta in deltas])
    yield from _interleaved(dice, runs)
    usage = {"usage": answer["usage"]}
    if dice.chance(30):
        yield chunk({}, choice["finish_reason"]) | usage
    else:
        yield from (chunk({}, choice["finish_reason"]), head | {"choices": []} | usage)


def _anthropic(dice: Dice, answer: JsonObject) -> Events:
    usage, stop = answer["usage"], {key: answer[key] for key in ("stop_reason", "stop_sequence")}
    so_far = {key: value for key, value in usage.items() if key != "output_tokens_details"} | {"output_tokens": 1}
    yield {"type": "message_start", "message": answer | dict.fromkeys(stop) | {"content": [], "usage": so_far}}
    for index, block in enumerate(answer["content"]):
        empty, deltas = _anthropic_block(dice, block)
        yield {"type": "content_block_start", "index": index, "content_block": empty}
        yield from [{"type": "ping"}] * dice.chance(15)
        yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
        yield {"type": "content_block_stop", "index": index}
    is_whole = dice.chance(50)
    counts = {key: usage[key] for key in usage if key.startswith("output") or (is_whole and key != "service_tier")}
    yield from ({"type": "message_delta", "delta": stop, "usage": counts}, {"type": "message_stop"})


def _anthropic_block(dice: Dice, block: JsonObject) -> tuple[JsonObject, list[JsonObject]]:
    kind = block["type"]
    if "input" in block:
        pieces = _pieces(dice, json.dumps(block["input"], ensure_ascii=False) if block["input"] else "")
        return block | {"input": {}}, [{"type": "input_json_delta", "partial_json": piece} for piece in pieces]
    if kind not in ("text", "thinking"):
        return block, []
    deltas = [{"type": "citations_delta", "citation": citation} for citation in block.get("citations", ())]
    deltas += [{"type": f"{kind}_delta", kind: piece} for piece in _pieces(dice, block[kind])]
    if kind == "text":
        return {"type": kind, kind: ""}, deltas
    signed = {"type": "signature_delta", "signature": block["signature"]}
    return {"type": kind, kind: "", "signature": ""}, [*deltas, signed]


def _responses(dice: Dice, answer: JsonObject) -> Events:
    begun: JsonObject = answer | {"status": "in_progress", "incomplete_details": None, "output": [], "usage": None}
    events = [{"type": kind, "response": begun} for kind in ("created", "in_progress")]
    events += _interleaved(dice, [list(_item(dice, index, item)) for index, item in enumerate(answer["output"])])
    events.append({"type": answer["status"], "response": answer})
    for number, event in enumerate(events):
        yield event | {"type": f"response.{event['type']}", "sequence_number": number}


def _item(dice: Dice, index: int, item: JsonObject) -> Events:
    empty: JsonObject = {"content": [], "summary": [], "arguments": "", "status": "in_progress"}
    at = {"item_id": item["id"], "output_index": index}
    yield {"type": "output_item.added", "output_index": index, "item": item | {k: empty[k] for k in item if k in empty}}
    for number, part in enumerate(item.get("summary", ())):
        yield from _part(dice, part, at | {"summary_index": number}, "reasoning_summary_part", "reasoning_summary_text")
    for number, part in enumerate(item.get("content", ())):
        yield from _part(dice, part, at | {"content_index": number}, "content_part", part["type"])
    if "arguments" in item:
        subject = "function_call_arguments"
        yield from ({"type": f"{subject}.delta", **at, "delta": piece} for piece in _pieces(dice, item["arguments"]))
        yield {"type": f"{subject}.done", **at, "name": item["name"], "arguments": item["arguments"]}
    if item["type"] == "web_search_call":
        yield from ({"type": f"web_search_call.{stage}", **at} for stage in ("in_progress", "searching", "completed"))
    yield {"type": "output_item.done", "output_index": index, "item": item}


def _part(dice: Dice, part: JsonObject, at: JsonObject, holder: str, subject: str) -> Events:
    key = "refusal" if subject == "refusal" else "text"
    scores: JsonObject = {"logprobs": []} if subject == "output_text" else {}
    yield {"type": f"{holder}.added", **at, "part": part | {key: ""} | ({"annotations": []} if scores else {})}
    yield from ({"type": f"{subject}.delta", **at, "delta": piece, **scores} for piece in _pieces(dice, part[key]))
    for number, link in enumerate(part.get("annotations", ())):
        yield {"type": f"{subject}.annotation.added", **at, "annotation_index": number, "annotation": link}
    yield {"type": f"{subject}.done", **at, key: part[key], **scores}
    yield {"type": f"{holder}.done", **at, "part": part}


def _gemini(dice: Dice, answer: JsonObject) -> Events:
    (candidate,) = answer["candidates"]
    chunks: list[list[JsonObject]] = []
    for part in candidate["content"]["parts"]:
        unsigned = {key: value for key, value in part.items() if key != "thoughtSignature"}
        *first, last = [{"text": piece} for piece in _pieces(dice, part["text"])] if "text" in part else [{}]
        for piece in (*(unsigned | piece for piece in first), part | last):
            chunks += [] if chunks and dice.chance(25) else [[]]
            chunks[-1].append(piece)
    chunks += [[{"text": ""}]] * dice.chance(30)
    prompt = answer["usageMetadata"]["promptTokenCount"]
    so_far = {"usageMetadata": {"promptTokenCount": prompt, "totalTokenCount": prompt}}
    for parts in chunks[:-1]:
        yield answer | {"candidates": [{"content": {"role": "model", "parts": parts}}]} | so_far
    rated = (
        {"safetyRatings": [{"category": "HARM_CATEGORY_HARASSMENT", "probability": "LOW"}]} if dice.chance(20) else {}
    )
    yield answer | {"candidates": [candidate | rated | {"content": {"role": "model", "parts": chunks[-1]}}]}


EVENTS: dict[Protocol, Callable[[Dice, JsonObject], Events]] = {
    CHAT: _chat,
    RESPONSES: _responses,
    ANTHROPIC: _anthropic,
    GEMINI: _gemini,
}
