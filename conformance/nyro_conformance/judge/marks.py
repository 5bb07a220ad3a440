"""What rides on a prompt's blocks: reasoning and signatures, cache breakpoints, and speakers' names."""

from collections import Counter
from collections.abc import Iterator

from nyro_conformance.judge.carry import Leg
from nyro_conformance.judge.conversation import ASSISTANT, Item
from nyro_conformance.judge.findings import MUST, SHOULD, Violation, rule
from nyro_conformance.judge.native import FIELD_LOST, UNDOCUMENTED_LOST
from nyro_conformance.judge.texts import ReceivedTexts
from nyro_ir.content import Block, CacheTtl, Reasoning, RedactedThinking, Thinking
from nyro_ir.protocol import ANTHROPIC, CHAT, GEMINI
from nyro_ir.request import AiRequest

THINKING_LOST = rule(
    "request.thinking.lost",
    MUST,
    "Reasoning and signatures go back to their issuer unchanged, or it refuses the next turn.",
    "ThinkingBlockParam in @anthropic-ai/sdk; Part.thoughtSignature in @google/genai",
)
SIGNATURE_LEAKED = rule(
    "request.signature.leaked", MUST, "One vendor's signature is never offered to another as that vendor's own."
)
MARK_LOST = rule("request.cache-mark.lost", MUST, "A cache breakpoint keeps its block and its lifetime.")
MARK_INVENTED = rule("request.cache-mark.invented", SHOULD, "An added cache breakpoint changes the bill.")


def compare_reasoning(sent: list[Item], received: list[Item], texts: ReceivedTexts, leg: Leg) -> Iterator[Violation]:
    carry = leg.carry("history.reasoning")
    arrived = {value for item in received if (value := _opaque(item.block))}
    thoughts = "".join(item.block.thinking for item in received if isinstance(item.block, Thinking))
    lost = THINKING_LOST if carry.owed else UNDOCUMENTED_LOST if carry.wished else None
    for item in sent:
        block, value = item.block, _opaque(item.block)
        if not leg.is_native:
            # Chat's slots are borrowed from other vendors, so they can hold anyone's signature.
            if value in arrived and CHAT not in leg:
                yield SIGNATURE_LEAKED(f"A signature from {leg.source} was sent to {leg.target}.", received=value)
            if isinstance(block, Thinking) and block.thinking.strip():
                texts.claim(block.thinking, (ASSISTANT,), with_label=True)
        elif lost is None or not _was_sent(block, leg):
            continue
        elif isinstance(block, Thinking) and block.thinking not in thoughts:
            texts.claim(block.thinking, None, with_label=True)
            yield lost("Earlier reasoning did not go back as it was.", sent=block.thinking)
        elif value and value not in arrived:
            yield lost("A signature did not go back as it was.", sent=value)


def _was_sent(block: Block, leg: Leg) -> bool:
    """Only Gemini signs blocks other than reasoning, and Anthropic takes no reasoning that is not signed."""
    if block.issuer not in (None, leg.source):
        return False
    if isinstance(block, Reasoning):
        return leg.source != ANTHROPIC or bool(_opaque(block))
    return leg.source == GEMINI


def _opaque(block: Block) -> str | None:
    return block.data if isinstance(block, RedactedThinking) else block.signature


def compare_cache_marks(
    request: AiRequest, sent: list[Item], upstream: AiRequest, received: list[Item], leg: Leg
) -> Iterator[Violation]:
    ours, theirs = _cache_marks(request, sent), _cache_marks(upstream, received)
    if leg.carry("cache-mark").owed and (lost := ours - theirs):
        for place, ttl in lost:
            yield MARK_LOST(f"The {ttl} breakpoint on {place} is gone, moved or has another lifetime.")
    elif theirs.total() > (ours.total() if leg.carry("cache-mark").sent else 0):
        for place, ttl in theirs - ours:
            yield MARK_INVENTED(f"A {ttl} breakpoint was added on {place}.")


def _cache_marks(request: AiRequest, items: list[Item]) -> Counter[tuple[str, str]]:
    """A breakpoint caches all before it, so it is known by its turn and by how its text ends."""
    marks = [(f"the tool {tool.name!r}", tool.cache_control) for tool in request.tools]
    for item in items:
        where = f"turn {item.turn}" if item.turn else "the instructions"
        words = item.text.split()
        marks.append((f"{where}, after {words[-1]!r}" if words else where, item.block.cache_control))
    return Counter((place, "1h" if mark.ttl == CacheTtl.EPHEMERAL_1H else "5m") for place, mark in marks if mark)


def compare_speakers(sent: list[Item], received: list[Item], leg: Leg) -> Iterator[Violation]:
    if leg.carry("message.name").owed:
        kept = {item.speaker for item in received}
        for name in dict.fromkeys(item.speaker for item in sent if item.speaker and item.speaker not in kept):
            yield FIELD_LOST("The name of a message's speaker never reached the upstream.", sent=name)
