"""What the model said, held against what the client was told that it said."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from nyro_conformance.judge.blocks import IDS, SEALS, BlockRules, citations, is_own
from nyro_conformance.judge.calls import CallRules
from nyro_conformance.judge.carry import Leg
from nyro_conformance.judge.search import SearchableText
from nyro_conformance.judge.texts import joins
from nyro_conformance.pointers import nodes, same_json
from nyro_conformance.rules import MUST, SHOULD, Change, Feature, Harm, RuleSet, Side, Violation
from nyro_ir import AiResponse, StopReason
from nyro_ir.content import Citation, ContentBlock, Media, Refusal, Text, Thinking, ToolKind, ToolUse, block_type
from nyro_ir.protocol import ANTHROPIC, CHAT, GEMINI, OPENAI, RESPONSES

RULES = RuleSet(Side.RESPONSE, Feature.REASONING, Harm.MEANING)
TEXT_LOST = RULES.add(
    "response.text.lost", MUST, Change.LOST, "All of the answer's text reaches the client.", feature=Feature.TEXT
)
TEXT_CHANGED = RULES.add(
    "response.text.changed",
    MUST,
    Change.CHANGED,
    "The answer's text arrives character for character.",
    feature=Feature.TEXT,
)
TEXT_INVENTED = RULES.add(
    "response.text.invented",
    MUST,
    Change.INVENTED,
    "The client is told nothing that the model did not say.",
    feature=Feature.TEXT,
)
REASONING_LOST = RULES.add(
    "response.reasoning.lost", MUST, Change.LOST, "Reasoning reaches a client whose protocol shows it."
)
DIALECT_LOST = RULES.add(
    "response.reasoning.dialect-lost", SHOULD, Change.LOST, "A host's own reasoning field is passed on."
)
REASONING_CHANGED = RULES.add(
    "response.reasoning.changed", MUST, Change.CHANGED, "Reasoning that is shown is the model's own."
)
REASONING_LEAKED = RULES.add(
    "response.reasoning.leaked", MUST, Change.LEAKED, "Reasoning is never shown as the answer."
)
REORDERED = RULES.add(
    "response.content.reordered", MUST, Change.MOVED, "Texts and calls keep their order.", feature=Feature.ORDER
)
SORTED = RULES.add(
    "response.content.sorted",
    MUST,
    Change.MOVED,
    "Text that follows a call is not gathered in front of it.",
    feature=Feature.ORDER,
)
REFUSAL_CHANGED = RULES.add(
    "response.refusal.changed",
    MUST,
    Change.CHANGED,
    "An answer is not shown as a refusal, nor the other way round.",
    feature=Feature.REFUSAL,
)
BLOCKS = BlockRules(RULES, IDS | SEALS)
CALLS = CallRules(RULES, "client")

_REFUSED = (StopReason.REFUSAL, StopReason.CONTENT_FILTER)
_BETWEEN_SUMMARIES = re.compile(r"(?<=\S)\n\n(?=\S)")


def compare_content(sent: AiResponse, received: AiResponse, leg: Leg) -> Iterator[Violation]:
    said, heard = _texts(sent.content), _heard(sent, received)
    thought = _thoughts(sent.content) if leg.carry("answer.reasoning").sent else []
    if leg.source == RESPONSES:
        # The blank line between two summaries is ours, and a gateway may join them otherwise.
        thought = [piece for whole in thought for piece in _BETWEEN_SUMMARIES.split(whole)]
    all_said, all_heard = SearchableText("".join(said)), SearchableText(heard)
    if any(piece in all_heard and piece not in all_said for piece in map(str.strip, thought)):
        yield REASONING_LEAKED("The model's reasoning is in the answer's text.", sent="".join(thought), received=heard)
    else:
        # Another protocol's own blocks, such as executed code, can only be shown as text.
        retold = not leg.is_native and any(map(_is_special, sent.content))
        if not (retold and all(all_heard.count(piece) == count for piece, count in Counter(said).items())):
            yield from _compare_text(said, heard)
        if not retold or thought:
            yield from _compare_reasoning(thought, "".join(_thoughts(received.content)), leg)
    yield from _compare_refusals(sent, received, leg)
    yield from _compare_calls(sent, received, leg)
    if leg.carry("order.text-and-calls").owed and joins(heard, said):
        ours, theirs = _outline(sent.content, leg), _outline(received.content, leg)
        if ours != theirs and ours.count("call") == theirs.count("call") and set(ours) == set(theirs):
            is_sorted = not leg.is_native and theirs == ["text"] + ["call"] * theirs.count("call")
            yield (SORTED if is_sorted else REORDERED)(
                "Parts of the answer changed places.", sent=ours, received=theirs
            )
    if not leg.is_native and len(received.alternatives) > len(sent.alternatives):
        yield TEXT_INVENTED("A further choice was added.", received=_gist(received.alternatives[-1]))


def compare_own_blocks(sent: AiResponse, received: AiResponse) -> Iterator[Violation]:
    """Both are read from the wire of one protocol."""
    ours, theirs = ([*filter(_is_special, one.content), *citations(one.content)] for one in (sent, received))
    yield from BLOCKS.compare(ours, theirs)
    choices = [[_gist(choice) for choice in answer.alternatives] for answer in (sent, received)]
    if not same_json(*choices):
        yield BLOCKS.lost("The choices after the first did not arrive as they were.", choices[0])


def compare_partial_text(sent: AiResponse, received: AiResponse) -> Iterator[Violation]:
    """A client may miss the end of an answer that broke off, but what it does get is the model's."""
    said, heard = ("".join(_texts(answer.content)) for answer in (sent, received))
    if not said.startswith(heard.rstrip()):
        yield from _compare_text([said], heard)


