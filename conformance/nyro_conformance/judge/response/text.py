"""The model's text and reasoning, held against what the client got of them."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from nyro_conformance.judge.alterations import with_text_alteration
from nyro_conformance.judge.blocks import is_own
from nyro_conformance.judge.carry import Leg
from nyro_conformance.judge.normalisations import JOINING
from nyro_conformance.judge.places import BlockPointers
from nyro_conformance.judge.response import sources
from nyro_conformance.judge.response.reading import ParsedResponse
from nyro_conformance.judge.response.stops import REFUSALS
from nyro_conformance.judge.search import SearchableText
from nyro_conformance.judge.texts import joins
from nyro_conformance.pointers import nodes
from nyro_conformance.rules import ABSENT, MUST, SHOULD, Change, Feature, Harm, Rule, RuleSet, Side, Violation
from nyro_ir import AiResponse
from nyro_ir.content import ContentBlock, Media, Refusal, Text, Thinking

RULES = RuleSet(Side.RESPONSE, Feature.REASONING, Harm.MEANING, source=sources.REASONING)
TEXT_LOST = RULES.add(
    "response.text.lost",
    MUST,
    Change.LOST,
    "All of the answer's text reaches the client.",
    sources.TEXT,
    title="Text of the answer never reaches the client",
    feature=Feature.TEXT,
)
TEXT_CHANGED = RULES.add(
    "response.text.changed",
    MUST,
    Change.CHANGED,
    "The answer's text arrives character for character.",
    sources.TEXT,
    title="The answer's text is changed",
    feature=Feature.TEXT,
)
TEXT_INVENTED = RULES.add(
    "response.text.invented",
    MUST,
    Change.INVENTED,
    "The client is told nothing that the model did not say.",
    sources.TEXT,
    title="The answer gains text that the model did not write",
    feature=Feature.TEXT,
)
REASONING_LOST = RULES.add(
    "response.reasoning.lost",
    MUST,
    Change.LOST,
    "Reasoning reaches a client whose protocol shows it.",
    title="The model's reasoning never reaches the client",
)
DIALECT_LOST = RULES.add(
    "response.reasoning.dialect-lost",
    SHOULD,
    Change.LOST,
    "The raw reasoning of an open model is passed on, since it is needed again after a call.",
    sources.RAW_REASONING,
    title="An open model's raw reasoning never reaches the client",
)
REASONING_CHANGED = RULES.add(
    "response.reasoning.changed",
    MUST,
    Change.CHANGED,
    "Reasoning that is shown is the model's own.",
    title="The model's reasoning is changed",
)
REASONING_PADDED = RULES.add(
    "response.reasoning.padded",
    SHOULD,
    Change.CHANGED,
    "No whitespace is added at the end of the reasoning.",
    title="Whitespace is added to the model's reasoning",
)
REASONING_LEAKED = RULES.add(
    "response.reasoning.leaked",
    MUST,
    Change.LEAKED,
    "Reasoning is never shown as the answer.",
    title="The model's reasoning is shown as its answer",
)
EMPTY_REASONING = RULES.add(
    "response.reasoning.empty-block",
    MUST,
    Change.INVENTED,
    "No empty block of reasoning cuts a text in two: a client shows and keeps each piece as a text of its own.",
    "the session log in farion1231/cc-switch#7227",
    title="Empty blocks of reasoning cut the answer's text into pieces",
)
BLOCKS_AS_TEXT = RULES.tolerance(
    "blocks-as-text", "A block that the client's protocol lacks, such as executed code, may be shown as text."
)
EXPLAINED_REFUSAL = RULES.tolerance(
    "explained-refusal", "Where the upstream refuses with no word of why, a gateway may add a refusal of its own."
)
REFUSAL_IN_DETAILS = RULES.tolerance(
    "refusal-in-details", "The words of a refusal may stand in the member in which the client's protocol explains one."
)
BLANK_TEXT = RULES.tolerance("blank-text", "A response with no text may be given one that is only whitespace.")
MISSING_END = RULES.tolerance("missing-end", "The client may miss the last text of a stream that broke off.")

_BETWEEN_SUMMARIES = re.compile(r"(?<=\S)\n\n(?=\S)")


class _Passage(NamedTuple):
    """The text or the reasoning of one response."""

    blocks: list[ContentBlock]
    pointer_of: Callable[[ContentBlock], str | None]

    @property
    def pieces(self) -> list[str]:
        return [_words(block) for block in self.blocks]

    @property
    def whole(self) -> str:
        return "".join(self.pieces)

    def pointer(self, other: "_Passage") -> str | None:
        """Of the first block whose words the other passage lacks, or else of the first block."""
        other_text = SearchableText(other.whole)
        differing = (block for block in self.blocks if _words(block) not in other_text)
        block = next(differing, self.blocks[0] if self.blocks else None)
        return None if block is None else self.pointer_of(block)


def compare_text_and_reasoning(
    sent: AiResponse, received: AiResponse, at: BlockPointers, leg: Leg, *, is_raw: bool
) -> Iterator[Violation]:
    """`is_raw` says that the reasoning is an open model's own, and no summary."""
    sent_text = _Passage(text_blocks(sent.content), at.sent)
    received_text = _Passage(owed_text_blocks(sent, received, leg), at.received)
    # A case may have reasoning that the upstream's protocol has no place for.
    sent_reasoning = _Passage(reasoning_blocks(sent.content) if leg.carry("answer.reasoning").sent else [], at.sent)
    received_reasoning = _Passage(reasoning_blocks(received.content), at.received)
    if _has_leaked(_thoughts(sent_reasoning, leg), sent_text.whole, received_text.whole):
        yield REASONING_LEAKED(
            "The model's reasoning is in the answer's text.",
            sent="\n\n".join(_thoughts(sent_reasoning, leg)),
            received=received_text.whole,
            sent_at=sent_reasoning.pointer(received_reasoning),
            received_at=received_text.pointer(sent_text),
        )
        return
    if moved := _moved_to_reasoning(sent_text, received_text, sent_reasoning, received_reasoning):
        yield moved
        return
    has_foreign_blocks = not leg.is_native and any(map(is_vendor_block, sent.content))
    for violation in _compare_text(sent_text, received_text, leg):
        if not leg.tolerates(BLOCKS_AS_TEXT, has_foreign_blocks and _has_each_piece(received_text.whole, sent_text)):
            yield violation
    for violation in _compare_reasoning(sent_reasoning, received_reasoning, leg, is_raw):
        if not leg.tolerates(BLOCKS_AS_TEXT, has_foreign_blocks and not sent_reasoning.blocks):
            yield violation
    if len(sent_text.blocks) == 1 and (block := _empty_reasoning_between_texts(received.content)):
        message = "The upstream wrote one text, and the client got it in pieces with empty reasoning between them."
        yield EMPTY_REASONING(message, received=received_text.pieces, received_at=at.received(block))


