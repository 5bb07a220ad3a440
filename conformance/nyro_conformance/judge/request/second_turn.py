"""The second turn: whether the upstream gets its own answer back, whatever the client's protocol made of it."""

from collections.abc import Iterator
from itertools import accumulate

from msgspec.structs import replace

import nyro_ir as ir
from nyro_conformance.corpus.case import Case, Sequel
from nyro_conformance.exchange import Request
from nyro_conformance.judge.carry import Leg
from nyro_conformance.judge.request.conversation import ASSISTANT, flatten
from nyro_conformance.judge.request.fields import STATE_IGNORED
from nyro_conformance.judge.request.leg import judge_request
from nyro_conformance.judge.response.reading import ParsedResponse
from nyro_conformance.judge.search import SearchableText
from nyro_conformance.pointers import dig, nodes, objects, same_json, string
from nyro_conformance.routes import matches
from nyro_conformance.rules import MUST, SHOULD, Change, Feature, Harm, RuleSet, Side, Violation
from nyro_conformance.transcript import parsed
from nyro_ir.carriers import opaque_value
from nyro_ir.content import Reasoning
from nyro_ir.protocol import GEMINI, RESPONSES

_SOURCE = (
    "ThinkingBlockParam in @anthropic-ai/sdk, Part.thoughtSignature in @google/genai, ResponseReasoningItem in openai"
)
RULES = RuleSet(Side.REQUEST, Feature.SIGNATURE, Harm.MEANING)
SIGNATURE_LOST = RULES.add(
    "replay.signature.lost",
    MUST,
    Change.LOST,
    "Signed or encrypted reasoning comes back to its issuer on the next turn.",
    _SOURCE,
)
SIGNATURE_MOVED = RULES.add(
    "replay.signature.moved", MUST, Change.MOVED, "A signature comes back on what it signed, and in its place.", _SOURCE
)
OPTIONAL_LOST = RULES.add(
    "replay.signature.optional-lost",
    SHOULD,
    Change.LOST,
    "Reasoning comes back even where the API would go on without it: in a finished turn, or on Gemini's text.",
    _SOURCE,
)
_OF_REASONING = ("request.thinking.lost", "request.signature.leaked", "request.field.undocumented-lost")
"""These go by the authored IR. What the client sent here was the gateway's own wrapping."""


def judge_second_request(
    case: Case, sequel: Sequel, answer: ParsedResponse, wire: Request, leg: Leg
) -> Iterator[Violation]:
    """`answer` is what the upstream said in the first turn, and `wire` what it was asked in the second."""
    body = parsed(wire.body)
    if sequel.replay == "id":
        yield from _compare_state(case, answer, body)
        return
    expected = _history(case, sequel)
    yield from (found for found in judge_request(expected, wire, leg) if not matches(found.rule.id, _OF_REASONING))
    # A client that drops the members which carry a signature leaves the gateway only the duty to be accepted.
    if sequel.replay == "whole" and (received := _decoded(leg.target, wire)):
        last_turn = _turn(expected)
        turn = [item.block for item in flatten(received) if item.role == ASSISTANT and item.turn >= last_turn]
        stored = _stored_items(answer, body) if leg.target == RESPONSES else set()
        yield from _compare_signatures(case.answer.content, turn, leg.target, stored, is_finished=not sequel.results)


def _history(case: Case, sequel: Sequel) -> ir.AiRequest:
    calls = [block for block in case.answer.content if type(block) is ir.ToolUse]
    said: list[ir.ContentBlock] = [
        ir.ToolResult(tool_use_id=call.id, content=[ir.Text(text)])
        for call, text in zip(calls, sequel.results, strict=True)
    ]
    said += [ir.Text(sequel.text)] if sequel.text else []
    turns = [ir.Message("assistant", case.answer.content), ir.Message("user", said)]
    return replace(case.request, messages=[*case.request.messages, *turns])


def _turn(history: ir.AiRequest) -> int:
    return max((item.turn for item in flatten(history) if item.role == ASSISTANT), default=0)


def _decoded(protocol: ir.Protocol, wire: Request) -> ir.AiRequest | None:
    try:
        return ir.decode_request(protocol, wire.body, path=wire.path, headers=wire.headers)
    except ir.DecodeError:
        return None


def _compare_signatures(
    said: list[ir.ContentBlock], back: list[ir.ContentBlock], issuer: ir.Protocol, stored: set[str], is_finished: bool
) -> Iterator[Violation]:
    places: dict[str | None, int] = {}
    for place, block in enumerate(back):
        places.setdefault(opaque_value(block), place)
    our_calls, their_calls = _calls_before(said), _calls_before(back)
    for place, block in enumerate(said):
        value = opaque_value(block)
        if not value or block.issuer != issuer or value in stored:
            continue
        kind = type(block).__name__
        twin = places.get(value)
        optional = is_finished or (issuer == GEMINI and type(block) is not ir.ToolUse)
        if twin is None:
            lost = OPTIONAL_LOST if optional else SIGNATURE_LOST
            yield lost(f"The signature of block {place + 1} ({kind}) did not come back to {issuer}.", sent=value)
        elif not _signs_the_same(block, back[twin], issuer) or our_calls[place] != their_calls[twin]:
            moved = OPTIONAL_LOST if optional and issuer == GEMINI else SIGNATURE_MOVED
            yield moved(
                f"The signature of block {place + 1} ({kind}) came back on other content, or elsewhere.", sent=value
            )


def _signs_the_same(one: ir.ContentBlock, other: ir.ContentBlock, issuer: ir.Protocol) -> bool:
    if type(one) is ir.ToolUse:
        return type(other) is ir.ToolUse and same_json(one.input, other.input)
    if issuer == RESPONSES:
        # What is encrypted is the reasoning itself, and the summary beside it is only for people.
        return isinstance(other, Reasoning)
    if type(one) is ir.Thinking:
        return type(other) is ir.Thinking and one.thinking == other.thinking
    return type(one) is type(other)


def _calls_before(blocks: list[ir.ContentBlock]) -> list[int]:
    return list(accumulate((type(block) is ir.ToolUse for block in blocks), initial=0))


def _stored_items(answer: ParsedResponse, body: object) -> set[str]:
    """The encrypted contents of the items that came back by id alone, which is enough where the vendor stores them."""
    named = set() if dig(body, "store") is False else {string(item, "id") for item in objects(body, "input")}
    named.discard("")
    items = [node for _, node in nodes(answer.payloads) if dig(node, "type") == "reasoning"]
    return {string(item, "encrypted_content") for item in items if string(item, "id") in named}


def _compare_state(case: Case, answer: ParsedResponse, body: object) -> Iterator[Violation]:
    issued = {string(payload, "id") or string(payload, "response", "id") for payload in answer.payloads}
    if answer.protocol == RESPONSES and string(body, "previous_response_id") in issued - {""}:
        return
    earlier = [item.text for item in flatten(case.request) if item.turn and item.text]
    earlier += [block.text for block in case.answer.content if type(block) is ir.Text]
    arrived = SearchableText("".join(node for _, node in nodes(body) if type(node) is str))
    if missing := [text for text in earlier if text not in arrived]:
        yield STATE_IGNORED(
            "previous_response_id was accepted, but the earlier turn is not in the prompt.", sent=missing[0]
        )
