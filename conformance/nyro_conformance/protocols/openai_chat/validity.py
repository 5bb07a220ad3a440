"""What Chat Completions refuses, and what its SDKs need in a response."""

from collections.abc import Iterator
from typing import Any

from nyro_conformance.pointers import dig, string
from nyro_conformance.protocols.facts.validity import Schemas, Validity, Words
from nyro_conformance.protocols.openai_chat import api_rules, grammar, needed_members
from nyro_conformance.protocols.shared.members import located
from nyro_conformance.protocols.shared.openai_api_rules import ENVELOPE
from nyro_ir.protocol import ANTHROPIC, GEMINI, RESPONSES

_READ_BY_SDKS = {
    "ChatCompletion": "choices",
    "ChatCompletion.Choice": "message",
    "ChatCompletionMessage": "role content tool_calls",
    "ChatCompletionMessageFunctionToolCall": "id function",
    "ChatCompletionMessageFunctionToolCall.Function": "name arguments",
    "ChatCompletionChunk": "choices",
    "ChatCompletionChunk.Choice.Delta": "content refusal tool_calls",
    "ChatCompletionChunk.Choice.Delta.ToolCall": "index id function",
    "ChatCompletionChunk.Choice.Delta.ToolCall.Function": "name arguments",
    "error": "error",
    "ErrorObject": "message",
}


def _roles(payload: Any) -> Iterator[tuple[str, Any]]:
    for pointer, choice in located(payload, "choices"):
        holder = "message" if string(choice, "message", "role") else "delta"
        yield f"{pointer}/{holder}/role", dig(choice, holder, "role")


def _stops(payload: Any) -> Iterator[tuple[str, Any]]:
    for pointer, choice in located(payload, "choices"):
        yield f"{pointer}/finish_reason", dig(choice, "finish_reason")


VALIDITY = Validity(
    rules=(api_rules.RULES, grammar.RULES, needed_members.RULES),
    malformed_request=api_rules.API.member,
    check_request=api_rules.check_request,
    check_headers=lambda body, headers: (),
    check_response=needed_members.check_response,
    grammar=grammar.GRAMMAR,
    words=Words(
        role="assistant",
        stops=frozenset({"stop", "length", "tool_calls", "function_call", "content_filter"}),
        ignores_case=False,
        find_roles=_roles,
        find_stops=_stops,
    ),
    envelope=ENVELOPE,
    schemas=Schemas(
        file="openai-chat",
        files_by_header={},
        reads_protobuf=False,
        refuses_unknown=None,
        is_needed=lambda _path: True,
        read_by_sdks=_READ_BY_SDKS,
    ),
    undeclared_fields=frozenset(),
    mistaken_for=(ANTHROPIC, GEMINI, RESPONSES),
)
