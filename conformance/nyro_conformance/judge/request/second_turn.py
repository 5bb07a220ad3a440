"""The second turn: whether the upstream gets its response back, whatever the client's protocol made of it."""

from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import Any, NamedTuple

from msgspec.structs import replace

from nyro_conformance.corpus.case import Case, Sequel
from nyro_conformance.exchange import Request
from nyro_conformance.framing import parsed
from nyro_conformance.judge.calls import same_input
from nyro_conformance.judge.carry import Leg
from nyro_conformance.judge.compaction import compare_summary
from nyro_conformance.judge.request.conversation import ASSISTANT, Item, flatten
from nyro_conformance.judge.request.fields import STATE_IGNORED, UNDOCUMENTED_LOST
from nyro_conformance.judge.request.leg import compare_requests, read_sent, unreadable
from nyro_conformance.judge.request.quotes import quoting_the_wire
from nyro_conformance.judge.request.raw_reasoning import compare_raw_reasoning
from nyro_conformance.judge.request.signatures import note_respelt_signatures, reasoning_id, signature_key, signature_of
from nyro_conformance.judge.request.thinking import SIGNATURE_INVENTED, SIGNATURE_LEAKED, THINKING_LOST
from nyro_conformance.judge.request.views import RequestView, read_request, settings_of
from nyro_conformance.judge.search import SearchableText
from nyro_conformance.pointers import dig, nodes
from nyro_conformance.protocols.facts.requests import RequestFacts
from nyro_conformance.rules import MUST, SHOULD, Change, Feature, Harm, RuleSet, Side, Violation
from nyro_ir.carriers import opaque_value
from nyro_ir.content import ContentBlock, Reasoning, RedactedThinking, Text, Thinking, ToolResult, ToolUse, block_type
from nyro_ir.exceptions import DecodeError
from nyro_ir.request import AiRequest, Message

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
    title="Signed reasoning does not come back on the next turn",
)
SIGNATURE_MOVED = RULES.add(
    "replay.signature.moved",
    MUST,
    Change.MOVED,
    "A signature comes back on what it signed, and in its place.",
    _SOURCE,
    title="A signature comes back on something that it did not sign",
)
ID_CHANGED = RULES.add(
    "replay.signature.id-changed",
    MUST,
    Change.CHANGED,
    "Encrypted reasoning is bound to the id of its item. It comes back under that id, or under none.",
    'the refusal "Encrypted content item_id did not match the target item id" in maximhq/bifrost#5186',
    title="Encrypted reasoning comes back under another id",
)
OPTIONAL_LOST = RULES.add(
    "replay.signature.optional-lost",
    SHOULD,
    Change.LOST,
    "Reasoning comes back even where the API would go on without it: in a finished turn, or on Gemini's text.",
    _SOURCE,
    title="Reasoning that the API could do without does not come back on the next turn",
)
NAMED_ITEM = RULES.tolerance("named-item", "Reasoning that the vendor has stored may go back as its id alone.")

_OF_REASONING = (THINKING_LOST, SIGNATURE_LEAKED, UNDOCUMENTED_LOST)
"""These go by the authored IR. What the client sent here was the gateway's own wrapping."""


class SecondTurn(NamedTuple):
    first_request: Request
    """As the client sent it."""
    first_response: list[Any]
    """The payloads that the upstream sent."""
    sent: Request
    received: Request


