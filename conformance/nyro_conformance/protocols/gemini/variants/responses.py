"""Other ways to give a Gemini client the same response, or the same error."""

from itertools import count

from nyro_conformance.pointers import dig, objects
from nyro_conformance.protocols.facts.variants import Draft, Events, Places, ResponseEdit
from nyro_conformance.protocols.gemini.variants.places import calls, parts, results
from nyro_conformance.protocols.shared.variants import streams
from nyro_conformance.protocols.shared.variants.kinds import each_payload, from_client, of_response, of_stream
from nyro_conformance.protocols.shared.variants.responses import (
    CACHE_USAGE,
    SPARSE_RESPONSES,
    TEXTS,
    cut_texts_in_two,
    usages,
)
from nyro_conformance.protocols.shared.variants.streams import FEW_STREAMS
from nyro_conformance.protocols.shared.variants.wire import fill, members, remove
from nyro_ir.jsonio import JsonObject


@of_response(SPARSE_RESPONSES)
def empty_members_in_answer(_: Places, payload: JsonObject) -> None:
    if "candidates" in payload:
        fill(objects(payload, "candidates"), safetyRatings=[])
        fill([payload], promptFeedback={"safetyRatings": []})


@of_response("usage/*")
def zero_counts_spelt_out(places: Places, payload: JsonObject) -> None:
    fill(usages(places, payload), cachedContentTokenCount=0, thoughtsTokenCount=0)


@of_response("text/*answer,tools/empty-*,stops/*")
def gemini_zeros_left_out(_: Places, payload: JsonObject) -> None:
    """Protocol Buffers write no member that has its default value."""
    contents = members(objects(payload, "candidates"), "content")
    for holder in members([payload], "candidates", "usageMetadata") + calls(payload) + contents:
        remove(holder, *(key for key, value in holder.items() if value in (0, [], {})))


@of_response(CACHE_USAGE)
def usage_without_a_cache_breakdown(places: Places, payload: JsonObject) -> None:
    for usage in usages(places, payload):
        remove(usage, "cachedContentTokenCount", "cacheTokensDetails")


@of_response(TEXTS, modes="json")
def answer_texts_cut_in_two(_: Places, payload: JsonObject) -> None:
    # Grounding points into the parts by their numbers.
    if not dig(payload, "candidates", 0, "groundingMetadata"):
        cut_texts_in_two(members(objects(payload, "candidates"), "content"), "parts")


@of_response("errors/*retry*,errors/rate-limit")
def delay_in_the_header_alone(_: Places, payload: JsonObject) -> None:
    if details := objects(payload, "error", "details"):
        payload["error"]["details"] = [detail for detail in details if "retryDelay" not in detail]


@of_response("tools/*,turns/*")
def answer_without_gemini_ids(_: Places, payload: JsonObject) -> None:
    for call in calls(payload):
        remove(call, "id")


@from_client("*/gemini-*without-ids,streams/gemini-*")
def gemini_calls_given_ids(draft: Draft) -> ResponseEdit:
    """On both legs. A call without an id has the first free result of its name."""
    numbers = count()

    def give_ids(payload: JsonObject) -> None:
        for call in calls(payload):
            call.setdefault("id", f"minted_{next(numbers)}")

    waiting = [call for call in calls(draft.body) if "id" not in call]
    give_ids(draft.body)
    for result in results(draft.body):
        if call := next((one for one in waiting if one["name"] == result["name"]), None):
            call["id"] = result.setdefault("id", call["id"])
            waiting.remove(call)
    return each_payload(give_ids)


def _with_empty_text(chunk: JsonObject) -> JsonObject:
    """The SDKs' chats forget an answer that has a chunk with no part."""
    return {"candidates": [{"content": {"role": "model", "parts": [{"text": ""}]}}], **chunk}


@of_stream(FEW_STREAMS + ",stops/*")
async def gemini_usage_in_a_chunk_of_its_own(_: Places, events: Events) -> Events:
    last = None
    async for event in events:
        if "candidates" in event and "usageMetadata" in event:
            last = {key: event[key] for key in ("usageMetadata", "modelVersion", "responseId") if key in event}
            del event["usageMetadata"]
        elif "usageMetadata" in event or "error" in event:
            last = None
        yield event
    if last is not None:
        yield _with_empty_text(last)


@of_stream(FEW_STREAMS)
async def gemini_opens_with_usage_alone(_: Places, events: Events) -> Events:
    is_first = True
    async for event in events:
        if is_first and "candidates" in event:
            count = dig(event, "usageMetadata", "promptTokenCount") or 0
            yield _with_empty_text({"usageMetadata": {"promptTokenCount": count}})
        is_first = False
        yield event


@of_stream(FEW_STREAMS + ",stops/*")
def finish_reason_on_the_last_piece(places: Places, events: Events) -> Events:
    return streams.finish_on_last_piece(
        places, events, parts, choices_key="candidates", reason_key="finishReason", content_key="content"
    )


REWRITES = (
    empty_members_in_answer,
    zero_counts_spelt_out,
    gemini_zeros_left_out,
    usage_without_a_cache_breakdown,
    answer_texts_cut_in_two,
    delay_in_the_header_alone,
    answer_without_gemini_ids,
    gemini_calls_given_ids,
    gemini_usage_in_a_chunk_of_its_own,
    gemini_opens_with_usage_alone,
    finish_reason_on_the_last_piece,
)
