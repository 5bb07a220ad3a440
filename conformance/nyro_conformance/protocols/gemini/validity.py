"""What Gemini's generateContent refuses, and what its SDKs need in a response."""

from collections.abc import Iterator
from typing import Any

from nyro_conformance.pointers import dig
from nyro_conformance.protocols.facts.validity import Envelope, Schemas, Validity, Words
from nyro_conformance.protocols.gemini import (
    api_rules,
    built_in_rules,
    grammar,
    needed_members,
    result_rules,
    schema_rules,
)
from nyro_conformance.protocols.shared.members import located
from nyro_ir.protocol import ANTHROPIC, CHAT, RESPONSES

_READ_BY_SDKS = {
    "GenerateContentResponse": "candidates usageMetadata promptFeedback",
    "Candidate": "content finishReason",
    "Content": "parts",
    "Part": "text thoughtSignature functionCall inlineData",
    "FunctionCall": "id name args",
    "error": "error",
    "Status": "message",
}


def _roles(payload: Any) -> Iterator[tuple[str, Any]]:
    for pointer, candidate in located(payload, "candidates"):
        yield f"{pointer}/content/role", dig(candidate, "content", "role")


def _stops(payload: Any) -> Iterator[tuple[str, Any]]:
    for pointer, candidate in located(payload, "candidates"):
        yield f"{pointer}/finishReason", dig(candidate, "finishReason")


VALIDITY = Validity(
    rules=(
        api_rules.RULES,
        built_in_rules.RULES,
        grammar.RULES,
        needed_members.RULES,
        result_rules.RULES,
        schema_rules.RULES,
    ),
    malformed_request=api_rules.API.member,
    check_request=api_rules.check_request,
    check_headers=lambda body, headers: (),
    check_response=needed_members.check_response,
    grammar=grammar.GRAMMAR,
    words=Words(
        role="model",
        stops=frozenset({"STOP", "MAX_TOKENS", "SAFETY", "RECITATION"}),
        ignores_case=True,
        find_roles=_roles,
        find_stops=_stops,
    ),
    envelope=Envelope(
        members={"/error/message": (str,), "/error/code": (int,), "/error/status": (str,)},
        wrapper=("error",),
        # So Google answers a request for a stream that is a JSON array.
        may_be_in_list=True,
        lookalikes={"Anthropic": {"type": "error"}},
    ),
    schemas=Schemas(
        file="gemini",
        files_by_header={},
        reads_protobuf=True,
        refuses_unknown=api_rules.API.foreign,
        # The model is named in the path.
        is_needed=lambda path: path != ("model",),
        read_by_sdks=_READ_BY_SDKS,
    ),
    undeclared_fields=frozenset({"model"}),
    mistaken_for=(ANTHROPIC, CHAT, RESPONSES),
)
