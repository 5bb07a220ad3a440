"""How responses in the Responses API tell of their content, their end, their token counts and errors."""

import re
from collections.abc import Iterator
from typing import Any

from nyro_conformance.pointers import dig, integer, objects, string
from nyro_conformance.protocols.facts.responses import (
    ClosingEvent,
    ContentFacts,
    ErrorFacts,
    Located,
    Member,
    Payloads,
    ResponseFacts,
    StopFacts,
    UsageFacts,
)
from nyro_conformance.protocols.shared.responses import (
    ERROR_WRAPPER,
    find_members,
    is_usual_tier,
    latest_counts,
    wrapped_labels,
)
from nyro_ir.response import StopReason

_DOCUMENTED = re.compile(r"/(service_tier|conversation|metadata|output/\*/(phase|content/\*/logprobs))(/|$)")
_ONLY_STREAMED = {
    "response.audio.delta": "delta",
    "response.audio.transcript.delta": "delta",
    "response.image_generation_call.partial_image": "partial_image_b64",
}
"""The events whose content the final response does not repeat, each with the member that holds it."""


def _final_response(payloads: Payloads) -> Payloads:
    """The whole body, or else the last `response` of a stream, if it has one."""
    for start, payload in reversed(list(payloads.items())):
        if response := dig(payload, "response"):
            return {f"{start}/response": response}
    return payloads if "" in payloads else {}


def _events(payloads: Payloads, kind: str) -> dict[str, Any]:
    return {start: payload for start, payload in payloads.items() if string(payload, "type") == kind}


def _argument_texts(payloads: Payloads) -> Iterator[Located]:
    for start, response in _final_response(payloads).items():
        for place, item in enumerate(objects(response, "output")):
            if item.get("type") == "function_call":
                yield Located(string(item, "arguments"), f"{start}/output/{place}")


def _repeated_bodies(payloads: Payloads) -> list[Any]:
    if "" in payloads:
        return []
    outputs = [dig(response, "output") for response in _final_response(payloads).values()]
    closed_items = _closed_items(payloads)
    if closed_items not in outputs:
        outputs.append(closed_items)
    return [{"output": output} for output in outputs if output]


def _closed_items(payloads: Payloads) -> list[Any]:
    """The items as their closing events give them. The event that closes a call's arguments names the tool again."""
    names = {}
    for event in _events(payloads, "response.function_call_arguments.done").values():
        if event.get("name"):
            names[string(event, "item_id")] = {"name": event["name"]}
    closings = list(_events(payloads, "response.output_item.done").values())
    closings.sort(key=lambda event: integer(event, "output_index") or 0)
    items = objects([event.get("item") for event in closings])
    return [item | names.get(string(item, "id"), {}) for item in items]


def _has_raw_reasoning(payloads: Payloads) -> bool:
    items = [item for response in _final_response(payloads).values() for item in objects(response, "output")]
    return any(part.get("type") == "reasoning_text" for item in items for part in objects(item, "content"))


def _documented_members(payloads: Payloads) -> dict[str, Member]:
    members = {}
    for kind, key in _ONLY_STREAMED.items():
        if events := _events(payloads, kind):
            whole = "".join(string(event, key) for event in events.values())
            members[kind] = Member(kind, [whole], next(iter(events)), is_count=False, is_only_streamed=True)
    return members | find_members(_final_response(payloads), _DOCUMENTED, str)


def _is_default(name: str, value: Any) -> bool:
    return is_usual_tier(name, value) or (name == "billing" and value == {"payer": "developer"})


def _stop_word(payload: Any) -> str:
    """The status, or for an incomplete response its reason."""
    response = dig(payload, "response") or payload
    status = string(response, "status")
    if status == "incomplete":
        return string(response, "incomplete_details", "reason") or status
    if not status and string(payload, "type") == "response.completed":
        return "completed"
    return "" if status in ("in_progress", "queued") else status


RESPONSES = ResponseFacts(
    content=ContentFacts(
        has_refusal_blocks=True,
        has_reasoning_summaries=True,
        has_tool_kinds=True,
        argument_texts=_argument_texts,
        repeated_bodies=_repeated_bodies,
        reasoning_texts=lambda payloads: (),
        has_raw_reasoning=_has_raw_reasoning,
        documented_members=_documented_members,
        is_default=_is_default,
        echoes_request=True,
        identity_paths={"id": (("id",), ("response", "id")), "model": (("model",), ("response", "model"))},
    ),
    stops=StopFacts(
        read_word=_stop_word,
        words={
            StopReason.END_TURN: ("completed",),
            StopReason.STOP_SEQUENCE: ("completed",),
            StopReason.TOOL_USE: ("completed",),
            StopReason.MAX_TOKENS: ("max_output_tokens",),
            StopReason.CONTENT_FILTER: ("content_filter",),
            StopReason.REFUSAL: ("content_filter",),
        },
        failure_words=("failed",),
        invalid_output={},
        blocks_prompt=lambda payload: False,
    ),
    usage=UsageFacts(
        paths=(("usage",), ("response", "usage")),
        merge=latest_counts,
        sums={
            "input_tokens": ("/input_tokens",),
            "output_tokens": ("/output_tokens",),
            "cache_read_tokens": ("/input_tokens_details/cached_tokens",),
            "cache_write_tokens": ("/input_tokens_details/cache_write_tokens",),
            "reasoning_tokens": ("/output_tokens_details/reasoning_tokens",),
            "total_tokens": ("/total_tokens",),
        },
        details_are_optional=False,
        total_is_optional=False,
        is_asked_for_in_stream=lambda request: True,
    ),
    errors=ErrorFacts(
        labels=wrapped_labels,
        kind_label=None,
        kind_words={},
        has_codes_for_fine_kinds=True,
        envelope_start=ERROR_WRAPPER,
        # OpenAI's SDK yields an error event like any other, and hands over the final response.
        sdk_raises_at_error_event=False,
        closing_event=ClosingEvent(
            "response.failed", lambda event: string(event, "error", "code") == "context_length_exceeded"
        ),
    ),
)
