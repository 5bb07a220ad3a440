"""A Gemini response as a stream of partial responses."""

from nyro_conformance.pointers import dig
from nyro_conformance.protocols.facts.samples import StreamPlan, StreamSamples
from nyro_conformance.sampling.dice import Dice
from nyro_conformance.sampling.events import Events, pieces
from nyro_conformance.sampling.frames import Frame, json_array_frames, plain_sse_frame, sse_frames
from nyro_ir.jsonio import JsonObject


def _events(dice: Dice, response: JsonObject) -> Events:
    (candidate,) = response["candidates"]
    *earlier, last = _parts_by_event(dice, candidate["content"]["parts"])
    prompt = response["usageMetadata"]["promptTokenCount"]
    usage_so_far = {"usageMetadata": {"promptTokenCount": prompt, "totalTokenCount": prompt}}
    for parts in earlier:
        yield response | {"candidates": [{"content": {"role": "model", "parts": parts}}]} | usage_so_far
    finished = candidate | {"content": {"role": "model", "parts": last}}
    if dice.chance(20):
        finished["safetyRatings"] = [{"category": "HARM_CATEGORY_HARASSMENT", "probability": "LOW"}]
    yield response | {"candidates": [finished]}


def _parts_by_event(dice: Dice, parts: list[JsonObject]) -> list[list[JsonObject]]:
    groups: list[list[JsonObject]] = []
    for part in parts:
        for piece in _split_part(dice, part):
            if groups and dice.chance(25):
                groups[-1].append(piece)
            else:
                groups.append([piece])
    if dice.chance(30):
        groups.append([{"text": ""}])
    return groups


def _split_part(dice: Dice, part: JsonObject) -> list[JsonObject]:
    """Only a text comes in pieces, and the last of them has the signature."""
    if "text" not in part:
        return [part]
    unsigned = {key: value for key, value in part.items() if key != "thoughtSignature"}
    *earlier, last = pieces(dice, part["text"])
    return [*(unsigned | {"text": text} for text in earlier), part | {"text": last}]


def _frames(dice: Dice, plan: StreamPlan) -> list[Frame]:
    if plan.quirks and dice.chance(20):
        return json_array_frames(dice, plan.events)
    return sse_frames(dice, plan.events, named=False, quirks=plan.quirks)


def _call_in_pieces(texts: list[str]) -> list[JsonObject]:
    """Only Vertex streams arguments."""
    calls: list[JsonObject] = [{"name": "f", "willContinue": True}]
    calls += [{"partialArgs": [{"jsonPath": "$.a", "stringValue": text}], "willContinue": True} for text in texts]
    candidates = [{"content": {"parts": [{"functionCall": call}]}} for call in [*calls, {}]]
    return [{"candidates": [candidate]} for candidate in [*candidates, {"finishReason": "STOP"}]]


STREAMS = StreamSamples(
    events=_events,
    is_ending=lambda event: bool(dig(event, "candidates", 0, "finishReason")),
    error_event=lambda form, body, number: body,
    unknown_event=None,
    free_form_keys=("args",),
    frames=_frames,
    plain_frame=plain_sse_frame,
    call_in_pieces=_call_in_pieces,
)
