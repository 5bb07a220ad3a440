"""The blocks of a response, held against those that the client got."""

from collections.abc import Container, Iterator
from itertools import pairwise, zip_longest
from typing import Any, NamedTuple

from nyro_conformance.judge.blocks import IDS, SEALS, BlockRules, citations, is_own
from nyro_conformance.judge.calls import CallRules, note_call_tolerances
from nyro_conformance.judge.carry import Leg
from nyro_conformance.judge.evidence import explain
from nyro_conformance.judge.places import BlockPointers
from nyro_conformance.judge.response import sources
from nyro_conformance.judge.response.reading import ParsedResponse
from nyro_conformance.judge.response.stops import REFUSALS
from nyro_conformance.judge.response.text import (
    TEXT_INVENTED,
    compare_text_and_reasoning,
    is_vendor_block,
    owed_text_blocks,
    reasoning_blocks,
    text_blocks,
    texts,
)
from nyro_conformance.judge.texts import joins
from nyro_conformance.pointers import dig, nodes, same_json
from nyro_conformance.protocols.facts.responses import Located
from nyro_conformance.rules import ABSENT, MUST, SHOULD, Change, Feature, Harm, RuleSet, Side, Subject, Violation
from nyro_ir import AiResponse, StopReason
from nyro_ir.content import Citation, ContentBlock, Refusal, ServerToolUse, Text, ToolKind, ToolUse, block_type

RULES = RuleSet(Side.RESPONSE, Feature.ORDER, Harm.MEANING, source=sources.ORDER)
REORDERED = RULES.add(
    "response.content.reordered",
    MUST,
    Change.MOVED,
    "Texts and calls keep their order.",
    title="Texts and tool calls of the answer change places",
)
SORTED = RULES.add(
    "response.content.sorted",
    MUST,
    Change.MOVED,
    "Text that follows a call is not gathered in front of it.",
    title="Text that follows a tool call is moved in front of it",
)
REFUSAL_CHANGED = RULES.add(
    "response.refusal.changed",
    MUST,
    Change.CHANGED,
    "An answer is not shown as a refusal, nor the other way round.",
    sources.REFUSAL,
    title="An answer and a refusal are taken for each other",
    feature=Feature.REFUSAL,
)
EMPTY_TEXT = RULES.add(
    "response.text.empty-block",
    SHOULD,
    Change.INVENTED,
    "No empty text block is added where the API refuses one: a client keeps it, and sends it back on every later turn.",
    'the refusal "text content blocks must be non-empty" in anthropics/claude-code#88536',
    title="The answer gains an empty text block",
    feature=Feature.BLOCK,
)
BLOCKS = BlockRules(RULES, IDS | SEALS, sources.BLOCKS)
CALLS = CallRules(RULES, "client", sources.CALLS)
BROKEN_ARGUMENTS = RULES.tolerance(
    "broken-arguments", "A call whose arguments are no JSON object has no right form where they must be one."
)
OWN_NAMESPACE = RULES.tolerance(
    "own-namespace", "OpenAI puts a deferred tool's call in a namespace of the tool's name. Other vendors do not."
)
CUT_ARGUMENTS = RULES.tolerance("cut-arguments", "A call that the token limit cut short may have no arguments.")

_FURTHER_CHOICES = Subject("choices", "The choices after the first are lost or changed")


class _Step(NamedTuple):
    """One entry in the outline of a response."""

    kind: str
    block: ContentBlock


def compare_content(
    sent: AiResponse, upstream: ParsedResponse, received: AiResponse, at: BlockPointers, leg: Leg
) -> Iterator[Violation]:
    is_raw = upstream.facts.content.has_raw_reasoning(upstream.payloads_by_pointer)
    yield from compare_text_and_reasoning(sent, received, at, leg, is_raw=is_raw)
    yield from _compare_refusals(sent, received, at, leg)
    yield from _compare_empty_texts(sent, received, at, leg)
    hosted = {block.name for block in sent.content if isinstance(block, ServerToolUse)}
    yield from _compare_calls(_calls(sent), _calls(received), hosted, at, leg)
    if joins("".join(texts(owed_text_blocks(sent, received, leg))), texts(sent.content)):
        yield from _compare_order(_outline(sent.content, leg), _outline(received.content, leg), at, leg)
    if not leg.is_native:
        yield from _count_choices(sent, received, leg)


def compare_vendor_blocks(sent: AiResponse, received: AiResponse, at: BlockPointers) -> Iterator[Violation]:
    """Both are read from the wire of one protocol."""
    yield from BLOCKS.compare(_vendor_blocks(sent), _vendor_blocks(received), at)
    for number, (choice, other) in enumerate(zip_longest(sent.alternatives, received.alternatives), 2):
        if choice is None or other is None:
            yield _other_number_of_choices(sent, received)
            return
        if not same_json(_gist(choice), _gist(other)):
            message = f"Choice {number} was changed. {explain(_gist(choice), _gist(other))}"
            yield BLOCKS.lost(message, _gist(choice))._replace(received=_gist(other), subject=_FURTHER_CHOICES)
            return
        if choice.stop_reason != other.stop_reason:
            message = f"Choice {number} did not keep the reason for which it ended."
            lost = BLOCKS.lost(message, choice.raw_stop_reason or ABSENT)
            yield lost._replace(received=other.raw_stop_reason or ABSENT, subject=_FURTHER_CHOICES)
            return


