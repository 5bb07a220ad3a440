"""Other ways to give a Chat client the same response."""

from functools import partial

from nyro_conformance.pointers import dig, objects
from nyro_conformance.protocols.facts.variants import (
    OTHERS,
    Draft,
    Events,
    Places,
    ResponseEdit,
)
from nyro_conformance.protocols.openai_chat.variants.places import calls, messages, results
from nyro_conformance.protocols.shared.variants import identifiers, openai, streams, tools
from nyro_conformance.protocols.shared.variants.kinds import (
    DONE,
    each_payload,
    from_client,
    of_response,
    of_stream,
)
from nyro_conformance.protocols.shared.variants.responses import (
    CACHE_USAGE,
    EXTRA_KEYS,
    NULLS,
    SPARSE_RESPONSES,
    add_extra_keys,
    usages,
)
from nyro_conformance.protocols.shared.variants.streams import FEW_STREAMS
from nyro_conformance.protocols.shared.variants.wire import (
    fill,
    members,
    remove,
)
from nyro_ir.jsonio import JsonObject

_PRIVATE_MEMBER = "provider_specific_fields"
_SIGNATURE_MEMBERS = ("reasoning_details", "extra_content")
_SEPARATOR_IN_ID = "__sig__"


@of_response(EXTRA_KEYS)
def extra_keys_in_answer(places: Places, payload: JsonObject) -> None:
    add_extra_keys(places, payload)
    for choice in objects(payload, "choices"):
        choice["native_finish_reason"] = choice.get("finish_reason")


@of_response(SPARSE_RESPONSES)
def empty_members_in_answer(_: Places, payload: JsonObject) -> None:
    fill(messages(payload), tool_calls=[], annotations=[])
    for message in messages(payload):
        message["content"] = message.get("content") or ""


@of_response(NULLS)
def nulls_in_answer(_: Places, payload: JsonObject) -> None:
    """As when an SDK's own objects are written out whole."""
    if "choices" not in payload:
        return
    fill([payload], usage=None, system_fingerprint=None, service_tier=None)
    fill(payload["choices"], logprobs=None, finish_reason=None)
    fill(messages(payload), content=None, role=None, refusal=None, tool_calls=None, function_call=None, audio=None)
    fill(calls(payload), id=None, type=None)
    fill(members(calls(payload), "function"), name=None)


@of_response("usage/*")
def zero_counts_spelt_out(places: Places, payload: JsonObject) -> None:
    fill(usages(places, payload), prompt_tokens_details={"cached_tokens": 0})
    fill(usages(places, payload), completion_tokens_details={"reasoning_tokens": 0})


@of_response(CACHE_USAGE)
def usage_without_a_cache_breakdown(places: Places, payload: JsonObject) -> None:
    for details in members(usages(places, payload), "prompt_tokens_details"):
        remove(details, "cached_tokens")


@of_response("stops/anthropic-refusal", peers="anthropic")
def refusal_as_a_stop_with_its_text(_: Places, payload: JsonObject) -> None:
    """A stream has sent the text by the time that it is known to be a refusal, so it gets words of the gateway's."""
    for choice in objects(payload, "choices"):
        if choice.get("finish_reason") == "content_filter":
            said = choice.get("message") or choice["delta"]
            said |= {"content": None, "refusal": said.get("content") or "The model declined to answer."}
            choice["finish_reason"] = "stop"


@of_response("reasoning/thought-*,reasoning/signed-thinking,stops/limit-in-reasoning")
def reasoning_under_its_other_key(_: Places, payload: JsonObject) -> None:
    for message in messages(payload):
        if "reasoning_content" in message:
            message["reasoning"] = message.pop("reasoning_content")


@of_response("reasoning/thought-*,stops/limit-in-reasoning", peers=OTHERS)
def reasoning_not_shown_in_chat(_: Places, payload: JsonObject) -> None:
    for message in messages(payload):
        remove(message, "reasoning_content")


@from_client(tools.ARGUMENTS)
def answer_arguments_respelt(draft: Draft) -> ResponseEdit:
    return ResponseEdit(
        body=partial(openai.respell_arguments, draft.places),
        events=partial(tools.respell_streamed_arguments, draft.places, set()),
    )


