"""The members of a plain successful answer."""

from collections.abc import Iterator
from typing import Any

from nyro_conformance.judge.findings import Violation
from nyro_conformance.judge.grammar import shapes
from nyro_conformance.judge.grammar.members import MemberRules, Part, Shape, entries, optional
from nyro_conformance.pointers import dig, string
from nyro_ir.protocol import ANTHROPIC, CHAT, GEMINI, RESPONSES, Protocol

_COMPLETION = Shape({"choices": list}, {"id": str, "object": str, "created": int, "model": str})
_CHOICE = Shape(
    {"message": dict, "message.role": str, "message.content": optional(str), "message.tool_calls": optional(list)},
    {"index": int, "finish_reason": str},
)
_CALLS = {
    "function": Shape({"id": str, "function.name": str, "function.arguments": str}),
    "custom": Shape({"id": str, "custom.name": str, "custom.input": str}),
}
_RESPONSE = Shape({"output": list}, {"id": str, "object": str, "created_at": float, "model": str, "status": str})
_MESSAGE = Shape(
    {"content": list, "role": str, "usage.input_tokens": int, "usage.output_tokens": int},
    {"id": str, "type": str, "model": str, "stop_reason": str},
)
_GEMINI_CALL = Shape({"name": str})


def _chat(body: Any) -> Iterator[Part]:
    yield Part("the completion", body, _COMPLETION)
    yield from shapes.chat_usage(body)
    for choice in entries(body, "choices"):
        yield Part("a choice", choice, _CHOICE)
        yield from (shapes.typed("call", call, _CALLS) for call in entries(choice, "message", "tool_calls"))


def _responses(body: Any) -> Iterator[Part]:
    yield Part("the response", body, _RESPONSE)
    yield from shapes.responses_contents(body)


def _anthropic(body: Any) -> Iterator[Part]:
    yield Part("the message", body, _MESSAGE)
    yield from map(shapes.anthropic_block, entries(body, "content"))


def _gemini(body: Any) -> Iterator[Part]:
    yield from shapes.gemini_answer(body)
    # A blocked prompt has no candidates, and nor has an answer whose tokens all went on thought.
    if type(body) is dict and not (
        dig(body, "promptFeedback") or dig(body, "usageMetadata") or string(body, "responseId")
    ):
        yield Part("the response", body, Shape({"candidates": list}))
    for candidate in entries(body, "candidates"):
        for part in entries(candidate, "content", "parts"):
            if type(call := dig(part, "functionCall")) is dict:
                yield Part("a function call", call, _GEMINI_CALL)


_ANSWERS = {
    CHAT: (MemberRules("api.chat.answer", "ChatCompletion in openai"), _chat),
    RESPONSES: (MemberRules("api.responses.answer", "Response in openai"), _responses),
    ANTHROPIC: (MemberRules("api.anthropic.answer", "Message in anthropic"), _anthropic),
    GEMINI: (MemberRules("api.gemini.answer", "GenerateContentResponse in google-genai"), _gemini),
}


def check_answer(protocol: Protocol, body: Any) -> Iterator[Violation]:
    rules, parts = _ANSWERS[protocol]
    return rules.check("the answer", parts(body))