def judge_second_request(case: Case, sequel: Sequel, turn: SecondTurn, leg: Leg) -> Iterator[Violation]:
    if sequel.replay == "id":
        yield from _compare_state(case, turn, leg)
        return
    try:
        received = read_request(leg.target, turn.received)
    except DecodeError as error:
        yield unreadable(error, leg)
        return
    if settings_of(case.request, leg.source).is_compaction:
        yield from compare_summary(case.answer, received.places.document)
        return
    added = _added_messages(case, sequel)
    sent, _ = read_sent(_extended(case.request, added), turn.sent, leg)
    # The client's own copy of the response is as the gateway wrapped it, and the upstream is owed the original.
    _, first = read_sent(case.request, turn.first_request, leg)
    written = RequestView(_extended(first.request, added), sent.places)
    found = [one for one in compare_requests(sent, written, received, leg) if one.rule not in _OF_REASONING]
    replay = list(compare_raw_reasoning(case.answer.content, sent, received, leg))
    # A client that drops the members which carry a signature leaves the gateway only the duty to be accepted.
    if _keeps_signatures(sequel, leg):
        replay += compare_replay(case.answer.content, turn, sent, received, leg, is_finished=not sequel.results)
    # A signature that came back damaged is one fault.
    is_damaged = any(one.rule is SIGNATURE_LOST for one in replay)
    yield from (one for one in found if not (is_damaged and one.rule is SIGNATURE_INVENTED))
    yield from replay


def compare_replay(
    response: list[ContentBlock],
    turn: SecondTurn,
    sent: RequestView,
    received: RequestView,
    leg: Leg,
    *,
    is_finished: bool,
) -> Iterator[Violation]:
    """Whether the signatures of the upstream's last response came back to it, each on what it signed."""
    last_turn = max((item.turn for item in sent.items if item.role == ASSISTANT), default=0)
    replayed = [item for item in received.items if item.role == ASSISTANT and item.turn >= last_turn]
    note_respelt_signatures(response, (item.block for item in replayed), leg)
    signed = _signed_blocks(response, turn, leg)
    for found in _compare_signatures(signed, replayed, sent, received, leg, is_finished=is_finished):
        yield quoting_the_wire(found, sent.places, received.places)


def _keeps_signatures(sequel: Sequel, leg: Leg) -> bool:
    if sequel.replay == "agent":
        memory = leg.sender.client.agent_memory
        return memory is None or memory.keeps_signatures
    return sequel.replay == "whole"


def _added_messages(case: Case, sequel: Sequel) -> list[Message]:
    calls = [block for block in case.answer.content if type(block) is ToolUse]
    content: list[ContentBlock] = [
        ToolResult(tool_use_id=call.id, content=[Text(text)]) for call, text in zip(calls, sequel.results, strict=True)
    ]
    if sequel.text:
        content.append(Text(sequel.text))
    return [Message("assistant", case.answer.content), Message("user", content)]


def _extended(request: AiRequest, messages: list[Message]) -> AiRequest:
    return replace(request, messages=[*request.messages, *messages])


class _Signed(NamedTuple):
    block: ContentBlock
    signature: str
    number: int
    calls_before: int


def _signed_blocks(response: list[ContentBlock], turn: SecondTurn, leg: Leg) -> Iterator[_Signed]:
    """Those whose signatures the upstream has to get back."""
    stored = leg.receiver.requests.stored_turns
    named = stored.named_signatures(turn.first_response, parsed(turn.received.body)) if stored else set()
    calls_before = _calls_before(response)
    for index, block in enumerate(response):
        signature = opaque_value(block)
        if signature and block.issuer == leg.target and not leg.tolerates(NAMED_ITEM, signature in named):
            yield _Signed(block, signature, index + 1, calls_before[index])