def _empty_reasoning_between_texts(content: list[ContentBlock]) -> Thinking | None:
    written = [index for index, block in enumerate(content) if type(block) is Text and block.text]
    between = content[written[0] : written[-1]] if written else []
    return next((one for one in between if type(one) is Thinking and not (one.thinking or one.signature)), None)


def compare_partial_text(sent: AiResponse, received: AiResponse, at: BlockPointers, leg: Leg) -> Iterator[Violation]:
    """What the client gets of a response that broke off is still the model's text."""
    sent_text = _Passage(text_blocks(sent.content), at.sent)
    received_text = _Passage(text_blocks(received.content), at.received)
    if not sent_text.whole.startswith(received_text.whole.rstrip()):
        yield from _compare_text(sent_text, received_text, leg)
    else:
        leg.tolerates(MISSING_END, len(received_text.whole) < len(sent_text.whole))


def without_refusal_in_details(sent: AiResponse, received: AiResponse, client: ParsedResponse, leg: Leg) -> AiResponse:
    """Such words have arrived, though in no block."""
    words = "".join(block.refusal for block in sent.content if type(block) is Refusal)
    if leg.is_native or not words or received.stop_reason not in REFUSALS or words in "".join(texts(received.content)):
        return sent
    members = client.documented_members.values()
    if not leg.tolerates(REFUSAL_IN_DETAILS, any(node == words for one in members for _, node in nodes(one.values))):
        return sent
    return replace(sent, content=[block for block in sent.content if type(block) is not Refusal])


def owed_text_blocks(sent: AiResponse, received: AiResponse, leg: Leg) -> list[ContentBlock]:
    """The received blocks that must add up to the text that was sent."""
    blocks = text_blocks(received.content)
    is_unexplained = sent.stop_reason in REFUSALS and not any(type(block) is Refusal for block in sent.content)
    if not is_unexplained or joins("".join(texts(blocks)), texts(sent.content)):
        return blocks
    leg.tolerates(EXPLAINED_REFUSAL, any(type(block) is Refusal for block in blocks))
    return [block for block in blocks if type(block) is Text]


def is_vendor_block(block: ContentBlock) -> bool:
    """Whether only its own protocol has a place for the block in a response."""
    return is_own(block) or isinstance(block, Media)


def text_blocks(content: Iterable[ContentBlock]) -> list[ContentBlock]:
    return [block for block in content if type(block) in (Text, Refusal)]


def reasoning_blocks(content: Iterable[ContentBlock]) -> list[ContentBlock]:
    return [block for block in content if type(block) is Thinking and block.thinking.strip()]


def texts(content: Iterable[ContentBlock]) -> list[str]:
    return [_words(block) for block in text_blocks(content)]


def _words(block: ContentBlock) -> str:
    match block:
        case Text(text=words) | Refusal(refusal=words) | Thinking(thinking=words):
            return words
    return ""


