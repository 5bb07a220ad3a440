"""What Anthropic's Messages API refuses, and what its SDKs need in a response."""

from collections.abc import Iterator
from typing import Any

from nyro_conformance.pointers import dig
from nyro_conformance.protocols.anthropic import (
    api_rules,
    cache_rules,
    content_rules,
    grammar,
    needed_members,
    schema_rules,
    thinking_rules,
)
from nyro_conformance.protocols.facts.validity import Envelope, Schemas, Validity, Words
from nyro_ir.protocol import CHAT, GEMINI, RESPONSES

_READ_BY_SDKS = {
    "Message": "content role usage",
    "TextBlock": "text",
    "ThinkingBlock": "thinking",
    "RedactedThinkingBlock": "data",
    "ToolUseBlock": "id name",
    "RawMessageStartEvent": "message",
    "RawMessageDeltaEvent": "delta usage",
    "MessageDeltaUsage": "output_tokens",
    "RawContentBlockStartEvent": "index content_block",
    "RawContentBlockDeltaEvent": "index delta",
    "RawContentBlockStopEvent": "index",
    "TextDelta": "text",
    "ThinkingDelta": "thinking",
    "SignatureDelta": "signature",
    "InputJSONDelta": "partial_json",
    "ErrorResponse": "error",
}


def _message(payload: Any) -> tuple[str, Any]:
    for key in ("message", "delta"):
        if dig(payload, key):
            return f"/{key}", payload[key]
    return "", payload


def _roles(payload: Any) -> Iterator[tuple[str, Any]]:
    pointer, message = _message(payload)
    yield f"{pointer}/role", dig(message, "role")


def _stops(payload: Any) -> Iterator[tuple[str, Any]]:
    pointer, message = _message(payload)
    yield f"{pointer}/stop_reason", dig(message, "stop_reason")


VALIDITY = Validity(
    rules=(
        api_rules.RULES,
        thinking_rules.RULES,
        cache_rules.RULES,
        grammar.RULES,
        needed_members.RULES,
        content_rules.RULES,
        schema_rules.RULES,
    ),
    malformed_request=api_rules.API.member,
    check_request=api_rules.check_request,
    check_headers=api_rules.check_version,
    check_response=needed_members.check_response,
    grammar=grammar.GRAMMAR,
    words=Words(
        role="assistant",
        stops=frozenset({"end_turn", "max_tokens", "tool_use", "stop_sequence", "pause_turn", "refusal"}),
        ignores_case=False,
        find_roles=_roles,
        find_stops=_stops,
    ),
    envelope=Envelope(
        members={"/type": (str,), "/error/message": (str,), "/error/type": (str,)},
        wrapper=("error",),
        may_be_in_list=False,
        lookalikes={},
    ),
    schemas=Schemas(
        file="anthropic",
        files_by_header={"anthropic-beta": "anthropic-beta"},
        reads_protobuf=False,
        refuses_unknown=api_rules.API.foreign,
        is_needed=lambda _path: True,
        read_by_sdks=_READ_BY_SDKS,
    ),
    undeclared_fields=frozenset(),
    mistaken_for=(CHAT, GEMINI, RESPONSES),
)
