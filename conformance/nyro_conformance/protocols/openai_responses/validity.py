"""What the Responses API refuses, and what its SDKs need in a response."""

from collections.abc import Iterator
from typing import Any

from nyro_conformance.pointers import dig, string
from nyro_conformance.protocols.facts.validity import Schemas, Validity, Words
from nyro_conformance.protocols.openai_responses import (
    api_rules,
    grammar,
    item_grammar,
    item_rules,
    item_status,
    needed_members,
)
from nyro_conformance.protocols.shared.members import located
from nyro_conformance.protocols.shared.openai_api_rules import ENVELOPE
from nyro_ir.protocol import ANTHROPIC, CHAT, GEMINI

_READ_BY_SDKS = {
    "ResponseCreatedEvent": "response",
    "ResponseCompletedEvent": "response",
    "ResponseOutputItemAddedEvent": "item",
    "ResponseOutputItemDoneEvent": "item",
    "ResponseContentPartAddedEvent": "part",
    "ResponseTextDeltaEvent": "delta output_index content_index",
    "ResponseFunctionCallArgumentsDeltaEvent": "delta output_index",
    "ResponseOutputMessage": "content",
    "ResponseOutputText": "text",
    "ResponseFunctionToolCall": "call_id name arguments",
    "ResponseReasoningItem": "summary",
    "ResponseUsage": "input_tokens output_tokens",
    "error": "error",
    "ErrorObject": "message",
}
# The SDK reuses the types of the output for the input, so only these are known to be needed there.
_NEEDED_IN_INPUT = frozenset(
    ("type", "role", "content", "text", "name", "arguments", "input", "call_id", "output", "summary", "schema")
)


def _response(payload: Any) -> tuple[str, Any]:
    return ("/response", payload["response"]) if dig(payload, "response") else ("", payload)


def _roles(payload: Any) -> Iterator[tuple[str, Any]]:
    pointer, response = _response(payload)
    for place, item in [("/item", dig(payload, "item")), *located(response, "output", pointer)]:
        if string(item, "type") == "message":
            yield f"{place}/role", item.get("role")


def _stops(payload: Any) -> Iterator[tuple[str, Any]]:
    pointer, response = _response(payload)
    yield f"{pointer}/status", dig(response, "status")


VALIDITY = Validity(
    rules=(
        api_rules.RULES,
        grammar.RULES,
        item_grammar.RULES,
        item_rules.RULES,
        item_status.RULES,
        needed_members.RULES,
    ),
    malformed_request=api_rules.API.member,
    check_request=api_rules.check_request,
    check_headers=lambda body, headers: (),
    check_response=needed_members.check_response,
    grammar=grammar.GRAMMAR,
    words=Words(
        role="assistant",
        stops=frozenset({"completed", "incomplete"}),
        ignores_case=False,
        find_roles=_roles,
        find_stops=_stops,
    ),
    envelope=ENVELOPE,
    schemas=Schemas(
        file="openai-responses",
        files_by_header={},
        reads_protobuf=False,
        refuses_unknown=None,
        is_needed=lambda path: path[-1] in _NEEDED_IN_INPUT,
        read_by_sdks=_READ_BY_SDKS,
    ),
    undeclared_fields=frozenset({"frequency_penalty", "presence_penalty"}),
    mistaken_for=(ANTHROPIC, CHAT, GEMINI),
)
