"""An Anthropic response as a stream of events."""

import json

from nyro_conformance.protocols.facts.samples import StreamSamples
from nyro_conformance.sampling.dice import Dice
from nyro_conformance.sampling.events import Events, pieces
from nyro_conformance.sampling.frames import plain_sse_frame, sse_frames
from nyro_conformance.sampling.templates import UNKNOWN
from nyro_ir.jsonio import JsonObject


def _events(dice: Dice, response: JsonObject) -> Events:
    usage = response["usage"]
    stop = {key: response[key] for key in ("stop_reason", "stop_sequence")}
    first_usage = {key: value for key, value in usage.items() if key != "output_tokens_details"} | {"output_tokens": 1}
    yield {"type": "message_start", "message": response | dict.fromkeys(stop) | {"content": [], "usage": first_usage}}
    for index, block in enumerate(response["content"]):
        empty, deltas = _split_block(dice, block)
        yield {"type": "content_block_start", "index": index, "content_block": empty}
        if dice.chance(15):
            yield {"type": "ping"}
        for delta in deltas:
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    if dice.chance(50):
        last_usage = {key: value for key, value in usage.items() if key != "service_tier"}
    else:
        last_usage = {key: value for key, value in usage.items() if key.startswith("output")}
    yield {"type": "message_delta", "delta": stop, "usage": last_usage}
    yield {"type": "message_stop"}


def _split_block(dice: Dice, block: JsonObject) -> tuple[JsonObject, list[JsonObject]]:
    """The block as it starts, and the deltas that complete it."""
    kind = block["type"]
    if "input" in block:
        text = json.dumps(block["input"], ensure_ascii=False) if block["input"] else ""
        deltas: list[JsonObject] = [{"type": "input_json_delta", "partial_json": one} for one in pieces(dice, text)]
        return block | {"input": {}}, deltas
    if kind not in ("text", "thinking"):
        return block, []
    deltas = [{"type": "citations_delta", "citation": citation} for citation in block.get("citations", ())]
    deltas += [{"type": f"{kind}_delta", kind: piece} for piece in pieces(dice, block[kind])]
    if kind == "text":
        return {"type": kind, kind: ""}, deltas
    deltas.append({"type": "signature_delta", "signature": block["signature"]})
    return {"type": kind, kind: "", "signature": ""}, deltas


STREAMS = StreamSamples(
    events=_events,
    is_ending=lambda event: event["type"] == "message_stop",
    error_event=lambda form, body, number: body,
    unknown_event={"type": UNKNOWN, "payload": 1},
    free_form_keys=("input",),
    frames=lambda dice, plan: sse_frames(dice, plan.events, named=True, quirks=plan.quirks),
    plain_frame=plain_sse_frame,
    call_in_pieces=None,
)
