"""Why the answer ended. The word is read from the wire, since the decoders mend a wrong one."""

from collections.abc import Iterator
from typing import Any

from nyro_conformance.judge.carry import Leg
from nyro_conformance.judge.response.reading import ParsedResponse
from nyro_conformance.pointers import dig, objects, string
from nyro_conformance.rules import MUST, SHOULD, Change, Feature, Harm, RuleSet, Side, Violation
from nyro_ir import AiResponse, StopReason
from nyro_ir.content import Refusal, Text, ToolUse
from nyro_ir.protocol import ANTHROPIC, CHAT, GEMINI, OPENAI, RESPONSES, Protocol

RULES = RuleSet(Side.RESPONSE, Feature.STOP, Harm.MEANING)
CHANGED = RULES.add(
    "response.stop-reason.changed", MUST, Change.CHANGED, "Agents decide what to do next by why the answer ended."
)
LOST = RULES.add("response.stop-reason.lost", MUST, Change.LOST, "A finished answer says why it ended.")
SEQUENCE = RULES.add(
    "response.stop-sequence.lost", MUST, Change.LOST, "An Anthropic answer names the stop sequence that ended it."
)
UNMARKED = RULES.add(
    "response.refusal.unmarked",
    SHOULD,
    Change.LOST,
    "A client can tell a refusal from an answer.",
    feature=Feature.REFUSAL,
)

_GEMINI_FILTERS = ("SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "IMAGE_SAFETY", "LANGUAGE")
_Words = dict[Protocol, tuple[str, ...]]
_PLAIN: _Words = {CHAT: ("stop",), RESPONSES: ("completed",), ANTHROPIC: ("end_turn",), GEMINI: ("STOP",)}
FILTERED: _Words = {
    CHAT: ("content_filter",),
    RESPONSES: ("content_filter",),
    ANTHROPIC: ("refusal",),
    GEMINI: _GEMINI_FILTERS,
}
_WORDS: dict[StopReason, _Words] = {
    StopReason.END_TURN: _PLAIN,
    StopReason.STOP_SEQUENCE: _PLAIN | {ANTHROPIC: ("stop_sequence", "end_turn")},
    StopReason.TOOL_USE: _PLAIN | {CHAT: ("tool_calls",), ANTHROPIC: ("tool_use",)},
    StopReason.MAX_TOKENS: {
        CHAT: ("length",),
        RESPONSES: ("max_output_tokens",),
        ANTHROPIC: ("max_tokens", "model_context_window_exceeded"),
        GEMINI: ("MAX_TOKENS",),
    },
    StopReason.CONTENT_FILTER: FILTERED,
    StopReason.REFUSAL: FILTERED,
}
"""A reason with no row belongs to one protocol, and the others may use any word for it."""


def compare_stops(
    sent: AiResponse, upstream: ParsedResponse, received: AiResponse, client: ParsedResponse, leg: Leg
) -> Iterator[Violation]:
    said, heard = stop_word(upstream), stop_word(client)
    if not heard:
        if said:
            yield LOST("The answer does not say why it ended.", sent=said)
        return
    if leg.is_native and said == heard:
        if sent.stop_sequence != received.stop_sequence and leg.carry("answer.stop-sequence").owed:
            yield SEQUENCE("The stop sequence changed.", sent=sent.stop_sequence, received=received.stop_sequence)
        return
    # On its own route a word is kept, unless it is a plain stop that can be made more exact.
    if leg.is_native and said not in ("", *_PLAIN[leg.source]):
        yield CHANGED("The stop reason changed.", sent=said, received=heard)
        return
    if sent.stop_reason not in _WORDS:
        if heard in ("tool_calls", "tool_use") and not any(type(block) is ToolUse for block in received.content):
            yield CHANGED("The answer says that it ended in a call, and has none.", sent=said, received=heard)
        return
    words = _WORDS[sent.stop_reason][leg.target]
    if heard in words:
        return
    if words is FILTERED[leg.target] and heard in _PLAIN[leg.target]:
        if any(type(block) is Refusal for block in received.content):
            return
        if leg.source in OPENAI and said in _PLAIN[leg.source]:
            # A refusal whose words are gone has a finding for that.
            if any(isinstance(block, Text) and block.text for block in received.content) and not leg.is_native:
                yield UNMARKED("A refusal reached the client as an ordinary answer.", received=heard)
            return
    yield CHANGED(
        f"The answer ended by {sent.stop_reason}, which {leg.target} calls {words[0]!r}.", sent=said, received=heard
    )


def stop_word(answer: ParsedResponse) -> str:
    words = (_word(answer.protocol, payload) for payload in reversed(answer.payloads))
    return next(filter(None, words), "")


def _word(protocol: Protocol, payload: Any) -> str:
    if protocol == RESPONSES:
        response = dig(payload, "response") or payload
        status = string(response, "status")
        if status == "incomplete":
            return string(response, "incomplete_details", "reason") or status
        if not status and string(payload, "type") == "response.completed":
            return "completed"
        return "" if status in ("in_progress", "queued") else status
    if protocol == ANTHROPIC:
        return string(dig(payload, "delta") or dig(payload, "message") or payload, "stop_reason")
    choices = objects(payload, "choices" if protocol == CHAT else "candidates")
    first = next((choice for choice in choices if not choice.get("index")), None)
    return string(first, "finish_reason") or string(first, "finishReason")
