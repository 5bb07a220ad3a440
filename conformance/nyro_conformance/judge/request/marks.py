"""What rides on a prompt's blocks: reasoning and signatures, cache breakpoints, and speakers' names."""

from base64 import b64encode
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from nyro_conformance.judge.carry import Leg
from nyro_conformance.judge.request.conversation import ASSISTANT, Item, twin
from nyro_conformance.judge.request.fields import FIELD_LOST, UNDOCUMENTED_LOST
from nyro_conformance.judge.request.prompt import TEXT_INVENTED
from nyro_conformance.judge.search import SearchableText
from nyro_conformance.judge.texts import ReceivedTexts, without
from nyro_conformance.rules import MUST, SHOULD, Change, Feature, Harm, RuleSet, Side, Violation
from nyro_ir.carriers import opaque_value
from nyro_ir.content import Block, CacheTtl, Reasoning, Thinking, ToolResult, ToolUse, block_type
from nyro_ir.protocol import ANTHROPIC, CHAT, GEMINI
from nyro_ir.request import AiRequest

RULES = RuleSet(Side.REQUEST, Feature.CACHE, Harm.COST)
THINKING_LOST = RULES.add(
    "request.thinking.lost",
    MUST,
    Change.LOST,
    "Reasoning and signatures go back to their issuer unchanged, or it refuses the next turn.",
    "ThinkingBlockParam in @anthropic-ai/sdk; Part.thoughtSignature in @google/genai",
    feature=Feature.REASONING,
    harm=Harm.MEANING,
)
SIGNATURE_LEAKED = RULES.add(
    "request.signature.leaked",
    MUST,
    Change.LEAKED,
    "One vendor's signature is never offered to another as that vendor's own.",
    feature=Feature.SIGNATURE,
    harm=Harm.BREAKAGE,
)
MARK_LOST = RULES.add(
    "request.cache-mark.lost", MUST, Change.LOST, "A cache breakpoint keeps its block and its lifetime."
)
MARK_INVENTED = RULES.add(
    "request.cache-mark.invented", SHOULD, Change.INVENTED, "An added cache breakpoint changes the bill."
)
_NO_SIGNATURE = b64encode(b"skip_thought_signature_validator").decode()
"""What Gemini takes in place of a signature."""


class _Mark(NamedTuple):
    """Reasoning or a signature, and where it stands."""

    thinking: str
    opaque: str | None
    place: tuple[int, int, bool, bool]
    """Its turn, the calls before it, whether text of that turn is before it, and whether it rides on a call."""


def compare_reasoning(sent: list[Item], received: list[Item], texts: ReceivedTexts, leg: Leg) -> Iterator[Violation]:
    ours, theirs = _marks(sent, lambda block: not leg.is_native or _was_sent(block, leg)), _marks(received, bool)
    said, heard = ([mark.thinking for mark in marks if mark.thinking.strip()] for marks in (_marks(sent, bool), theirs))
    thoughts = SearchableText("".join(heard))
    for thinking in said:
        if thinking not in thoughts:
            texts.claim(thinking, None if leg.is_native else (ASSISTANT,), with_label=True)
    rest = without(thoughts.text, said if leg.is_native else map(str.strip, said))
    losses = list(_losses(ours, theirs, leg)) if leg.is_native else []
    yield from losses
    if rest.strip() and not any(found.rule.level == MUST for found in losses):
        yield TEXT_INVENTED("The history has reasoning that the client did not send.", received=rest)
    # Chat's slots are borrowed from other vendors, so they can hold anyone's signature.
    if not leg.is_native and CHAT not in leg:
        for value in {mark.opaque for mark in ours} & {mark.opaque for mark in theirs} - {None, _NO_SIGNATURE}:
            yield SIGNATURE_LEAKED(f"A signature from {leg.source} was sent to {leg.target}.", received=value)


