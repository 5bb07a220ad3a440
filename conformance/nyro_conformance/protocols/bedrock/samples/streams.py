"""A Bedrock response as a stream of events, each under the name of its type."""

import json
from typing import Any

from nyro_conformance.framing.event_stream import EVENT, EXCEPTION, write_frame
from nyro_conformance.protocols.bedrock.endpoints import ERROR_TYPE
from nyro_conformance.protocols.facts.samples import ErrorForm, StreamPlan, StreamSamples
from nyro_conformance.sampling.dice import Dice
from nyro_conformance.sampling.events import Events, pieces
from nyro_conformance.sampling.frames import Frame
from nyro_conformance.sampling.templates import UNKNOWN
from nyro_ir.jsonio import JsonObject

_IN_THE_STOP = ("stopReason", "additionalModelResponseFields")


def _events(dice: Dice, response: JsonObject) -> Events:
    yield {"messageStart": {"role": "assistant"}}
    for index, block in enumerate(response["output"]["message"]["content"]):
        start, deltas = _split_block(dice, block)
        if start:
            yield {"contentBlockStart": {"contentBlockIndex": index, "start": start}}
        for delta in deltas:
            yield {"contentBlockDelta": {"contentBlockIndex": index, "delta": delta}}
        yield {"contentBlockStop": {"contentBlockIndex": index}}
    yield {"messageStop": {key: value for key, value in response.items() if key in _IN_THE_STOP}}
    yield {"metadata": {key: value for key, value in response.items() if key not in ("output", *_IN_THE_STOP)}}


def _split_block(dice: Dice, block: JsonObject) -> tuple[JsonObject | None, list[JsonObject]]:
    """The block's start, if it has one, and the deltas that complete it."""
    [(kind, content)] = block.items()
    if kind == "text":
        return None, [{kind: piece} for piece in pieces(dice, content)]
    if kind == "citationsContent":
        texts = [{"text": piece} for piece in pieces(dice, content["content"][0]["text"])]
        return None, [*texts, *({"citation": citation} for citation in content["citations"])]
    if kind == "reasoningContent":
        if "redactedContent" in content:
            return None, [block]
        thought = content["reasoningText"]
        deltas = [{"text": piece} for piece in pieces(dice, thought["text"])] + [{"signature": thought["signature"]}]
        return None, [{kind: delta} for delta in deltas]
    start = {kind: {key: value for key, value in content.items() if key not in ("input", "content")}}
    if kind == "toolResult":
        return start, [{kind: content["content"]}]
    text = json.dumps(content["input"], ensure_ascii=False) if content["input"] else ""
    return start, [{kind: {"input": piece}} for piece in pieces(dice, text)]


def _error_event(form: ErrorForm, body: JsonObject, _number: int) -> JsonObject:
    name = form.headers[ERROR_TYPE].partition(":")[0]
    return {name[0].lower() + name[1:]: body}


def _frame(event: Any, *, escaped: bool = True, padding: str = "") -> bytes:
    """An event that does not name its type is sent as a delta."""
    is_named = type(event) is dict and bool(event)
    kind, content = next(iter(event.items())) if is_named else ("contentBlockDelta", event)
    if kind.endswith("Exception"):
        headers = {":exception-type": kind, ":content-type": "application/json", ":message-type": EXCEPTION}
    else:
        headers = {":event-type": kind, ":content-type": "application/json", ":message-type": EVENT}
        content = content | {"p": padding} if padding else content
    return write_frame(headers, json.dumps(content, ensure_ascii=escaped).encode())


def _frames(dice: Dice, plan: StreamPlan) -> list[Frame]:
    escaped, padding = dice.chance(30), dice.pick(("", "abcd", "abcdefghijklmnop"))
    return [Frame(_frame(event, escaped=escaped, padding=padding), b"") for event in plan.events]


STREAMS = StreamSamples(
    events=_events,
    is_ending=lambda event: "messageStop" in event,
    error_event=_error_event,
    unknown_event={UNKNOWN: {"payload": 1}},
    free_form_keys=("json", "additionalModelResponseFields"),
    frames=_frames,
    plain_frame=_frame,
    call_in_pieces=None,
)
