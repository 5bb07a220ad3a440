"""The members that a client needs in a response. botocore raises at a union with any other number of keys than one."""

from collections.abc import Iterator
from typing import Any

from nyro_conformance.pointers import dig
from nyro_conformance.protocols.bedrock.unions import keys_set, kind_of
from nyro_conformance.protocols.shared.api_rules import is_base64
from nyro_conformance.protocols.shared.members import MemberRule, Members, Part, located, optional
from nyro_conformance.rules import MUST, Change, Feature, Harm, RuleSet, Side, Violation

RULES = RuleSet(Side.RESPONSE, Feature.SHAPE, Harm.BREAKAGE)
MEMBERS = MemberRule(RULES, "api.bedrock.answer", "ConverseResponse in botocore's service model")
UNION = RULES.add(
    "api.bedrock.answer.union",
    MUST,
    Change.INVALID,
    "A block, a start or a delta has exactly one member, or the SDK raises.",
    "_has_unknown_tagged_union_member in botocore",
    title="A block of a Bedrock response has several members, or none",
)
BYTES = RULES.add(
    "api.bedrock.answer.bytes",
    MUST,
    Change.INVALID,
    "Redacted reasoning is base64, which the SDK decodes and encodes again.",
    "_handle_blob in botocore",
    title="Redacted reasoning in a Bedrock response is not base64",
)

USAGE: Members = {
    "usage.inputTokens": int,
    "usage.outputTokens": int,
    "usage.totalTokens": int,
    "usage.cacheReadInputTokens": optional(int),
    "usage.cacheWriteInputTokens": optional(int),
}
CALL: Members = {"toolUse.toolUseId": str, "toolUse.name": str}
_RESPONSE: Members = {"output.message.content": list, "output.message.role": str, "stopReason": str, **USAGE}
_BLOCKS: dict[str, Members] = {
    "text": {"text": str},
    "toolUse": {**CALL, "toolUse.input": dict},
    "reasoningContent": {
        "reasoningContent": dict,
        "reasoningContent.reasoningText": optional(dict),
        "reasoningContent.reasoningText.text": optional(str),
        "reasoningContent.reasoningText.signature": optional(str),
        "reasoningContent.redactedContent": optional(str),
    },
}


def check_response(body: Any) -> Iterator[Violation]:
    yield from MEMBERS.check("the answer", [Part("the body", "", body, _RESPONSE)])
    for pointer, block in located(body, "output/message/content"):
        kind = kind_of(block)
        yield from check_union(pointer, block)
        yield from MEMBERS.check("the answer", [Part(f"the {kind} block", pointer, block, _BLOCKS.get(kind, {}))])


def check_union(pointer: str, union: Any) -> Iterator[Violation]:
    """Of a block or a delta, and of the reasoning within it."""
    # AWS's own services may name the type of an object beside its members.
    if (count := len(set(keys_set(union)) - {"__type"})) != 1:
        yield UNION(f"The value at {pointer} has {count} members, not one.", received=union, received_at=pointer)
    elif type(reasoning := dig(union, "reasoningContent")) is dict:
        yield from check_union(f"{pointer}/reasoningContent", reasoning)
    elif type(data := dig(union, "redactedContent")) is str and not is_padded_base64(data):
        place = f"{pointer}/redactedContent"
        yield BYTES(f"The value at {place} is not base64.", received=data, received_at=place)


def is_padded_base64(text: str) -> bool:
    """In the standard alphabet."""
    return is_base64(text) and len("".join(text.split())) % 4 == 0 and "-" not in text and "_" not in text
