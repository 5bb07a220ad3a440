"""How responses in Gemini tell of their content, their end, their token counts and errors."""

import re
from typing import Any

from nyro_conformance.pointers import dig, objects, string
from nyro_conformance.protocols.facts.responses import (
    ContentFacts,
    ErrorFacts,
    Member,
    Payloads,
    ResponseFacts,
    StopFacts,
    UsageFacts,
)
from nyro_conformance.protocols.shared.responses import (
    ERROR_WRAPPER,
    find_members,
    first_choice,
    latest_counts,
    wrapped_labels,
)
from nyro_conformance.schemas.walk import camel
from nyro_ir.content import Text, ToolUse
from nyro_ir.response import StopReason

_DOCUMENTED = re.compile(
    r"/(promptFeedback|modelStatus|usageMetadata/(toolUsePromptTokenCount|trafficType|\w+TokensDetails)|candidates/\*/"
    r"(safetyRatings|(grounding|urlContext)Metadata|avgLogprobs|logprobsResult|finishMessage))(/|$)"
)
_FILTERS = ("SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "IMAGE_SAFETY", "LANGUAGE")


def _documented_members(payloads: Payloads) -> dict[str, Member]:
    found = find_members({start: _without_defaults(payload) for start, payload in payloads.items()}, _DOCUMENTED, camel)
    # The kind of traffic stands among the counts, but is none.
    return {path: one._replace(is_count=False) if one.name == "trafficType" else one for path, one in found.items()}


def _without_defaults(payload: Any) -> Any:
    for key in ("usageMetadata", "usage_metadata"):
        if type(usage := dig(payload, key)) is dict:
            payload = payload | {key: {name: value for name, value in usage.items() if not _is_default(name, value)}}
    return payload


def _is_default(name: str, value: Any) -> bool:
    """A breakdown of tokens that has only text repeats their count."""
    if camel(name) == "trafficType":
        return value in ("ON_DEMAND", "TRAFFIC_TYPE_UNSPECIFIED")
    if not camel(name).endswith("TokensDetails"):
        return False
    counted = [entry for entry in objects(value) if entry.get("tokenCount") or entry.get("token_count")]
    return all(entry.get("modality") == "TEXT" for entry in counted)


def _stop_word(payload: Any) -> str:
    candidate = first_choice(payload, "candidates")
    return string(candidate, "finish_reason") or string(candidate, "finishReason")


def _merge_counts(usages: list[Any]) -> dict[str, int]:
    """Gemini leaves out a zero, so an object with a total is complete, and replaces those before it."""
    counts: dict[str, int] = {}
    for usage in usages:
        latest = {camel(pointer): count for pointer, count in latest_counts([usage]).items()}
        if latest.get("/totalTokenCount"):
            counts.clear()
        counts |= latest
    return counts


RESPONSES = ResponseFacts(
    content=ContentFacts(
        has_refusal_blocks=False,
        has_reasoning_summaries=False,
        has_tool_kinds=False,
        argument_texts=None,
        repeated_bodies=lambda payloads: (),
        reasoning_texts=lambda payloads: (),
        has_raw_reasoning=lambda payloads: False,
        documented_members=_documented_members,
        is_default=_is_default,
        echoes_request=False,
        identity_paths={"id": (("responseId",),), "model": (("modelVersion",),)},
    ),
    stops=StopFacts(
        read_word=_stop_word,
        words={
            StopReason.END_TURN: ("STOP",),
            StopReason.STOP_SEQUENCE: ("STOP",),
            StopReason.TOOL_USE: ("STOP",),
            StopReason.MAX_TOKENS: ("MAX_TOKENS",),
            StopReason.CONTENT_FILTER: _FILTERS,
            StopReason.REFUSAL: _FILTERS,
        },
        failure_words=(),
        invalid_output={
            "MALFORMED_FUNCTION_CALL": (ToolUse,),
            "UNEXPECTED_TOOL_CALL": (ToolUse,),
            "MALFORMED_RESPONSE": (ToolUse, Text),
        },
        blocks_prompt=lambda payload: bool(string(payload, "promptFeedback", "blockReason")),
    ),
    usage=UsageFacts(
        paths=(("usageMetadata",), ("usage_metadata",)),
        merge=_merge_counts,
        sums={
            "input_tokens": ("/promptTokenCount", "/toolUsePromptTokenCount"),
            "output_tokens": ("/candidatesTokenCount", "/thoughtsTokenCount"),
            "cache_read_tokens": ("/cachedContentTokenCount",),
            "reasoning_tokens": ("/thoughtsTokenCount",),
            "total_tokens": ("/totalTokenCount",),
        },
        details_are_optional=True,
        total_is_optional=True,
        is_asked_for_in_stream=lambda request: True,
    ),
    errors=ErrorFacts(
        labels=wrapped_labels,
        kind_label="status",
        kind_words={401: "UNAUTHENTICATED", 403: "PERMISSION_DENIED", 404: "NOT_FOUND", 429: "RESOURCE_EXHAUSTED"},
        has_codes_for_fine_kinds=False,
        envelope_start=ERROR_WRAPPER,
        sdk_raises_at_error_event=True,
        closing_event=None,
    ),
)