def _count_choices(sent: AiResponse, received: AiResponse, leg: Leg) -> Iterator[Violation]:
    if len(received.alternatives) > len(sent.alternatives):
        yield _added_choices(sent, received)
    elif len(received.alternatives) < len(sent.alternatives):
        yield from leg.missed("answer.alternatives", _other_number_of_choices(sent, received))


def _added_choices(sent: AiResponse, received: AiResponse) -> Violation:
    whole, parts = _gist(sent), [_gist(choice) for choice in (received, *received.alternatives)]
    has_the_text_once = "".join(part["text"] for part in parts) == whole["text"]
    if sent.alternatives or not has_the_text_once or parts.count(whole) > 1:
        return TEXT_INVENTED("A further choice was added.", received=parts[-1])
    message = f"The upstream gave one answer, and the client got it as {len(parts)} choices. It reads only the first."
    return TEXT_INVENTED(message, received=parts[-1]).about("split", "One answer is split into several choices")


def _other_number_of_choices(sent: AiResponse, received: AiResponse) -> Violation:
    count, received_count = len(sent.alternatives) + 1, len(received.alternatives) + 1
    message = f"The upstream gave {count} choices, and the client got {received_count}."
    arrived = [_gist(choice) for choice in (received, *received.alternatives)]
    missing = [gist for gist in map(_gist, (sent, *sent.alternatives)) if gist not in arrived]
    return BLOCKS.lost(message, missing or ABSENT)._replace(subject=_FURTHER_CHOICES)


def compare_links(upstream: ParsedResponse, received: AiResponse, at: BlockPointers) -> Iterator[Violation]:
    """Between protocols, a citation may not point where the upstream's JSON does not."""
    if links := [link for link in citations(received.content) if isinstance(link, Citation) and link.source]:
        known = {value for _, value in nodes(upstream.json) if type(value) is str}
        yield from BLOCKS.invented((link for link in links if link.source not in known), at)


def note_dropped_blocks(sent: AiResponse, received: AiResponse, leg: Leg) -> None:
    """Between protocols, what the vendor ran may go. It did if the client has nothing that could stand for it."""
    blocks = [block for block in sent.content if is_own(block)]
    if not blocks or any(map(is_own, received.content)) or len(_calls(received)) > len(_calls(sent)):
        return
    if joins("".join(texts(received.content)), texts(sent.content)):
        leg.ledger.losses.extend(map(BLOCKS.dropped, blocks))


def compare_blank_arguments(
    sent: AiResponse, upstream: ParsedResponse, client: ParsedResponse, leg: Leg
) -> Iterator[Violation]:
    """The decoders read an empty string as no arguments, but a client's JSON parser refuses it."""
    blanks = _blank_arguments(client)
    if len(blanks) <= len(_blank_arguments(upstream)):
        return
    holder = dict(nodes(client.json))[blanks[0].pointer or ""]
    if client.events is None and dig(holder, "arguments") is None:
        return  # The rule on required members reports it.
    if not leg.tolerates(CUT_ARGUMENTS, sent.stop_reason == StopReason.MAX_TOKENS):
        message = "A call's arguments are empty, which is not JSON. A call that takes none has {}."
        blank = CALLS.arguments(message, received=holder, received_at=blanks[0].pointer)
        yield blank.about("blank", "A tool call with no arguments gets an empty string for them, which is not JSON")


def _blank_arguments(response: ParsedResponse) -> list[Located]:
    argument_texts = response.facts.content.argument_texts
    if argument_texts is None:
        return []
    return [text for text in argument_texts(response.payloads_by_pointer) if not text.value.strip()]


def _compare_refusals(sent: AiResponse, received: AiResponse, at: BlockPointers, leg: Leg) -> Iterator[Violation]:
    sent_refusal, received_refusal = _first_refusal(sent), _first_refusal(received)
    if received_refusal and not sent_refusal and sent.stop_reason not in REFUSALS:
        yield REFUSAL_CHANGED("The answer reached the client as a refusal.", received_at=at.received(received_refusal))
    could_stay_a_refusal = leg.is_native and leg.receiver.responses.content.has_refusal_blocks
    if sent_refusal and not received_refusal and could_stay_a_refusal and any(texts(received.content)):
        yield REFUSAL_CHANGED(
            "A refusal reached the client as an ordinary text.",
            sent_at=at.sent(sent_refusal),
            received_at=at.received(text_blocks(received.content)[0]),
        )


