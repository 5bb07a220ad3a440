"""A Chat response as a stream of chunks."""

from nyro_conformance.pointers import dig
from nyro_conformance.protocols.facts.samples import StreamPlan, StreamSamples
from nyro_conformance.sampling.dice import Dice
from nyro_conformance.sampling.events import Events, interleaved, pieces
from nyro_conformance.sampling.frames import Frame, plain_sse_frame, sse_frames
from nyro_ir.jsonio import JsonObject


def _events(dice: Dice, response: JsonObject) -> Events:
    head = {key: value for key, value in response.items() if key != "usage"} | {"object": "chat.completion.chunk"}
    (choice,) = response["choices"]

    def chunk(delta: JsonObject, finish: str | None = None) -> JsonObject:
        return head | {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}

    yield from map(chunk, _deltas(dice, choice["message"]))
    usage = {"usage": response["usage"]}
    if dice.chance(30):
        yield chunk({}, choice["finish_reason"]) | usage
    else:
        yield chunk({}, choice["finish_reason"])
        yield head | {"choices": []} | usage


def _deltas(dice: Dice, message: JsonObject) -> Events:
    yield {"role": "assistant"} | dice.pick(({}, {"content": ""}, {"content": None}))
    for key in ("reasoning_content", "content", "refusal"):
        if message.get(key):
            yield from ({key: piece} for piece in pieces(dice, message[key]))
    if message.get("annotations"):
        yield {"annotations": message["annotations"]}
    calls = message.get("tool_calls", ())
    yield from interleaved(dice, [_call_deltas(dice, index, call) for index, call in enumerate(calls)])


def _call_deltas(dice: Dice, index: int, call: JsonObject) -> list[JsonObject]:
    arguments = dice.pick(([], [""])) + pieces(dice, call["function"]["arguments"])
    deltas = [call | {"function": call["function"] | {"arguments": arguments[0]}}]
    deltas += [{"function": {"arguments": piece}} for piece in arguments[1:]]
    return [{"tool_calls": [{"index": index, **delta}]} for delta in deltas]


def _frames(dice: Dice, plan: StreamPlan) -> list[Frame]:
    frames = sse_frames(dice, plan.events, named=False, quirks=plan.quirks)
    # Some hosts leave the end mark out.
    if not plan.fails and dice.chance(90):
        frames.append(Frame(b"data: [DONE]", b"\n\n"))
    return frames


STREAMS = StreamSamples(
    events=_events,
    is_ending=lambda event: bool(dig(event, "choices", 0, "finish_reason")),
    error_event=lambda form, body, number: body,
    unknown_event=None,
    free_form_keys=(),
    frames=_frames,
    plain_frame=plain_sse_frame,
    call_in_pieces=None,
)
