"""Words of one protocol in another's answer. One that no protocol has may be new, and is left to the schemas."""

from collections.abc import Iterator
from typing import Any

from nyro_conformance.pointers import dig, objects, string
from nyro_conformance.rules import MUST, Change, Feature, Harm, RuleSet, Side, Violation
from nyro_ir.protocol import ANTHROPIC, CHAT, GEMINI, RESPONSES, Protocol

_SOURCE = "the answer types of the three vendors' SDKs"
RULES = RuleSet(Side.RESPONSE, Feature.ROLE, Harm.BREAKAGE)
ROLE = RULES.add(
    "api.answer.role",
    MUST,
    Change.INVALID,
    "An answer has the model's role, under which the client sends it back.",
    _SOURCE,
)
STOP = RULES.add(
    "api.answer.foreign-stop",
    MUST,
    Change.INVALID,
    "A stop reason is not another protocol's, which no client knows.",
    _SOURCE,
    feature=Feature.STOP,
)

_STOPS = {
    CHAT: {"stop", "length", "tool_calls", "function_call", "content_filter"},
    RESPONSES: {"completed", "incomplete"},
    ANTHROPIC: {"end_turn", "max_tokens", "tool_use", "stop_sequence", "pause_turn", "refusal"},
    GEMINI: {"STOP", "MAX_TOKENS", "SAFETY", "RECITATION"},
}
_FOREIGN_STOPS = {protocol: set[str]().union(*_STOPS.values()) - own for protocol, own in _STOPS.items()}
# google-genai reads an enum in either case.
_FOREIGN_STOPS[GEMINI] -= {"stop", "max_tokens"}


def check_words(protocol: Protocol, place: str, payload: Any) -> Iterator[Violation]:
    """`payload` is a plain answer or one event."""
    own_role = "model" if protocol == GEMINI else "assistant"
    for role, stop in _turns(protocol, payload):
        if role and role != own_role:
            yield ROLE(f"In {place}, the role is not {own_role}.", received=role)
        if stop in _FOREIGN_STOPS[protocol]:
            yield STOP(f"In {place}, the stop reason is not a word of {protocol}.", received=stop)


def _turns(protocol: Protocol, payload: Any) -> Iterator[tuple[str, str]]:
    if protocol == CHAT:
        for choice in objects(payload, "choices"):
            yield string(choice, "message", "role") or string(choice, "delta", "role"), string(choice, "finish_reason")
    elif protocol == GEMINI:
        for candidate in objects(payload, "candidates"):
            yield string(candidate, "content", "role"), string(candidate, "finishReason")
    elif protocol == ANTHROPIC:
        message = dig(payload, "message") or dig(payload, "delta") or payload
        yield string(message, "role"), string(message, "stop_reason")
    else:
        response = dig(payload, "response") or payload
        yield "", string(response, "status")
        items = [dig(payload, "item"), *objects(response, "output")]
        yield from ((string(item, "role"), "") for item in items if string(item, "type") == "message")