@from_client(identifiers.SIGNED, peers="gemini")
def signatures_tunnelled_in_ids(draft: Draft) -> ResponseEdit:
    for call in calls(draft.body):
        call["id"], _, signature = call["id"].partition(_SEPARATOR_IN_ID)
        if signature:
            call["extra_content"] = {"google": {"thought_signature": signature}}
    for result in results(draft.body):
        result["tool_call_id"] = result["tool_call_id"].partition(_SEPARATOR_IN_ID)[0]

    def hide(payload: JsonObject) -> None:
        for call in calls(payload):
            if call.get("id") and dig(call, "extra_content", "google", "thought_signature"):
                call["id"] += _SEPARATOR_IN_ID + call.pop("extra_content")["google"]["thought_signature"]

    return each_payload(hide)


@from_client(identifiers.SIGNED)
def signatures_in_private_fields(draft: Draft) -> ResponseEdit:
    """Chat has no place for one, so each gateway names its own. OpenAI's SDK keeps members that it does not know."""
    for holder in messages(draft.body) + calls(draft.body):
        holder |= holder.pop(_PRIVATE_MEMBER, {})

    def hide(payload: JsonObject) -> None:
        for holder in messages(payload) + calls(payload):
            if moved := {key: holder.pop(key) for key in _SIGNATURE_MEMBERS if key in holder}:
                holder[_PRIVATE_MEMBER] = moved

    return each_payload(hide)


@of_stream("tools/*call*,streams/*call*,stops/limit-in-arguments")
async def whole_call_in_one_chunk(places: Places, events: Events) -> Events:
    opening = None
    async for event in streams.coalesced(places, events):
        found = calls(event)
        if opening is not None:
            opened = calls(opening)[0]
            is_piece = streams.piece_of(places, event) is not None
            is_rest = is_piece and [call["index"] for call in found] == [opened["index"]]
            if is_rest:
                opened["function"]["arguments"] += found[0]["function"]["arguments"]
            yield opening
            opening = None
            if is_rest:
                continue
        if len(found) == 1 and found[0].get("id") and dig(found[0], "function", "arguments") == "":
            opening = event
        else:
            yield event


@of_stream(FEW_STREAMS + ",usage/*")
async def usage_in_the_finish_chunk(_: Places, events: Events) -> Events:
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


@of_response(FEW_STREAMS, modes="stream")
def usage_chunk_with_an_empty_choice(_: Places, payload: JsonObject) -> None:
    if payload.get("usage") and payload.get("choices") == []:
        payload["choices"] = [{"index": 0, "delta": {}, "finish_reason": None}]


@of_stream(FEW_STREAMS)
async def role_in_the_first_piece(_: Places, events: Events) -> Events:
    role: JsonObject = {}
    async for event in events:
        deltas = members(objects(event, "choices"), "delta")
        is_first_choice = bool(deltas) and not dig(event, "choices", 0, "index")
        if is_first_choice and deltas == [{"role": "assistant"}]:
            role = deltas[0]
            continue
        if is_first_choice:
            deltas[0] |= role
            role = {}
        yield event


@of_stream(FEW_STREAMS + ",stops/*")
def finish_reason_on_the_last_piece(places: Places, events: Events) -> Events:
    return streams.finish_on_last_piece(
        places, events, messages, choices_key="choices", reason_key="finish_reason", content_key="delta"
    )


@of_stream("failures/*")
async def done_marker_after_an_error(_: Places, events: Events) -> Events:
    async for event in events:
        yield event
        if dig(event, "error"):
            yield DONE
            return


REWRITES = (
    extra_keys_in_answer,
    empty_members_in_answer,
    nulls_in_answer,
    zero_counts_spelt_out,
    usage_without_a_cache_breakdown,
    refusal_as_a_stop_with_its_text,
    reasoning_under_its_other_key,
    reasoning_not_shown_in_chat,
    answer_arguments_respelt,
    signatures_tunnelled_in_ids,
    signatures_in_private_fields,
    whole_call_in_one_chunk,
    usage_in_the_finish_chunk,
    usage_chunk_with_an_empty_choice,
    role_in_the_first_piece,
    finish_reason_on_the_last_piece,
    done_marker_after_an_error,
)