def _heard(sent: AiResponse, received: AiResponse) -> str:
    """An upstream may refuse with no word of why, which a gateway can then put in a refusal of its own."""
    whole = "".join(_texts(received.content))
    is_unexplained = sent.stop_reason in _REFUSED and not any(type(block) is Refusal for block in sent.content)
    if not is_unexplained or joins(whole, _texts(sent.content)):
        return whole
    return "".join(block.text for block in received.content if isinstance(block, Text))


def _compare_text(said: list[str], heard: str) -> Iterator[Violation]:
    whole = "".join(said)
    if joins(heard, said) or not (whole or heard.strip()):
        return
    if not heard:
        yield TEXT_LOST("The answer's text never reached the client.", sent=whole)
    elif heard.strip() != whole.strip() and (heard in whole or heard in said):
        yield TEXT_LOST("Part of the answer's text is missing.", sent=whole, received=heard)
    elif heard.strip() != whole.strip() and whole in heard:
        yield TEXT_INVENTED("Text was added to the answer.", sent=whole, received=heard)
    else:
        yield TEXT_CHANGED("The answer's text changed.", sent=whole, received=heard)


def _compare_reasoning(thought: list[str], heard: str, leg: Leg) -> Iterator[Violation]:
    carry = leg.carry("answer.reasoning")
    if heard.strip():
        # Gateways end each summary with a break of their own.
        if not joins(heard, thought) and (leg.is_native or not joins(heard.rstrip(), thought)):
            yield REASONING_CHANGED("The reasoning changed.", sent="".join(thought), received=heard)
    elif thought and (carry.owed or leg.source == CHAT):
        broken = REASONING_LOST if carry.owed else DIALECT_LOST
        yield broken("The model's reasoning never reached the client.", sent="".join(thought))


def _compare_refusals(sent: AiResponse, received: AiResponse, leg: Leg) -> Iterator[Violation]:
    ours, theirs = (any(type(block) is Refusal and block.refusal for block in one.content) for one in (sent, received))
    if theirs and not ours and sent.stop_reason not in _REFUSED:
        yield REFUSAL_CHANGED("The answer reached the client as a refusal.")
    elif ours and not theirs and leg.is_native and leg.target in OPENAI and any(_texts(received.content)):
        yield REFUSAL_CHANGED("A refusal reached the client as an ordinary text.")


def _compare_calls(sent: AiResponse, received: AiResponse, leg: Leg) -> Iterator[Violation]:
    ours, theirs = ([block for block in answer.content if type(block) is ToolUse] for answer in (sent, received))
    if {leg.source, leg.target} & {ANTHROPIC, GEMINI}:
        # These two hold arguments as an object, so a call whose arguments are not one has no right form there.
        broken = {call.name for call in ours if type(call.input) is not dict and call.kind == ToolKind.FUNCTION}
        ours, theirs = ([call for call in calls if call.name not in broken] for calls in (ours, theirs))
    pairs = CALLS.pair(ours, theirs)
    yield from CALLS.compare(ours, theirs, pairs, {})
    if leg.target in OPENAI:
        yield from CALLS.compare_kinds(ours, theirs, pairs)
    if list(pairs.values()) != sorted(pairs.values()):
        yield REORDERED("The calls changed order.", sent=[c.name for c in ours], received=[c.name for c in theirs])


def compare_links(said: Any, received: AiResponse) -> Iterator[Violation]:
    """Between protocols a citation may be dropped, but it may not point where the upstream's JSON does not."""
    if links := [link for link in citations(received.content) if isinstance(link, Citation) and link.source]:
        known = {value for _, value in nodes(said) if type(value) is str}
        yield from BLOCKS.invented(link for link in links if link.source not in known)


def _is_special(block: ContentBlock) -> bool:
    return is_own(block) or isinstance(block, Media)


def _gist(choice: AiResponse) -> list[Any]:
    calls = [[block.name, block.input] for block in choice.content if type(block) is ToolUse]
    return ["".join(_texts(choice.content)), calls, str(choice.stop_reason)]


def _texts(content: list[ContentBlock]) -> list[str]:
    return [b.text if isinstance(b, Text) else b.refusal for b in content if isinstance(b, Text | Refusal)]


def _thoughts(content: list[ContentBlock]) -> list[str]:
    return [block.thinking for block in content if isinstance(block, Thinking) and block.thinking.strip()]


def _outline(content: list[ContentBlock], leg: Leg) -> list[str]:
    """Neighbouring texts may be joined, so they count as one. Reasoning must keep its place only for its issuer."""
    kinds = []
    for block in content:
        if type(block) is ToolUse:
            kinds.append("call")
        elif "".join(_texts([block])).strip():
            kinds.append("text")
        elif leg.is_native and (_is_special(block) or _thoughts([block])):
            kinds.append(block_type(block))
    return [name for kind, run in groupby(kinds) for name in (list(run) if kind == "call" else [kind])]
