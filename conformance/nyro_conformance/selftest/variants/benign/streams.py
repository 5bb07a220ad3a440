"""Other ways to cut the same answer into events."""

from copy import deepcopy
from typing import Any

from nyro_conformance.pointers import dig, objects, string
from nyro_conformance.selftest.variants.benign import places
from nyro_conformance.selftest.variants.benign.stages import DONE, Events, answer, stream
from nyro_ir.jsonio import JsonObject, dumps
from nyro_ir.protocol import ANTHROPIC, CHAT, GEMINI, RESPONSES, Protocol

_VARIED = "streams/*,tools/*calls,reasoning/*,values/*characters,failures/*"
_FEW = "text/hello,text/empty-answer,tools/parallel-calls,usage/cache-*,failures/*-text"
_RESPONSES_TEXTS = ("output_text", "refusal", "reasoning_text", "reasoning_summary_text")
_RESPONSES_DELTAS = {
    f"response.{name}.delta" for name in (*_RESPONSES_TEXTS, "function_call_arguments", "custom_tool_call_input")
}


def piece(protocol: Protocol, event: Any) -> tuple[JsonObject, str] | None:
    """Where the text is in an event that only adds to a text, to reasoning or to a call's arguments."""
    if protocol == RESPONSES:
        return (event, "delta") if dig(event, "type") in _RESPONSES_DELTAS and not event.get("logprobs") else None
    if protocol == ANTHROPIC:
        found = [key for key in ("text", "thinking", "partial_json") if type(dig(event, "delta", key)) is str]
        return (event["delta"], found[0]) if found else None
    choices = objects(event, "choices" if protocol == CHAT else "candidates")
    if len(choices) != 1 or any(value for key, value in choices[0].items() if key not in ("index", "delta", "content")):
        return None
    if protocol == GEMINI:
        parts = places.blocks(GEMINI, event)
        return (parts[0], "text") if len(parts) == 1 and {"text"} <= parts[0].keys() <= {"text", "thought"} else None
    delta, calls = choices[0]["delta"], places.calls(CHAT, event)
    if len(delta) == len(calls) == 1 and calls[0].keys() == {"index", "function"} and len(calls[0]["function"]) == 1:
        delta = calls[0]["function"]
    keys = [key for key in ("content", "refusal", "reasoning_content", "arguments") if string(delta, key)]
    return (delta, keys[0]) if len(delta) == len(keys) == 1 else None


def _with_text(protocol: Protocol, event: JsonObject, text: str) -> JsonObject:
    copy = deepcopy(event)
    place = piece(protocol, copy)
    assert place is not None
    place[0][place[1]] = text
    return copy


def owner(protocol: Protocol, event: JsonObject) -> bytes:
    """Equal for the pieces of one text."""
    blank = _with_text(protocol, event, "")
    return dumps({key: value for key, value in blank.items() if key not in ("sequence_number", "usageMetadata")})


@stream(_VARIED)
async def deltas_cut_smaller(protocol: Protocol, events: Events) -> Events:
    async for event in events:
        place = piece(protocol, event)
        if place is None or len(text := place[0][place[1]]) < 3:
            yield event
            continue
        for part in (text[0], text[1:-1], text[-1]):
            yield _with_text(protocol, event, part)


@stream(_VARIED)
async def deltas_coalesced(protocol: Protocol, events: Events) -> Events:
    """Neighbouring pieces of one text as one event. The first piece of what a person reads leaves at once."""
    held: JsonObject | None = None
    text, current = "", None
    async for event in events:
        place = piece(protocol, event)
        previous, current = current, owner(protocol, event) if place else None
        if held is not None and current != previous:
            yield _with_text(protocol, held, text)
            held, text = None, ""
        if place and (current == previous or is_arguments(event, place[1])):
            held, text = event, text + place[0][place[1]]
        else:
            yield event
    if held is not None:
        yield _with_text(protocol, held, text)


def is_arguments(event: JsonObject, key: str) -> bool:
    return key in ("arguments", "partial_json") or "function_call_arguments" in string(event, "type")


@stream("tools/*call*,streams/*call*,stops/limit-in-arguments", CHAT)
async def whole_call_in_one_chunk(protocol: Protocol, events: Events) -> Events:
    opening = None
    async for event in deltas_coalesced(protocol, events):
        calls = places.calls(CHAT, event) if type(event) is dict else []
        if opening is not None:
            first, place = places.calls(CHAT, opening)[0], piece(CHAT, event)
            is_rest = place is not None and len(calls) == 1 and calls[0]["index"] == first["index"]
            first["function"]["arguments"] += calls[0]["function"]["arguments"] if is_rest else ""
            yield opening
            opening = None
            if is_rest:
                continue
        if len(calls) == 1 and calls[0].get("id") and dig(calls[0], "function", "arguments") == "":
            opening = event
        else:
            yield event


@stream(_FEW + ",tools/empty-arguments", CHAT, RESPONSES, ANTHROPIC)
async def empty_deltas_first(protocol: Protocol, events: Events) -> Events:
    previous = None
    async for event in events:
        if piece(protocol, event) and previous != (previous := owner(protocol, event)):
            yield _with_text(protocol, event, "")
        yield event


@stream(_FEW + ",stops/max-tokens", RESPONSES)
async def done_marker_after_responses(_: Protocol, events: Events) -> Events:
    async for event in events:
        yield event
    yield DONE


