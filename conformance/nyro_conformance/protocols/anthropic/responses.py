"""How responses in Anthropic Messages tell of their content, their end, their token counts and errors."""

import re
from typing import Any

from nyro_conformance.pointers import dig, string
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
    is_usual_tier,
    latest_counts,
    wrapped_labels,
)
from nyro_ir.content import Text, ToolUse
from nyro_ir.response import StopReason

_DOCUMENTED = re.compile(r"/(container|stop_details|usage/(server_tool_use|service_tier))(/|$)")
_EVENT_WRAPPER = re.compile(r"^/(message|delta)(?=/)")


def _documented_members(payloads: Payloads) -> dict[str, Member]:
    return find_members(payloads, _DOCUMENTED, _path_in_body)


def _path_in_body(path: str) -> str:
    return _EVENT_WRAPPER.sub("", path)


def _stop_word(payload: Any) -> str:
    return string(dig(payload, "delta") or dig(payload, "message") or payload, "stop_reason")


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
        is_default=is_usual_tier,
        echoes_request=False,
        identity_paths={"id": (("id",), ("message", "id")), "model": (("model",), ("message", "model"))},
    ),
    stops=StopFacts(
        read_word=_stop_word,
        words={
            StopReason.END_TURN: ("end_turn",),
            # The other protocols do not say that a stop sequence ended the response.
            StopReason.STOP_SEQUENCE: ("stop_sequence", "end_turn"),
            StopReason.TOOL_USE: ("tool_use",),
            StopReason.MAX_TOKENS: ("max_tokens", "model_context_window_exceeded"),
            StopReason.CONTENT_FILTER: ("refusal",),
            StopReason.REFUSAL: ("refusal",),
        },
        failure_words=(),
        invalid_output={"schema_enforcement_failed": (ToolUse, Text)},
        blocks_prompt=lambda payload: False,
    ),
    usage=UsageFacts(
        paths=(("usage",), ("message", "usage")),
        merge=latest_counts,
        sums={
            "input_tokens": ("/input_tokens", "/cache_read_input_tokens", "/cache_creation_input_tokens"),
            "output_tokens": ("/output_tokens",),
            "cache_read_tokens": ("/cache_read_input_tokens",),
            "cache_write_tokens": ("/cache_creation_input_tokens",),
            "reasoning_tokens": ("/output_tokens_details/thinking_tokens",),
        },
        details_are_optional=False,
        total_is_optional=False,
        is_asked_for_in_stream=lambda request: True,
    ),
    errors=ErrorFacts(
        labels=wrapped_labels,
        kind_label="type",
        kind_words={
            401: "authentication_error",
            403: "permission_error",
            404: "not_found_error",
            429: "rate_limit_error",
        },
        has_codes_for_fine_kinds=False,
        envelope_start=ERROR_WRAPPER,
        sdk_raises_at_error_event=True,
        closing_event=None,
    ),
)
