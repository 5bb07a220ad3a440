"""What Bedrock Converse refuses, and what its SDKs need in a response."""

from collections.abc import Iterator
from typing import Any

from nyro_conformance.pointers import dig
from nyro_conformance.protocols.bedrock import api_rules, grammar, needed_members, rules
from nyro_conformance.protocols.facts.validity import Envelope, Schemas, Validity, Words
from nyro_ir.protocol import ANTHROPIC, CHAT, GEMINI, RESPONSES

_READ_BY_SDKS = {
    "ConverseResponse": "output stopReason usage",
    "Message": "content role",
    "ToolUseBlock": "toolUseId name input",
    "ToolUseBlockStart": "toolUseId name",
    "ToolUseBlockDelta": "input",
    "ContentBlockStartEvent": "start contentBlockIndex",
    "ContentBlockDeltaEvent": "delta contentBlockIndex",
    "ContentBlockStopEvent": "contentBlockIndex",
    "MessageStopEvent": "stopReason",
}


def _roles(payload: Any) -> Iterator[tuple[str, Any]]:
    yield "/output/message/role", dig(payload, "output", "message", "role")
    yield "/messageStart/role", dig(payload, "messageStart", "role")


def _stops(payload: Any) -> Iterator[tuple[str, Any]]:
    yield "/stopReason", dig(payload, "stopReason")
    yield "/messageStop/stopReason", dig(payload, "messageStop", "stopReason")


VALIDITY = Validity(
    rules=(rules.RULES, grammar.RULES, needed_members.RULES),
    malformed_request=rules.API.member,
    check_request=api_rules.check_request,
    check_headers=lambda body, headers: (),
    check_response=needed_members.check_response,
    grammar=grammar.GRAMMAR,
    words=Words(
        role="assistant",
        stops=frozenset(
            {"end_turn", "tool_use", "max_tokens", "stop_sequence", "guardrail_intervened", "content_filtered"}
        ),
        ignores_case=False,
        find_roles=_roles,
        find_stops=_stops,
    ),
    # AWS's front end, which refuses bad credentials, writes the key with a capital.
    envelope=Envelope(members={"/message|Message": (str,)}, wrapper=(), may_be_in_list=False, lookalikes={}),
    schemas=Schemas(
        file="bedrock",
        files_by_header={},
        reads_protobuf=False,
        refuses_unknown=None,
        is_needed=lambda path: True,
        read_by_sdks=_READ_BY_SDKS,
    ),
    undeclared_fields=frozenset(),
    mistaken_for=(CHAT, RESPONSES, ANTHROPIC, GEMINI),
)
