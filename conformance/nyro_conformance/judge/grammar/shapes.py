"""The objects that plain answers and stream events have in common."""

from collections.abc import Iterator
from typing import Any

from nyro_conformance.judge.grammar.members import Part, Shape, entries, optional
from nyro_conformance.pointers import dig, string

_TYPED = Shape({"type": str})

_BLOCKS = {
    "text": Shape({"text": str, "citations": optional(list)}),
    "thinking": Shape({"thinking": str}, {"signature": str}),
    "redacted_thinking": Shape({"data": str}),
    "tool_use": Shape({"id": str, "name": str, "input": dict}),
    "server_tool_use": Shape({"id": str, "name": str}),
}
# A stream fills the input in later.
_OPENING_BLOCKS = _BLOCKS | {"tool_use": Shape({"id": str, "name": str}, {"input": dict})}

_ITEMS = {
    "message": Shape({"role": str, "content": list}, {"id": str, "status": str}),
    "function_call": Shape({"call_id": str, "name": str, "arguments": str}),
    "custom_tool_call": Shape({"call_id": str, "name": str, "input": str}),
    "reasoning": Shape({"summary": list, "content": optional(list), "encrypted_content": optional(str)}, {"id": str}),
}
_ITEM_PARTS = {
    "output_text": Shape({"text": str}, {"annotations": list}),
    "refusal": Shape({"refusal": str}),
    "summary_text": Shape({"text": str}),
    "reasoning_text": Shape({"text": str}),
}
_RESPONSES_USAGE = Shape(
    {"input_tokens": int, "output_tokens": int},
    {"total_tokens": int, "input_tokens_details.cached_tokens": int, "output_tokens_details.reasoning_tokens": int},
)
_CHAT_USAGE = Shape(
    {"prompt_tokens": optional(int), "completion_tokens": optional(int), "total_tokens": optional(int)},
    {"prompt_tokens": int, "completion_tokens": int, "total_tokens": int},
)

# Gemini leaves out whatever is empty, but google-genai validates the type of all that is there.
_GEMINI_ANSWER = Shape(
    {
        "candidates": optional(list),
        "promptFeedback": optional(dict),
        "modelVersion": optional(str),
        "responseId": optional(str),
        "usageMetadata": optional(dict),
        "usageMetadata.promptTokenCount": optional(int),
        "usageMetadata.candidatesTokenCount": optional(int),
        "usageMetadata.totalTokenCount": optional(int),
    }
)
_CANDIDATE = Shape(
    {"content": optional(dict), "content.parts": optional(list), "finishReason": optional(str), "index": optional(int)}
)
_GEMINI_CONTENT = Shape(declared={"role": str})
_GEMINI_PART = Shape(
    {
        "text": optional(str),
        "thought": optional(bool),
        "thoughtSignature": optional(str),
        "inlineData": optional(dict),
        "functionCall": optional(dict),
        "functionCall.id": optional(str),
        "functionCall.name": optional(str),
        "functionCall.args": optional(dict),
    }
)


def typed(noun: str, value: Any, shapes: dict[str, Shape]) -> Part:
    """A member of a union that is told apart by `type`. One of an unknown type needs nothing more."""
    kind = string(value, "type")
    return Part(f"the {kind} {noun}", value, shapes[kind]) if kind in shapes else Part(f"the {noun}", value, _TYPED)


def anthropic_block(block: Any, *, opening: bool = False) -> Part:
    return typed("block", block, _OPENING_BLOCKS if opening else _BLOCKS)


def chat_usage(answer: Any) -> Iterator[Part]:
    if dig(answer, "usage"):
        yield Part("the usage", answer["usage"], _CHAT_USAGE)


def responses_part(part: Any) -> Part:
    return typed("part", part, _ITEM_PARTS)


def responses_item(item: Any) -> Iterator[Part]:
    yield typed("item", item, _ITEMS)
    if string(item, "type") in ("message", "reasoning"):
        yield from map(responses_part, entries(item, "content") + entries(item, "summary"))


def responses_contents(response: Any) -> Iterator[Part]:
    for item in entries(response, "output"):
        yield from responses_item(item)
    if dig(response, "usage"):
        yield Part("the usage", response["usage"], _RESPONSES_USAGE)


def gemini_answer(answer: Any) -> Iterator[Part]:
    yield Part("the answer", answer, _GEMINI_ANSWER)
    for candidate in entries(answer, "candidates"):
        yield Part("a candidate", candidate, _CANDIDATE)
        if parts := entries(candidate, "content", "parts"):
            yield Part("a candidate's content", candidate["content"], _GEMINI_CONTENT)
            yield from (Part("a part", part, _GEMINI_PART) for part in parts)
