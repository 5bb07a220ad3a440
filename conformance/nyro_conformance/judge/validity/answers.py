"""The members of a plain successful answer."""

from collections.abc import Iterator
from typing import Any

from nyro_conformance.judge.grammar import shapes
from nyro_conformance.judge.grammar.members import MemberRule, Members, Part, entries, optional
from nyro_conformance.judge.grammar.words import check_words
from nyro_conformance.pointers import dig, string
from nyro_conformance.rules import Feature, Harm, RuleSet, Side, Violation
from nyro_ir.protocol import ANTHROPIC, CHAT, GEMINI, RESPONSES, Protocol

_COMPLETION: Members = {"choices": list, "id": str, "object": str, "model": str, "created": optional(float)}
_CHOICE: Members = {
    "message": dict,
    "message.role": str,
    "message.content": optional(str),
    "message.tool_calls": optional(list),
    "finish_reason": str,
    "index": optional(int),
}
_CALLS: dict[str, Members] = {
    "function": {"id": str, "function.name": str, "function.arguments": str},
    "custom": {"id": str, "custom.name": str, "custom.input": str},
}
_RESPONSE: Members = {
    "output": list,
    "id": str,
    "object": str,
    "model": str,
    "status": optional(str),
    "created_at": optional(float),
}
_MESSAGE: Members = {
    **{"content": list, "role": str, "id": str, "type": str, "model": str, "stop_reason": str},
    **shapes.ANTHROPIC_COUNTS,
    **{"usage.input_tokens": int, "usage.output_tokens": int},
}


RULES = RuleSet(Side.RESPONSE, Feature.SHAPE, Harm.BREAKAGE)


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
    yield from shapes.gemini_answer(body, in_pieces=False)
    # A blocked prompt has no candidates, and nor has an answer whose tokens all went on thought.
    if type(body) is dict and not (
        dig(body, "promptFeedback") or dig(body, "usageMetadata") or string(body, "responseId")
    ):
        yield Part("the response", body, {"candidates": list})


_ANSWERS = {
    CHAT: (MemberRule(RULES, "api.chat.answer", "ChatCompletion in openai"), _chat),
    RESPONSES: (MemberRule(RULES, "api.responses.answer", "Response in openai"), _responses),
    ANTHROPIC: (MemberRule(RULES, "api.anthropic.answer", "Message in anthropic"), _anthropic),
    GEMINI: (MemberRule(RULES, "api.gemini.answer", "GenerateContentResponse in google-genai"), _gemini),
}


def check_answer(protocol: Protocol, body: Any) -> Iterator[Violation]:
    rules, parts = _ANSWERS[protocol]
    yield from rules.check("the answer", parts(body))
    yield from check_words(protocol, "the answer", body)