@stream(_FEW + ",stops/*", GEMINI)
async def gemini_usage_in_a_chunk_of_its_own(_: Protocol, events: Events) -> Events:
    last = None
    async for event in events:
        if "candidates" in event and "usageMetadata" in event:
            last = {key: event[key] for key in ("usageMetadata", "modelVersion", "responseId") if key in event}
            del event["usageMetadata"]
        elif "usageMetadata" in event or "error" in event:
            last = None
        yield event
    if last is not None:
        yield last


@stream(_FEW, GEMINI)
async def gemini_opens_with_usage_alone(_: Protocol, events: Events) -> Events:
    is_first = True
    async for event in events:
        if is_first and "candidates" in event:
            yield {"usageMetadata": {"promptTokenCount": dig(event, "usageMetadata", "promptTokenCount") or 0}}
        is_first = False
        yield event


@stream(_FEW + ",usage/*", CHAT)
async def usage_in_the_finish_chunk(_: Protocol, events: Events) -> Events:
    finish = None
    async for event in events:
        if finish is not None and dig(event, "usage") and dig(event, "choices") == []:
            event = finish | {"usage": event["usage"]}
        elif finish is not None:
            yield finish
        finish = event if dig(event, "choices", 0, "finish_reason") and not dig(event, "usage") else None
        if finish is None:
            yield event
    if finish is not None:
        yield finish


@answer(_FEW, CHAT, modes="stream")
def role_in_every_chunk(_: Protocol, payload: JsonObject) -> None:
    for delta in places.members(objects(payload, "choices"), "delta"):
        delta["role"] = "assistant"


@answer(_FEW, CHAT, modes="stream")
def usage_chunk_with_an_empty_choice(_: Protocol, payload: JsonObject) -> None:
    if payload.get("usage") and payload.get("choices") == []:
        payload["choices"] = [{"index": 0, "delta": {}, "finish_reason": None}]


@stream("usage/*,text/hello", ANTHROPIC)
async def anthropic_usage_only_at_the_end(_: Protocol, events: Events) -> Events:
    """A gateway whose upstream counts at the end can do no better."""
    early: JsonObject = {}
    async for event in events:
        if event["type"] == "message_start" and not event["message"].get("stop_reason"):
            early, event["message"]["usage"] = event["message"]["usage"], {"input_tokens": 0, "output_tokens": 0}
        elif event["type"] == "message_delta":
            event["usage"] = early | {key: count for key, count in event["usage"].items() if count is not None}
        yield event


@stream(_FEW, ANTHROPIC)
async def pings_between_all_events(_: Protocol, events: Events) -> Events:
    async for event in events:
        yield event
        if event["type"] not in ("message_stop", "error"):
            yield {"type": "ping"}


@stream("text/hello,failures/*", RESPONSES)
async def responses_without_optional_events(_: Protocol, events: Events) -> Events:
    """`response.failed` alone tells of a failure, and `response.in_progress` tells nothing."""
    error = None
    async for event in events:
        error = event if event["type"] == "error" else None if event["type"] == "response.failed" else error
        if event["type"] not in ("error", "response.in_progress"):
            yield event
    if error is not None:
        yield error


@stream("failures/*", RESPONSES)
async def responses_error_event_alone(_: Protocol, events: Events) -> Events:
    has_failed = False
    async for event in events:
        if not has_failed:
            yield event
        has_failed |= event["type"] == "error"


@stream("failures/*", CHAT)
async def done_marker_after_an_error(_: Protocol, events: Events) -> Events:
    async for event in events:
        yield event
        if dig(event, "error"):
            yield DONE
            return


@stream(_FEW + ",stops/*", CHAT, GEMINI)
async def finish_reason_on_the_last_piece(protocol: Protocol, events: Events) -> Events:
    """Each piece but the first waits for the next event."""
    key, reason = ("choices", "finish_reason") if protocol == CHAT else ("candidates", "finishReason")
    held, has_begun = None, False
    async for event in events:
        said = [value for block in places.blocks(protocol, event) for value in block.values()] if event != DONE else []
        ends = [choice.get("index") for choice in objects(event, key) if choice.get(reason)]
        if held is not None and ends == [held[key][0].get("index")] and len(event[key]) == 1 and not any(said):
            event[key][0] |= {name: value for name, value in held[key][0].items() if name in ("delta", "content")}
        elif held is not None:
            yield held
        is_piece = piece(protocol, event) is not None
        held = event if is_piece and has_begun else None
        has_begun |= is_piece
        if held is None:
            yield event
    if held is not None:
        yield held


@stream(_FEW, CHAT)
async def role_in_the_first_piece(_: Protocol, events: Events) -> Events:
    role = {}
    async for event in events:
        deltas = places.members(objects(event, "choices"), "delta")
        if event != DONE and deltas == [{"role": "assistant"}] and not dig(event, "choices", 0, "index"):
            role = deltas[0]
            continue
        if deltas and not event["choices"][0]["index"]:
            deltas[0] |= role
            role = {}
        yield event


@stream("usage/*", ANTHROPIC)
async def anthropic_input_counts_not_repeated(_: Protocol, events: Events) -> Events:
    early: JsonObject = {}
    async for event in events:
        if event["type"] == "message_start":
            early = event["message"]["usage"] | {"output_tokens": None}
        elif event["type"] == "message_delta":
            event["usage"] = {key: count for key, count in event["usage"].items() if early.get(key) != count}
        yield event
