"""Reasoning and signatures in a request's history."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from nyro_conformance.judge.carry import Leg
from nyro_conformance.judge.request import sources
from nyro_conformance.judge.request.conversation import ASSISTANT, Item
from nyro_conformance.judge.request.fields import UNDOCUMENTED_LOST
from nyro_conformance.judge.request.prompt import TEXT_INVENTED
from nyro_conformance.judge.request.quotes import what_happened
from nyro_conformance.judge.request.signatures import note_respelt_signatures, reasoning_id, signature_key, signature_of
from nyro_conformance.judge.request.views import RequestView
from nyro_conformance.judge.search import SearchableText
from nyro_conformance.judge.texts import ReceivedTexts, without
from nyro_conformance.rules import MUST, Change, Feature, Harm, Rule, RuleSet, Side, Violation
from nyro_ir.carriers import opaque_value
from nyro_ir.content import Reasoning, RedactedThinking, Thinking, ToolUse
from nyro_ir.models import UNKNOWN_MODEL, find_model

RULES = RuleSet(Side.REQUEST, Feature.REASONING, Harm.MEANING, source=sources.SIGNATURES)
THINKING_LOST = RULES.add(
    "request.thinking.lost",
    MUST,
    Change.LOST,
    "Reasoning and signatures go back to their issuer unchanged, or it refuses the next turn.",
    "ThinkingBlockParam in @anthropic-ai/sdk; Part.thoughtSignature in @google/genai",
    title="Earlier reasoning or its signature is dropped from the history",
)
SIGNATURE_LEAKED = RULES.add(
    "request.signature.leaked",
    MUST,
    Change.LEAKED,
    "One vendor's signature is never offered to another as that vendor's own.",
    title="One vendor's signature is sent to another",
    feature=Feature.SIGNATURE,
    harm=Harm.BREAKAGE,
)
SIGNATURE_INVENTED = RULES.add(
    "request.signature.invented",
    MUST,
    Change.INVENTED,
    "A vendor checks each signature, and looks up each id of stored reasoning, so none is made up.",
    'the refusals "Invalid `signature` in `thinking` block" (diegosouzapw/OmniRoute#12386), "Corrupted thought '
    'signature" and "Item with id \'rs_…\' not found"',
    title="Reasoning is sent with a signature or an id that its vendor never issued",
    feature=Feature.SIGNATURE,
    harm=Harm.BREAKAGE,
)
SHARED_SIGNATURE = RULES.tolerance(
    "shared-signature",
    "Claude's signatures hold on each platform that serves it, as Anthropic's guide to thinking says.",
)
BARE_REASONING = RULES.tolerance(
    "bare-reasoning", "Reasoning with neither an id nor encrypted content may go: OpenAI's own models cannot take it."
)
THINKING_AS_TEXT = RULES.tolerance(
    "thinking-as-text", "Earlier reasoning may be shown as the model's words to a vendor that cannot take it back."
)


class _Position(NamedTuple):
    turn: int
    calls_before: int
    follows_text: bool
    """For reasoning: whether text of its turn comes before it."""
    is_on_call: bool


class _Thought(NamedTuple):
    """Reasoning, a signature, or both."""

    item: Item
    text: str
    signature: str | None
    position: _Position


def compare_thinking(sent: RequestView, received: RequestView, texts: ReceivedTexts, leg: Leg) -> Iterator[Violation]:
    ours, theirs = _thoughts(sent.items, leg), _thoughts(received.items, leg)
    sent_texts = [thought.text for thought in ours if thought.text.strip()]
    arrived = [thought for thought in theirs if thought.text.strip()]
    arrived_text = SearchableText("".join(thought.text for thought in arrived))
    for text in sent_texts:
        if text not in arrived_text:
            found = texts.claim(text, None if leg.is_native else (ASSISTANT,), with_label=True)
            leg.tolerates(THINKING_AS_TEXT, found and not leg.is_native)
    losses = list(_compare_native(ours, theirs, sent, received, leg)) if leg.is_native else []
    yield from losses
    added = without(arrived_text.text, sent_texts if leg.is_native else map(str.strip, sent_texts))
    added = without(added, (text for text in leg.earlier_reasoning if text not in sent_texts))
    if added.strip() and not any(loss.rule.level == MUST for loss in losses):
        known = set(sent_texts)
        suspect = next((thought for thought in arrived if thought.text not in known), arrived[-1])
        message = "The history has reasoning that the client did not send."
        if all(any(thought.text in text for text in sent_texts) for thought in arrived):
            message = "Pieces of the reasoning in the history were repeated, left out or put in another order."
        yield TEXT_INVENTED(message, received=added, received_at=received.at(suspect.item))
    if not leg.is_native:
        yield from _leaked_signatures(ours, theirs, sent, received, leg)
    if not losses:
        yield from _invented_signatures(ours, theirs, received, leg)


def _invented_signatures(
    ours: list[_Thought], theirs: list[_Thought], received: RequestView, leg: Leg
) -> Iterator[Violation]:
    facts = leg.receiver.requests
    if facts.holds_foreign_signatures:
        return
    harmless = (*facts.signature_placeholders, *leg.sender.requests.signature_placeholders, *leg.earlier_reasoning)
    signatures = {None, *(one.signature for one in ours), *(signature_key(value, leg) for value in harmless)}
    ids = {None, *(reasoning_id(one.item.block) for one in ours)}
    looks_up_ids = _looks_up_reasoning(received, leg)
    for item, _, signature, _ in theirs:
        if signature not in signatures:
            message = f"The history has a signature that {leg.target} never issued."
            at = received.at_signature(item.block)
            yield SIGNATURE_INVENTED(message, received=opaque_value(item.block), received_at=at)
            return
        if looks_up_ids and not signature and (given := reasoning_id(item.block)) not in ids:
            message = f"The history names stored reasoning by an id that {leg.target} never issued."
            yield SIGNATURE_INVENTED(message, received=given, received_at=received.at(item))
            return


def _looks_up_reasoning(received: RequestView, leg: Leg) -> bool:
    """Servers of open models store nothing: they read the text, and some of them want an id on each item."""
    return bool(leg.receiver.requests.stored_turns) and find_model(leg.target, received.request.model) != UNKNOWN_MODEL


def _is_unusable(thought: _Thought, theirs: list[_Thought], received: RequestView, leg: Leg) -> bool:
    is_bare = not (thought.signature or reasoning_id(thought.item.block))
    is_dropped = all(other.signature or reasoning_id(other.item.block) for other in theirs)
    return leg.tolerates(BARE_REASONING, is_bare and is_dropped and _looks_up_reasoning(received, leg))


def _leaked_signatures(
    ours: list[_Thought], theirs: list[_Thought], sent: RequestView, received: RequestView, leg: Leg
) -> Iterator[Violation]:
    if any(end.requests.holds_foreign_signatures for end in leg.ends):
        return
    family = leg.receiver.requests.shares_signatures_of
    if family and family == leg.sender.requests.shares_signatures_of and family in (received.request.model or ""):
        leg.tolerates(SHARED_SIGNATURE, any(thought.signature for thought in theirs))
        return
    placeholders = {signature_key(value, leg) for end in leg.ends for value in end.requests.signature_placeholders}
    harmless = {None, *placeholders, *(signature_key(value, leg) for value in leg.earlier_reasoning)}
    sources = {thought.signature: thought.item for thought in ours if thought.signature not in harmless}
    for thought in theirs:
        if source := sources.pop(thought.signature, None):
            yield SIGNATURE_LEAKED(
                f"A signature from {leg.source} was sent to {leg.target}.",
                sent_at=sent.at_signature(source.block),
                received_at=received.at_signature(thought.item.block),
            )


def _compare_native(
    ours: list[_Thought], theirs: list[_Thought], sent: RequestView, received: RequestView, leg: Leg
) -> Iterator[Violation]:
    carry = leg.carry("history.reasoning")
    if not (carry.owed or carry.wished):
        return
    lost = THINKING_LOST if carry.owed else UNDOCUMENTED_LOST
    ours = [thought for thought in ours if _has_place_at_client(thought, leg)]
    ours = [thought for thought in ours if not _is_unusable(thought, theirs, received, leg)]
    note_respelt_signatures((one.item.block for one in ours), (one.item.block for one in theirs), leg)
    yield from _compare_each(ours, theirs, sent, received, lost, leg)
    order = list(dict.fromkeys(thought.signature for thought in ours))
    known = set(order)
    other_order = list(dict.fromkeys(thought.signature for thought in theirs if thought.signature in known))
    if order != other_order and len(order) == len(other_order):
        message = "Earlier reasoning went back in another order."
        yield lost(message, sent_at=sent.at(ours[0].item), received_at=received.at(theirs[0].item))


def _compare_each(
    ours: list[_Thought], theirs: list[_Thought], sent: RequestView, received: RequestView, lost: Rule, leg: Leg
) -> Iterator[Violation]:
    arrived_text = SearchableText("".join(thought.text for thought in theirs))
    sent_copies = Counter(thought.signature for thought in ours if thought.signature)
    copies = Counter(thought.signature for thought in theirs if thought.signature)
    positions = {(thought.signature, thought.position) for thought in theirs}
    signed_texts = defaultdict[str | None, set[str]](set)
    for thought in theirs:
        if thought.signature:
            signed_texts[thought.signature].add(thought.text)
    by_signature = {thought.signature: thought.item for thought in theirs if thought.signature}
    by_position = {thought.position: thought.item for thought in theirs if thought.signature not in sent_copies}
    for item, text, signature, position in ours:
        other = by_signature.get(signature or "") or by_position.get(position)
        if text not in arrived_text or not signed_texts[signature] <= {text}:
            message = f"Earlier reasoning {what_happened(text, other)}."
            yield lost(message, sent=text, sent_at=sent.at(item), received_at=received.at(other) if other else None)
            continue
        if not signature:
            continue
        if not copies[signature]:
            if _is_restored(signature, other, leg):
                continue
            how = what_happened(signature, other and opaque_value(other.block))
        elif (signature, position) not in positions:
            how = "went back in another place"
        elif copies[signature] > sent_copies[signature] and not leg.receiver.requests.accepts_repeated_signatures:
            how = "went back twice"
        else:
            continue
        received_at = received.at_signature(other.block) if other else None
        what = "A block of redacted reasoning" if isinstance(item.block, RedactedThinking) else "A signature"
        yield lost(f"{what} {how}.", sent_at=sent.at_signature(item.block), received_at=received_at)


def _is_restored(signature: str, other: Item | None, leg: Leg) -> bool:
    """The client had only a placeholder, and the gateway put back what the upstream had really written."""
    placeholders = {signature_key(value, leg) for value in leg.receiver.requests.signature_placeholders}
    issued = {signature_key(value, leg) for value in leg.earlier_reasoning}
    return signature in placeholders and other is not None and signature_of(other.block, leg) in issued


def _thoughts(items: list[Item], leg: Leg) -> list[_Thought]:
    thoughts = []
    calls_before = 0
    last_turn_with_text = None
    for item in items:
        block = item.block
        is_reasoning, is_call = isinstance(block, Reasoning), isinstance(block, ToolUse)
        if is_reasoning or block.signature:
            position = _Position(item.turn, calls_before, is_reasoning and last_turn_with_text == item.turn, is_call)
            text = block.thinking if isinstance(block, Thinking) else ""
            thoughts.append(_Thought(item, text, signature_of(block, leg), position))
        calls_before += is_call
        if item.text:
            last_turn_with_text = item.turn
    return thoughts


def _has_place_at_client(thought: _Thought, leg: Leg) -> bool:
    """A case for several clients may have reasoning that this one's wire file cannot hold."""
    block, facts = thought.item.block, leg.sender.requests
    if block.issuer not in (None, leg.source):
        return False
    if isinstance(block, Reasoning):
        return facts.accepts_unsigned_reasoning or bool(thought.signature)
    return facts.signs_any_block
