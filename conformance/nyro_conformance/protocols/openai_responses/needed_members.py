"""The members that the SDKs need in a response, whole or streamed."""

from collections.abc import Iterator
from typing import Any

from nyro_conformance.pointers import dig, string
from nyro_conformance.protocols.openai_responses import strict_members
from nyro_conformance.protocols.openai_responses.item_status import check_items
from nyro_conformance.protocols.shared.members import MemberRule, Members, Part, located, optional, typed
from nyro_conformance.rules import Feature, Harm, RuleSet, Side, Violation

RULES = RuleSet(Side.RESPONSE, Feature.SHAPE, Harm.BREAKAGE)
MEMBERS = MemberRule(RULES, "api.responses.answer", "Response in openai")

_RESPONSE: Members = {
    "output": list,
    "id": str,
    "object": str,
    "model": str,
    "status": optional(str),
    "created_at": optional(float),
}
_ITEMS: dict[str, Members] = {
    "message": {"id": str, "role": str, "content": list, "status": optional(str)},
    "function_call": {"call_id": str, "name": str, "arguments": str, "id": optional(str)},
    "custom_tool_call": {"call_id": str, "name": str, "input": str, "id": optional(str)},
    "reasoning": {"id": str, "summary": list, "content": optional(list), "encrypted_content": optional(str)},
}
_ITEM_PARTS: dict[str, Members] = {
    "output_text": {"text": str, "annotations": optional(list)},
    "refusal": {"refusal": str},
    "summary_text": {"text": str},
    "reasoning_text": {"text": str},
}
_USAGE: Members = {
    "input_tokens": int,
    "output_tokens": int,
    "total_tokens": optional(int),
    "input_tokens_details.cached_tokens": optional(int),
    "output_tokens_details.reasoning_tokens": optional(int),
}


def check_response(body: Any) -> Iterator[Violation]:
    yield from MEMBERS.check("the answer", _response_parts(body))
    yield from strict_members.check_body(body)
    yield from check_items("", body)


def _response_parts(body: Any) -> Iterator[Part]:
    yield Part("the response", "", body, _RESPONSE)
    yield from output_parts("", body)


def output_parts(pointer: str, response: Any) -> Iterator[Part]:
    for place, item in located(response, "output", pointer):
        yield from item_parts(place, item)
    if dig(response, "usage"):
        yield Part("the usage", f"{pointer}/usage", response["usage"], _USAGE)


def item_parts(pointer: str, item: Any) -> Iterator[Part]:
    yield typed("item", pointer, item, _ITEMS)
    if string(item, "type") in ("message", "reasoning"):
        for holder in ("content", "summary"):
            for place, part in located(item, holder, pointer):
                yield content_part(place, part)


def content_part(pointer: str, part: Any) -> Part:
    return typed("part", pointer, part, _ITEM_PARTS)
