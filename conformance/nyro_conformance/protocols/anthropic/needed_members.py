"""The members that the SDKs need in a message, whole or streamed."""

from collections.abc import Iterator
from typing import Any

from nyro_conformance.protocols.anthropic import strict_members
from nyro_conformance.protocols.shared.members import MemberRule, Members, Part, located, optional, typed
from nyro_conformance.rules import Feature, Harm, RuleSet, Side, Violation

RULES = RuleSet(Side.RESPONSE, Feature.SHAPE, Harm.BREAKAGE)
MEMBERS = MemberRule(RULES, "api.anthropic.answer", "Message in anthropic")

BLOCKS: dict[str, Members] = {
    "text": {"text": str, "citations": optional(list)},
    "thinking": {"thinking": str, "signature": optional(str)},
    "redacted_thinking": {"data": str},
    "tool_use": {"id": str, "name": str, "input": dict},
    "server_tool_use": {"id": str, "name": str},
}
# A stream fills the input in later.
OPENING_BLOCKS: dict[str, Members] = {**BLOCKS, "tool_use": {"id": str, "name": str, "input": optional(dict)}}
INPUT_COUNTS: Members = dict.fromkeys(
    ("usage.input_tokens", "usage.cache_read_input_tokens", "usage.cache_creation_input_tokens"), optional(int)
)
_MESSAGE: Members = {
    "content": list,
    "role": str,
    "id": str,
    "type": str,
    "model": str,
    "stop_reason": str,
    **INPUT_COUNTS,
    "usage.input_tokens": int,
    "usage.output_tokens": int,
}


def check_response(body: Any) -> Iterator[Violation]:
    yield from MEMBERS.check("the answer", _response_parts(body))
    yield from strict_members.check_body(body)


def _response_parts(body: Any) -> Iterator[Part]:
    yield Part("the message", "", body, _MESSAGE)
    yield from block_parts("", body)


def block_parts(pointer: str, message: Any) -> Iterator[Part]:
    for place, block in located(message, "content", pointer):
        yield typed("block", place, block, BLOCKS)