def _thoughts(reasoning: _Passage, leg: Leg) -> list[str]:
    if not leg.sender.responses.content.has_reasoning_summaries:
        return reasoning.pieces
    # The blank line between two summaries is the IR's, and a gateway may join them in another way.
    return [summary for piece in reasoning.pieces for summary in _BETWEEN_SUMMARIES.split(piece)]


def _has_leaked(thoughts: list[str], sent_text: str, received_text: str) -> bool:
    sent, received = SearchableText(sent_text), SearchableText(received_text)
    return any(thought in received and thought not in sent for thought in map(str.strip, thoughts))


def _moved_to_reasoning(
    sent: _Passage, received: _Passage, sent_reasoning: _Passage, received_reasoning: _Passage
) -> Violation | None:
    """Gateways that look for tags such as <think> cut what they enclose out of the answer."""
    thought = received_reasoning.whole.removeprefix(sent_reasoning.whole).strip()
    if not thought or thought not in sent.whole or sent.whole in received.whole:
        return None
    return TEXT_CHANGED(
        "Part of the answer's text was taken out of it, and shown as reasoning.",
        sent=sent.whole,
        received=received.whole,
        sent_at=sent.pointer(received),
        received_at=received.pointer(sent) or received_reasoning.pointer(sent_reasoning),
    ).about("as-reasoning", "Part of the answer's text is shown as reasoning")


def _has_each_piece(text: str, sent: _Passage) -> bool:
    """As often as it was sent, whatever else stands between."""
    searchable = SearchableText(text)
    return all(searchable.count(piece) == count for piece, count in Counter(sent.pieces).items())


def _compare_text(sent: _Passage, received: _Passage, leg: Leg) -> Iterator[Violation]:
    sent_text, received_text = sent.whole, received.whole
    if sent_text == received_text or leg.tolerates(JOINING, joins(received_text, sent.pieces)):
        return
    if leg.tolerates(BLANK_TEXT, not sent_text and received_text.isspace()):
        return
    if not received_text:
        lost = TEXT_LOST("The answer's text never reached the client.", sent=sent_text, sent_at=sent.pointer(received))
        is_refusal = leg.sender.responses.content.has_refusal_blocks and set(map(type, sent.blocks)) == {Refusal}
        yield lost.about("refusal", "The words of a refusal never reach the client") if is_refusal else lost
        return
    differs_in_words = received_text.strip() != sent_text.strip()
    if differs_in_words and received_text in sent_text:
        rule, message = TEXT_LOST, "Part of the answer's text is missing."
    elif differs_in_words and sent_text in received_text:
        rule, message = TEXT_INVENTED, "Text was added to the answer."
    else:
        rule, message = TEXT_CHANGED, "The answer's text changed."
    violation = rule(
        message,
        sent=sent_text or ABSENT,
        received=received_text,
        sent_at=sent.pointer(received),
        received_at=received.pointer(sent),
    )
    yield with_text_alteration(violation, sent_text, received_text) if rule is TEXT_CHANGED else violation


def _compare_reasoning(sent: _Passage, received: _Passage, leg: Leg, is_raw: bool) -> Iterator[Violation]:
    thoughts = _thoughts(sent, leg)
    if received.blocks and not _is_same_reasoning(thoughts, received.whole, sent.whole, leg):
        rule, message = _change_in_reasoning(sent, received, leg)
        yield rule(
            message,
            sent="\n\n".join(thoughts) or ABSENT,
            received=received.whole,
            sent_at=sent.pointer(received),
            received_at=received.pointer(sent),
        )
    elif thoughts and not received.blocks:
        message = "The model's reasoning never reached the client."
        lost = REASONING_LOST(message, sent="\n\n".join(thoughts), sent_at=sent.pointer(received))
        yield from leg.missed("answer.reasoning", lost)
        if is_raw and not leg.carry("answer.reasoning").owed and leg.receiver.carry["answer.reasoning"] != "none":
            yield lost._replace(rule=DIALECT_LOST)


def _change_in_reasoning(sent: _Passage, received: _Passage, leg: Leg) -> tuple[Rule, str]:
    # The vendor refuses signed reasoning that comes back with any change.
    is_signed = leg.sender.requests.signature_covers_thinking and any(block.signature for block in sent.blocks)
    if not is_signed and joins(received.whole.rstrip(), _thoughts(sent, leg)):
        return REASONING_PADDED, "Whitespace was added at the end of the reasoning."
    if not sent.whole.strip():
        return REASONING_CHANGED, "The client got reasoning, though the model wrote none."
    if received.whole.strip() in sent.whole and received.whole.strip() != sent.whole.strip():
        return REASONING_CHANGED, "Part of the reasoning is missing."
    return REASONING_CHANGED, "The reasoning that the client got is not what the model wrote."


def _is_same_reasoning(thoughts: list[str], received: str, sent: str, leg: Leg) -> bool:
    if received == sent or leg.tolerates(JOINING, joins(received, thoughts)):
        return True
    # Gateways that translate end each summary with a break of their own.
    return leg.tolerates(JOINING, not leg.is_native and joins(received.rstrip(), thoughts))
