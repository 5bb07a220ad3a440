"""Other ways to give a Responses client the same response."""

from functools import partial

from nyro_conformance.pointers import objects
from nyro_conformance.protocols.facts.variants import (
    Draft,
    Events,
    Places,
    ResponseEdit,
)
from nyro_conformance.protocols.openai_responses.variants.places import envelopes, items
from nyro_conformance.protocols.shared.variants import openai, tools
from nyro_conformance.protocols.shared.variants.kinds import (
    DONE,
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
)
from nyro_ir.jsonio import JsonObject

_ECHOED = ("instructions", "tools", "tool_choice", "temperature", "top_p", "max_output_tokens", "text", "reasoning")


def _responses(payload: JsonObject) -> list[JsonObject]:
    return [envelope for envelope in envelopes(payload) if envelope.get("object") == "response"]


@of_response(SPARSE_RESPONSES)
def empty_members_in_answer(_: Places, payload: JsonObject) -> None:
    for response in _responses(payload):
        response["metadata"] = response.get("metadata") or {}


@of_response(NULLS)
def nulls_in_answer(_: Places, payload: JsonObject) -> None:
    """As when an SDK's own objects are written out whole."""
    fill(_responses(payload), usage=None, user=None, reasoning=None, previous_response_id=None)
    fill(of_type(items(payload), "reasoning"), content=None, encrypted_content=None, status=None)


@of_response(CACHE_USAGE)
def usage_without_a_cache_breakdown(places: Places, payload: JsonObject) -> None:
    for usage in usages(places, payload):
        usage["input_tokens_details"] = {"cached_tokens": 0}


@of_response(TEXTS, modes="json")
def answer_texts_cut_in_two(_: Places, payload: JsonObject) -> None:
    """Events are left alone, since their parts are numbered."""
    cut_texts_in_two(of_type(objects(payload, "output"), "message"), "content")


@from_client("text/hello,choice/*,settings/*,system/slot-*,formats/schema")
def request_echoed_in_the_response(draft: Draft) -> ResponseEdit:
    def echo(payload: JsonObject) -> None:
        for response in _responses(payload):
            response |= {key: draft.body[key] for key in _ECHOED if draft.body.get(key) is not None}

    return each_payload(echo)


@from_client(tools.ARGUMENTS)
def answer_arguments_respelt(draft: Draft) -> ResponseEdit:
    async def with_snapshots(events: Events) -> Events:
        """The events that repeat a call's arguments must agree with its pieces."""
        respelt: set[str] = set()
        async for event in tools.respell_streamed_arguments(draft.places, respelt, events):
            openai.respell_arguments(draft.places, event, lambda text: text in respelt)
            yield event

    return ResponseEdit(body=partial(openai.respell_arguments, draft.places), events=with_snapshots)


@of_stream(FEW_STREAMS + ",stops/max-tokens")
async def done_marker_after_responses(_: Places, events: Events) -> Events:
    async for event in events:
        yield event
    yield DONE


@of_stream("text/hello,failures/*")
async def responses_without_optional_events(_: Places, events: Events) -> Events:
    """`response.failed` alone tells of a failure, and `response.in_progress` tells nothing."""
    untold_error = None
    async for event in events:
        if event["type"] == "error":
            untold_error = event
        elif event["type"] == "response.failed":
            untold_error = None
        if event["type"] not in ("error", "response.in_progress"):
            yield event
    if untold_error is not None:
        yield untold_error


@of_stream("failures/abort-*,failures/cut-*,failures/error-*,failures/overflow-*")
async def responses_error_event_alone(_: Places, events: Events) -> Events:
    """Codex reads an overflow in that event. It takes the others for a cut, and they may pass on a retry."""
    has_failed = False
    async for event in events:
        if not has_failed:
            yield event
        has_failed |= event["type"] == "error"


REWRITES = (
    empty_members_in_answer,
    nulls_in_answer,
    usage_without_a_cache_breakdown,
    answer_texts_cut_in_two,
    request_echoed_in_the_response,
    answer_arguments_respelt,
    done_marker_after_responses,
    responses_without_optional_events,
    responses_error_event_alone,
)
