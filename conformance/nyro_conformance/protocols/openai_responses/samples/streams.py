"""A response of OpenAI Responses as a stream of events."""

from nyro_conformance.protocols.facts.samples import ErrorForm, StreamSamples
from nyro_conformance.sampling.dice import Dice
from nyro_conformance.sampling.events import Events, interleaved, pieces
from nyro_conformance.sampling.frames import plain_sse_frame, sse_frames
from nyro_conformance.sampling.templates import UNKNOWN
from nyro_ir.jsonio import JsonObject


def _events(dice: Dice, response: JsonObject) -> Events:
    begun: JsonObject = response | {"status": "in_progress", "incomplete_details": None, "output": [], "usage": None}
    events = [{"type": kind, "response": begun} for kind in ("created", "in_progress")]
    events += interleaved(dice, [list(_item(dice, index, item)) for index, item in enumerate(response["output"])])
    events.append({"type": response["status"], "response": response})
    for number, event in enumerate(events):
        yield event | {"type": f"response.{event['type']}", "sequence_number": number}


def _item(dice: Dice, index: int, item: JsonObject) -> Events:
    empty: JsonObject = {"content": [], "summary": [], "arguments": "", "status": "in_progress"}
    begun = {key: empty.get(key, value) for key, value in item.items()}
    at = {"item_id": item["id"], "output_index": index}
    yield {"type": "output_item.added", "output_index": index, "item": begun}
    for number, part in enumerate(item.get("summary", ())):
        yield from _part(dice, part, at | {"summary_index": number}, "reasoning_summary_part", "reasoning_summary_text")
    for number, part in enumerate(item.get("content", ())):
        yield from _part(dice, part, at | {"content_index": number}, "content_part", part["type"])
    if "arguments" in item:
        for piece in pieces(dice, item["arguments"]):
            yield {"type": "function_call_arguments.delta", **at, "delta": piece}
        yield {"type": "function_call_arguments.done", **at, "name": item["name"], "arguments": item["arguments"]}
    if item["type"] == "web_search_call":
        for stage in ("in_progress", "searching", "completed"):
            yield {"type": f"web_search_call.{stage}", **at}
    yield {"type": "output_item.done", "output_index": index, "item": item}


def _part(dice: Dice, part: JsonObject, at: JsonObject, part_event: str, text_event: str) -> Events:
    key = "refusal" if text_event == "refusal" else "text"
    begun = part | {key: ""}
    logprobs: JsonObject = {}
    if text_event == "output_text":
        begun["annotations"] = []
        logprobs["logprobs"] = []
    yield {"type": f"{part_event}.added", **at, "part": begun}
    for piece in pieces(dice, part[key]):
        yield {"type": f"{text_event}.delta", **at, "delta": piece, **logprobs}
    for number, link in enumerate(part.get("annotations", ())):
        yield {"type": f"{text_event}.annotation.added", **at, "annotation_index": number, "annotation": link}
    yield {"type": f"{text_event}.done", **at, key: part[key], **logprobs}
    yield {"type": f"{part_event}.done", **at, "part": part}


def _error_event(form: ErrorForm, body: JsonObject, number: int) -> JsonObject:
    """The schema has the members at the top, and the official SDK raises only for a nested `error`."""
    members = {key: body["error"].get(key) for key in ("code", "message", "param")}
    return {"type": "error", "sequence_number": number, **members, **body}


STREAMS = StreamSamples(
    events=_events,
    is_ending=lambda event: event["type"] in ("response.completed", "response.incomplete"),
    error_event=_error_event,
    unknown_event={"type": f"response.{UNKNOWN}", "payload": 1},
    free_form_keys=(),
    frames=lambda dice, plan: sse_frames(dice, plan.events, named=True, quirks=plan.quirks),
    plain_frame=plain_sse_frame,
    call_in_pieces=None,
)