def _losses(sent: list[_Mark], received: list[_Mark], leg: Leg) -> Iterator[Violation]:
    carry = leg.carry("history.reasoning")
    if not (carry.owed or carry.wished):
        return
    lost = THINKING_LOST if carry.owed else UNDOCUMENTED_LOST
    thoughts = SearchableText("".join(mark.thinking for mark in received))
    ours, theirs = (Counter(mark.opaque for mark in marks if mark.opaque) for marks in (sent, received))
    signed_thoughts = defaultdict(set)
    for mark in received:
        if mark.opaque:
            signed_thoughts[mark.opaque].add(mark.thinking)
    places = {(mark.opaque, mark.place) for mark in received}
    for mark in sent:
        copies = theirs[mark.opaque or ""]
        if mark.thinking not in thoughts or not signed_thoughts[mark.opaque or ""] <= {mark.thinking}:
            yield lost("Earlier reasoning did not go back as it was.", sent=mark.thinking)
        elif mark.opaque and not copies:
            yield lost("A signature did not go back as it was.", sent=mark.opaque)
        elif copies and (mark.opaque, mark.place) not in places:
            yield lost("A signature went back in another place.", sent=mark.opaque)
        elif leg.target != GEMINI and copies > ours[mark.opaque or ""]:
            yield lost("Signed reasoning went back twice.", sent=mark.opaque)
    known = {mark.opaque for mark in sent}
    order = [list(dict.fromkeys(mark.opaque for mark in marks if mark.opaque in known)) for marks in (sent, received)]
    if order[0] != order[1] and len(order[0]) == len(order[1]):
        yield lost("Earlier reasoning went back in another order.")


def _marks(items: list[Item], counts: Callable[[Block], bool]) -> list[_Mark]:
    marks, calls, spoke_in = [], 0, -1
    for item in items:
        block = item.block
        if (isinstance(block, Reasoning) or block.signature) and counts(block):
            is_call = isinstance(block, ToolUse)
            place = item.turn, calls, spoke_in == item.turn and isinstance(block, Reasoning), is_call
            marks.append(_Mark(block.thinking if isinstance(block, Thinking) else "", opaque_value(block), place))
        calls += isinstance(block, ToolUse)
        spoke_in = item.turn if item.text else spoke_in
    return marks


def _was_sent(block: Block, leg: Leg) -> bool:
    """Only Gemini signs blocks other than reasoning, and Anthropic takes no reasoning that is not signed."""
    if block.issuer not in (None, leg.source):
        return False
    if isinstance(block, Reasoning):
        return leg.source != ANTHROPIC or bool(opaque_value(block))
    return leg.source == GEMINI


def compare_cache_marks(
    request: AiRequest, sent: list[Item], upstream: AiRequest, received: list[Item], leg: Leg
) -> Iterator[Violation]:
    ours, theirs = _cache_marks(request, sent), _cache_marks(upstream, received)
    carry = leg.carry("cache-mark")
    # A Chat request has breakpoints only if it was written so, and then they are meant for Anthropic.
    was_sent = carry.sent and (leg.source == ANTHROPIC or request.vendor.protocol == leg.source)
    if was_sent and (leg.target == ANTHROPIC or carry.wished) and (lost := ours - theirs):
        broken = UNDOCUMENTED_LOST if carry.wished else MARK_LOST
        for place, ttl in lost:
            yield broken(f"The {ttl} breakpoint on {place} is gone, moved or has another lifetime.")
    elif theirs.total() > (ours.total() if was_sent else 0):
        for place, ttl in theirs - ours:
            yield MARK_INVENTED(f"A {ttl} breakpoint was added on {place}.")


def _cache_marks(request: AiRequest, items: list[Item]) -> Counter[tuple[str, str]]:
    """A breakpoint caches all before it, so it is known by its turn and by how its text ends."""
    marks = [(f"the tool {tool.name!r}", tool.cache_control) for tool in request.tools]
    calls = [item.block.id for item in items if isinstance(item.block, ToolUse)]
    numbers: dict[str, int] = {}
    for number, call_id in enumerate(calls, 1):
        numbers.setdefault(call_id, number)
    for item in items:
        block, words = item.block, item.text.split()
        call_id = block.id if isinstance(block, ToolUse) else block.tool_use_id if isinstance(block, ToolResult) else ""
        end = repr(words[-1]) if words else f"the {block_type(block)}"
        end += f" of call {numbers[call_id]}" if call_id in numbers else ""
        marks.append((f"{f'turn {item.turn}' if item.turn else 'the instructions'}, after {end}", block.cache_control))
    return Counter((place, "1h" if mark.ttl == CacheTtl.EPHEMERAL_1H else "5m") for place, mark in marks if mark)


def compare_speakers(sent: list[Item], received: list[Item], leg: Leg) -> Iterator[Violation]:
    if leg.carry("message.name").owed:
        for item in sent:
            if (other := twin(item, received)) and other.speaker != item.speaker and item.text:
                yield FIELD_LOST("A message's speaker has another name.", sent=item.speaker, received=other.speaker)
