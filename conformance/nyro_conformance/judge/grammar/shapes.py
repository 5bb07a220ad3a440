"""The objects that plain answers and stream events have in common."""

from collections.abc import Iterator
from typing import Any

from nyro_conformance.judge.grammar.members import Members, Part, entries, optional
from nyro_conformance.pointers import dig, string

_TYPED: Members = {"type": str}

_BLOCKS: dict[str, Members] = {
    "text": {"text": str, "citations": optional(list)},
    "thinking": {"thinking": str, "signature": optional(str)},
    "redacted_thinking": {"data": str},
    "tool_use": {"id": str, "name": str, "input": dict},
    "server_tool_use": {"id": str, "name": str},
}
# A stream fills the input in later.
_OPENING_BLOCKS: dict[str, Members] = {**_BLOCKS, "tool_use": {"id": str, "name": str, "input": optional(dict)}}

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
_RESPONSES_USAGE: Members = {
    "input_tokens": int,
    "output_tokens": int,
    "total_tokens": optional(int),
    "input_tokens_details.cached_tokens": optional(int),
    "output_tokens_details.reasoning_tokens": optional(int),
}
_CHAT_USAGE: Members = dict.fromkeys(
    (
        *("prompt_tokens", "completion_tokens", "total_tokens"),
        *("prompt_tokens_details.cached_tokens", "completion_tokens_details.reasoning_tokens"),
    ),
    optional(int),
)
ANTHROPIC_COUNTS: Members = dict.fromkeys(
    ("usage.input_tokens", "usage.cache_read_input_tokens", "usage.cache_creation_input_tokens"), optional(int)
)

# Gemini leaves out whatever is empty, but google-genai validates the type of all that is there.
_GEMINI_ANSWER: Members = {
    "candidates": optional(list),
    "promptFeedback": optional(dict),
    "modelVersion": optional(str),
    "responseId": optional(str),
    "usageMetadata": optional(dict),
    **{
        f"usageMetadata.{count}TokenCount": optional(int)
        for count in ("prompt", "candidates", "thoughts", "cachedContent", "total")
    },
}
_CANDIDATE: Members = {
    "content": optional(dict),
    "content.role": optional(str),
    "content.parts": optional(list),
    "finishReason": optional(str),
    "index": optional(int),
}
_GEMINI_PART: Members = {
    "text": optional(str),
    "thought": optional(bool),
    "thoughtSignature": optional(str),
    "functionCall": optional(dict),
    "functionCall.id": optional(str),
    "functionCall.name": optional(str),
    "functionCall.args": optional(dict),
}


def typed(noun: str, value: Any, shapes: dict[str, Members]) -> Part:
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


def gemini_answer(answer: Any, *, in_pieces: bool) -> Iterator[Part]:
    yield Part("the answer", answer, _GEMINI_ANSWER)
    for candidate in entries(answer, "candidates"):
        yield Part("a candidate", candidate, _CANDIDATE)
        for part in entries(candidate, "content", "parts"):
            yield Part("a part", part, _GEMINI_PART)
            # Vertex AI can send a call in pieces, of which only the first is named and the last may be empty.
            if type(call := dig(part, "functionCall")) is dict and (not in_pieces or "args" in call):
                yield Part("a function call", call, {"name": str})