def _compare_signatures(
    signed: Iterable[_Signed],
    replayed: list[Item],
    sent: RequestView,
    received: RequestView,
    leg: Leg,
    *,
    is_finished: bool,
) -> Iterator[Violation]:
    facts = leg.receiver.requests
    indexes: dict[str | None, int] = {}
    for index, item in enumerate(replayed):
        indexes.setdefault(signature_of(item.block, leg), index)
    their_calls = _calls_before([item.block for item in replayed])
    for block, signature, number, calls_before in signed:
        subject = f"The signature of the answer's block {number} ({block_type(block).replace('_', ' ')})"
        is_unchecked = facts.signs_any_block and (is_finished or type(block) is not ToolUse)
        key = signature_key(signature, leg)
        if key not in indexes:
            lost = OPTIONAL_LOST if is_finished or is_unchecked else SIGNATURE_LOST
            sent_at = sent.places.of_signature(block)
            whose = (
                "The client sent it back." if sent_at else "It is not in the client's request, unless it is wrapped."
            )
            message = f"{subject} did not come back to {leg.target}. {whose}"
            violation = lost(message, sent=signature, sent_at=sent_at)
            if type(block) is RedactedThinking:
                violation = violation.about("redacted", "Redacted reasoning does not come back on the next turn")
            yield violation
            continue
        other = replayed[indexes[key]]
        if not _signs_the_same(block, other.block, facts) or calls_before != their_calls[indexes[key]]:
            moved = OPTIONAL_LOST if is_unchecked else SIGNATURE_MOVED
            message = f"{subject} {_how_misplaced(block, other, replayed, leg)}."
            yield moved(
                message,
                sent=signature,
                sent_at=sent.at_signature(block),
                received_at=received.at_signature(other.block),
            )
        elif number == 1 and _must_open_its_turn(facts) and _follows_text(other, replayed):
            message = f"{subject} opened its turn, and came back behind the turn's text."
            at = received.at_signature(other.block)
            yield SIGNATURE_MOVED(message, sent=signature, sent_at=sent.at_signature(block), received_at=at)
        elif (issued := reasoning_id(block)) and (given := reasoning_id(other.block)) not in (None, issued):
            message = f"{subject} was issued with the id {issued!r}, and came back with {given!r}."
            item_at = received.places.around(received.at(other), lambda holder: given in holder.values())
            yield ID_CHANGED(message, sent=issued, received=given, received_at=item_at)


def _must_open_its_turn(facts: RequestFacts) -> bool:
    """Claude refuses a turn that has thinking and no longer begins with it. Gemini signs the last piece of a text."""
    return facts.signature_covers_thinking and not facts.signs_any_block


def _follows_text(item: Item, replayed: list[Item]) -> bool:
    return any(other.text for other in replayed if other.turn == item.turn and other.place < item.place)


def _how_misplaced(block: ContentBlock, other: Item, replayed: list[Item], leg: Leg) -> str:
    facts, kind = leg.receiver.requests, block_type(other.block).replace("_", " ")
    if _signs_the_same(block, other.block, facts):
        return "came back with its block at another place among the calls"
    copies = (item.block for item in replayed if signature_of(item.block, leg) == signature_of(block, leg))
    if any(_signs_the_same(block, copy, facts) for copy in copies):
        return f"was copied onto a {kind} that it does not sign"
    if type(other.block) is not type(block):
        return f"came back on a block of another kind ({kind})"
    return f"came back on a {kind} other than the one that it signed"


def _signs_the_same(block: ContentBlock, other: ContentBlock, facts: RequestFacts) -> bool:
    if type(block) is ToolUse:
        return type(other) is ToolUse and same_input(block, other)
    if not facts.signature_covers_thinking:
        return isinstance(other, Reasoning)
    if type(block) is Thinking:
        return type(other) is Thinking and block.thinking == other.thinking
    return type(block) is type(other)


def _calls_before(blocks: list[ContentBlock]) -> list[int]:
    return list(accumulate((type(block) is ToolUse for block in blocks), initial=0))


def _compare_state(case: Case, turn: SecondTurn, leg: Leg) -> Iterator[Violation]:
    """The client only named the first response. The upstream must get that name, or else the conversation."""
    body, at_upstream = parsed(turn.received.body), leg.receiver.requests.stored_turns
    if at_upstream and at_upstream.continues(turn.first_response, body):
        return
    earlier = [item.text for item in flatten(case.request) if item.turn and item.text]
    earlier += [block.text for block in case.answer.content if type(block) is Text]
    arrived = SearchableText("".join(node for _, node in nodes(body) if type(node) is str))
    at_client = leg.sender.requests.stored_turns
    if at_client and (missing := [text for text in earlier if text not in arrived]):
        message = f"{at_client.field} was accepted, but the earlier text {missing[0]!r} is not in the prompt."
        name = at_client.field
        yield STATE_IGNORED(message, sent=dig(parsed(turn.sent.body), name), sent_at=f"/{name}").at_member(name)
