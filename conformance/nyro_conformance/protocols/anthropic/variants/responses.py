"""Other ways to give an Anthropic client the same response."""

from functools import partial

from nyro_conformance.protocols.anthropic.variants.places import blocks
from nyro_conformance.protocols.facts.variants import (
    Draft,
    Events,
    Places,
    ResponseEdit,
)
from nyro_conformance.protocols.shared.variants import tools
from nyro_conformance.protocols.shared.variants.kinds import (
    each_payload,
    from_client,
    of_response,
    of_stream,
)
from nyro_conformance.protocols.shared.variants.responses import (
    CACHE_USAGE,
    NULLS,
    SPARSE_RESPONSES,
    TEXTS,
    cut_texts_in_two,
    usages,
)
from nyro_conformance.protocols.shared.variants.streams import FEW_STREAMS
from nyro_conformance.protocols.shared.variants.wire import (
    fill,
    of_type,
    remove,
)
from nyro_ir.jsonio import JsonObject

_INPUT_COUNTS = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")


@of_response(SPARSE_RESPONSES)
def empty_members_in_answer(_: Places, payload: JsonObject) -> None:
    fill(of_type(blocks(payload), "text"), citations=[])


@of_response(NULLS)
def nulls_in_answer(places: Places, payload: JsonObject) -> None:
    """As when an SDK's own objects are written out whole."""
    fill(of_type(blocks(payload), "text"), citations=None)
    fill(usages(places, payload), cache_creation_input_tokens=None, cache_read_input_tokens=None, server_tool_use=None)


@of_response("usage/*")
def zero_counts_spelt_out(places: Places, payload: JsonObject) -> None:
    # A zero at the end of a stream would replace the count at its start.
    if payload.get("type") != "message_delta":
        fill(usages(places, payload), cache_creation_input_tokens=0, cache_read_input_tokens=0)


@from_client(CACHE_USAGE)
def usage_without_a_cache_breakdown(draft: Draft) -> ResponseEdit:
    latest: dict[str, int] = {}

    def add_up(payload: JsonObject) -> None:
        for usage in usages(draft.places, payload):
            latest.update({key: usage[key] for key in _INPUT_COUNTS if usage.get(key) is not None})
            # Only Anthropic itself writes `cache_creation`, and within one protocol a documented member is owed.
            remove(usage, *_INPUT_COUNTS)
            usage["input_tokens"] = sum(latest.values())

    return each_payload(add_up)


@of_response(TEXTS, modes="json")
def answer_texts_cut_in_two(_: Places, payload: JsonObject) -> None:
    """Events are left alone, since their blocks are numbered."""
    cut_texts_in_two(of_type([payload], "message"), "content")


@from_client(tools.ARGUMENTS)
def answer_arguments_respelt(draft: Draft) -> ResponseEdit:
    return ResponseEdit(events=partial(tools.respell_streamed_arguments, draft.places, set()))


@of_stream("usage/*,text/hello")
async def anthropic_usage_only_at_the_end(_: Places, events: Events) -> Events:
    """A gateway whose upstream counts at the end can do no better."""
    early: JsonObject = {}
    async for event in events:
        if event["type"] == "message_start" and not event["message"].get("stop_reason"):
            early = event["message"]["usage"]
            event["message"]["usage"] = {"input_tokens": 0, "output_tokens": 0}
        elif event["type"] == "message_delta":
            event["usage"] = early | {key: value for key, value in event["usage"].items() if value is not None}
        yield event


@of_stream("usage/*")
async def anthropic_input_counts_not_repeated(_: Places, events: Events) -> Events:
    early: JsonObject = {}
    async for event in events:
        if event["type"] == "message_start":
            early = event["message"]["usage"] | {"output_tokens": None}
        elif event["type"] == "message_delta":
            event["usage"] = {key: value for key, value in event["usage"].items() if early.get(key) != value}
        yield event


@of_stream(FEW_STREAMS)
async def pings_between_all_events(_: Places, events: Events) -> Events:
    async for event in events:
        yield event
        if event["type"] not in ("message_stop", "error"):
            yield {"type": "ping"}


REWRITES = (
    empty_members_in_answer,
    nulls_in_answer,
    zero_counts_spelt_out,
    usage_without_a_cache_breakdown,
    answer_texts_cut_in_two,
    answer_arguments_respelt,
    anthropic_usage_only_at_the_end,
    anthropic_input_counts_not_repeated,
    pings_between_all_events,
)