def _compare_empty_texts(sent: AiResponse, received: AiResponse, at: BlockPointers, leg: Leg) -> Iterator[Violation]:
    empty = _empty_texts(received)
    # Where a text was lost, its empty block has a finding already.
    has_all_text = joins("".join(texts(received.content)), texts(sent.content))
    if empty and has_all_text and not _empty_texts(sent) and not leg.receiver.requests.accepts_blank_text:
        yield EMPTY_TEXT("An empty text block was added to the answer.", received="", received_at=at.received(empty[0]))


def _empty_texts(response: AiResponse) -> list[Text]:
    return [block for block in response.content if type(block) is Text and not block.text]


def _first_refusal(response: AiResponse) -> Refusal | None:
    return next((block for block in response.content if type(block) is Refusal and block.refusal), None)


def _calls(response: AiResponse) -> list[ToolUse]:
    return [block for block in response.content if type(block) is ToolUse]


def _lost_own_namespace(call: ToolUse, other: ToolUse, leg: Leg) -> bool:
    is_lost = call.namespace == call.name and other.namespace is None and call.kind == other.kind
    return leg.tolerates(OWN_NAMESPACE, is_lost and not leg.is_native)


def _compare_calls(
    sent: list[ToolUse], received: list[ToolUse], hosted: Container[str | None], at: BlockPointers, leg: Leg
) -> Iterator[Violation]:
    broken = {call.name for call in sent if call.kind == ToolKind.FUNCTION and type(call.input) is not dict}
    needs_objects = any(end.responses.content.argument_texts is None for end in leg.ends)
    if leg.tolerates(BROKEN_ARGUMENTS, needs_objects and broken):
        sent = [call for call in sent if call.name not in broken]
        received = [call for call in received if call.name not in broken]
    pairs = CALLS.pair(sent, received)
    note_call_tolerances(sent, received, pairs, leg)
    yield from CALLS.compare(sent, received, pairs, [call.name for call in sent], at, hosted)
    if leg.receiver.responses.content.has_tool_kinds:
        owed = {one: other for one, other in pairs.items() if not _lost_own_namespace(sent[one], received[other], leg)}
        yield from CALLS.compare_kinds(sent, received, owed, at)
    for earlier, later in pairwise(pairs):
        if pairs[later] < pairs[earlier]:
            yield REORDERED(
                "The calls changed order.",
                sent=[call.name for call in sent],
                received=[call.name for call in received],
                sent_at=at.sent(sent[later]),
                received_at=at.received(received[pairs[later]]),
            )
            break


def _compare_order(sent: list[_Step], received: list[_Step], at: BlockPointers, leg: Leg) -> Iterator[Violation]:
    sent_kinds, received_kinds = [step.kind for step in sent], [step.kind for step in received]
    call_count = received_kinds.count("call")
    # A block that is lost or added has a finding for that.
    has_same_blocks = sent_kinds.count("call") == call_count and set(sent_kinds) == set(received_kinds)
    if sent_kinds == received_kinds or not has_same_blocks:
        return
    is_sorted = not leg.is_native and received_kinds == ["text"] + ["call"] * call_count
    rule = SORTED if is_sorted else REORDERED
    rank = 0
    while rank + 1 < min(len(sent), len(received)) and sent_kinds[rank] == received_kinds[rank]:
        rank += 1
    moved = rule(
        "Text that followed a call now stands before all calls."
        if is_sorted
        else "Parts of the answer changed places.",
        sent=sent_kinds,
        received=received_kinds,
        sent_at=at.sent(sent[rank].block),
        received_at=at.received(received[rank].block),
    )
    was, now = ([kind for kind in kinds if kind in ("text", "call")] for kinds in (sent_kinds, received_kinds))
    if was != now and now == ["call"] * call_count + ["text"]:
        moved = moved.about("calls-first", "The answer's text is moved behind its tool calls")
    yield from leg.missed("order.text-and-calls", moved)


def _outline(content: list[ContentBlock], leg: Leg) -> list[_Step]:
    """Neighbouring blocks of a kind may be joined, so they count as one, unless they are calls."""
    outline: list[_Step] = []
    for block in content:
        kind = _kind_in_outline(block, leg)
        continues_last = outline and outline[-1].kind == kind != "call"
        if kind and not continues_last:
            outline.append(_Step(kind, block))
    return outline


def _kind_in_outline(block: ContentBlock, leg: Leg) -> str | None:
    if type(block) is ToolUse:
        return "call"
    if "".join(texts([block])).strip():
        return "text"
    # Reasoning and a vendor's blocks must keep their place only for the protocol that issued them.
    if leg.is_native and (is_vendor_block(block) or reasoning_blocks([block])):
        return block_type(block)
    return None


def _vendor_blocks(response: AiResponse) -> list[ContentBlock]:
    return [*filter(is_vendor_block, response.content), *citations(response.content)]


def _gist(choice: AiResponse) -> dict[str, Any]:
    calls = [[call.name, call.input] for call in _calls(choice)]
    return {"text": "".join(texts(choice.content)), "calls": calls}
