"""How responses in Bedrock Converse tell of their content, their end, their token counts and errors."""

import re
from collections.abc import Mapping
from typing import Any

from nyro_conformance.pointers import dig, string
from nyro_conformance.protocols.bedrock.endpoints import ERROR_TYPE
from nyro_conformance.protocols.facts.responses import (
    ContentFacts,
    ErrorFacts,
    Located,
    Member,
    Payloads,
    ResponseFacts,
    StopFacts,
    UsageFacts,
)
from nyro_conformance.protocols.shared.responses import find_members, latest_counts
from nyro_ir.content import Text, ToolUse
from nyro_ir.response import StopReason

_DOCUMENTED = re.compile(
    r"/(additionalModelResponseFields|trace|performanceConfig|serviceTier|usage/cacheDetails)(/|$)"
)
_EVENT_WRAPPER = re.compile(r"^/(messageStop|metadata)(?=/)")
_DEFAULTS = {"performanceConfig": {"latency": "standard"}, "serviceTier": {"type": "default"}}
_FILTERED = ("content_filtered", "guardrail_intervened")


def _documented_members(payloads: Payloads) -> dict[str, Member]:
    return find_members(payloads, _DOCUMENTED, _path_in_body)


def _path_in_body(path: str) -> str:
    return _EVENT_WRAPPER.sub("", path)


def _is_default(name: str, value: Any) -> bool:
    # Every response has its latency, so a gateway has to give one of its own.
    return name == "metrics" or (name in _DEFAULTS and value == _DEFAULTS[name])


def _labels(headers: Mapping[str, str], body: Any) -> dict[str, Located]:
    """As botocore finds the name of the exception to raise. It may have a namespace before it and an address after."""
    written, pointer = headers.get(ERROR_TYPE), None
    for key in ("code", "Code", "__type"):
        if written is None and string(body, key):
            written, pointer = body[key], f"/{key}"
    name = written and written.partition(":")[0].rpartition("#")[2]
    return {ERROR_TYPE: Located(name, pointer)}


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
        identity_paths={},
    ),
    stops=StopFacts(
        read_word=lambda payload: string(dig(payload, "messageStop") or payload, "stopReason"),
        words={
            StopReason.END_TURN: ("end_turn",),
            # Not every protocol says that a stop sequence ended the response, and nor does every model here.
            StopReason.STOP_SEQUENCE: ("stop_sequence", "end_turn"),
            StopReason.TOOL_USE: ("tool_use",),
            StopReason.MAX_TOKENS: ("max_tokens", "model_context_window_exceeded"),
            StopReason.CONTENT_FILTER: _FILTERED,
            StopReason.REFUSAL: _FILTERED,
        },
        failure_words=(),
        invalid_output={"malformed_tool_use": (ToolUse,), "malformed_model_output": (ToolUse, Text)},
        blocks_prompt=lambda payload: False,
    ),
    usage=UsageFacts(
        paths=(("usage",), ("metadata", "usage")),
        merge=latest_counts,
        sums={
            "input_tokens": ("/inputTokens", "/cacheReadInputTokens", "/cacheWriteInputTokens"),
            "output_tokens": ("/outputTokens",),
            "total_tokens": ("/totalTokens",),
            "cache_read_tokens": ("/cacheReadInputTokens",),
            "cache_write_tokens": ("/cacheWriteInputTokens",),
        },
        details_are_optional=False,
        total_is_optional=False,
        is_asked_for_in_stream=lambda request: True,
    ),
    errors=ErrorFacts(
        labels=_labels,
        kind_label=ERROR_TYPE,
        kind_words={404: "ResourceNotFoundException", 429: "ThrottlingException", 500: "InternalServerException"},
        has_codes_for_fine_kinds=False,
        envelope_start=re.compile(r"""\{\s*["'][mM]essage["']\s*:"""),
        sdk_raises_at_error_event=True,
        closing_event=None,
    ),
)
