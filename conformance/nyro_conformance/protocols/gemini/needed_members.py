"""The members that the SDKs need in a response, whole or streamed."""

from collections.abc import Iterator
from typing import Any

from nyro_conformance.pointers import dig, string
from nyro_conformance.protocols.shared.members import MemberRule, Members, Part, located, optional
from nyro_conformance.rules import Feature, Harm, RuleSet, Side, Violation

RULES = RuleSet(Side.RESPONSE, Feature.SHAPE, Harm.BREAKAGE)
MEMBERS = MemberRule(RULES, "api.gemini.answer", "GenerateContentResponse in google-genai")

# Gemini leaves out whatever is empty, but google-genai validates the type of all that is there.
_RESPONSE: Members = {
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
_PART: Members = {
    "text": optional(str),
    "thought": optional(bool),
    "thoughtSignature": optional(str),
    "functionCall": optional(dict),
    "functionCall.id": optional(str),
    "functionCall.name": optional(str),
    "functionCall.args": optional(dict),
}


def check_response(body: Any) -> Iterator[Violation]:
    return MEMBERS.check("the answer", _response_parts(body))


def _response_parts(body: Any) -> Iterator[Part]:
    yield from chunk_parts("", body, in_pieces=False)
    # A blocked prompt has no candidates, and nor has a response whose tokens all went on thought.
    may_lack_candidates = dig(body, "promptFeedback") or dig(body, "usageMetadata") or string(body, "responseId")
    if type(body) is dict and not may_lack_candidates:
        yield Part("the response", "", body, {"candidates": list})


def chunk_parts(pointer: str, chunk: Any, *, in_pieces: bool) -> Iterator[Part]:
    yield Part("the answer", pointer, chunk, _RESPONSE)
    for candidate_pointer, candidate in located(chunk, "candidates", pointer):
        yield Part("a candidate", candidate_pointer, candidate, _CANDIDATE)
        for place, part in located(candidate, "content/parts", candidate_pointer):
            yield Part("a part", place, part, _PART)
            # Vertex AI can send a call in pieces, of which only the first is named and the last may be empty.
            if type(call := dig(part, "functionCall")) is dict and (not in_pieces or "args" in call):
                yield Part("a function call", f"{place}/functionCall", call, {"name": str})
