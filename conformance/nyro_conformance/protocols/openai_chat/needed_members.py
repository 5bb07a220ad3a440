"""The members that the SDKs need in a chat completion, whole or streamed."""

from collections.abc import Iterator
from typing import Any

from nyro_conformance.pointers import dig
from nyro_conformance.protocols.shared.members import MemberRule, Members, Part, located, optional, typed
from nyro_conformance.rules import Feature, Harm, RuleSet, Side, Violation

RULES = RuleSet(Side.RESPONSE, Feature.SHAPE, Harm.BREAKAGE)
MEMBERS = MemberRule(RULES, "api.chat.answer", "ChatCompletion in openai")

_COMPLETION: Members = {"choices": list, "id": str, "object": str, "model": str, "created": optional(float)}
_CHOICE: Members = {
    "message": dict,
    "message.role": str,
    "message.content": optional(str),
    "message.tool_calls": optional(list),
    "finish_reason": str,
    "index": optional(int),
}
CALLS: dict[str, Members] = {
    "function": {"id": str, "function.name": str, "function.arguments": str},
    "custom": {"id": str, "custom.name": str, "custom.input": str},
}
_USAGE: Members = dict.fromkeys(
    (
        *("prompt_tokens", "completion_tokens", "total_tokens"),
        *("prompt_tokens_details.cached_tokens", "completion_tokens_details.reasoning_tokens"),
    ),
    optional(int),
)


def check_response(body: Any) -> Iterator[Violation]:
    return MEMBERS.check("the answer", _response_parts(body))


def _response_parts(body: Any) -> Iterator[Part]:
    yield Part("the completion", "", body, _COMPLETION)
    yield from usage_parts("", body)
    for pointer, choice in located(body, "choices"):
        yield Part("a choice", pointer, choice, _CHOICE)
        for place, call in located(choice, "message/tool_calls", pointer):
            yield typed("call", place, call, CALLS)


def usage_parts(pointer: str, holder: Any) -> Iterator[Part]:
    if dig(holder, "usage"):
        yield Part("the usage", f"{pointer}/usage", holder["usage"], _USAGE)
