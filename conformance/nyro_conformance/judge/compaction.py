"""A request for the conversation to be compacted, as Codex makes when its context is full."""

from collections.abc import Callable, Iterator

from nyro_conformance.judge.search import SearchableText
from nyro_conformance.pointers import nodes, string
from nyro_conformance.rules import MUST, Change, Feature, Harm, RuleSet, Side, Violation
from nyro_ir import AiResponse, Opaque, Text
from nyro_ir.content import ContentBlock, block_type

_SOURCE = 'CompactionTrigger in openai; the error "expected exactly one compaction output item" in openai/codex'
RULES = RuleSet(Side.RESPONSE, Feature.BLOCK, Harm.BREAKAGE, source=_SOURCE)
NOT_COMPACTED = RULES.add(
    "response.compaction.missing",
    MUST,
    Change.LOST,
    "A request for a compaction gets exactly one compaction item, or is declined. Codex exits on any other answer.",
    title="A request for a compaction gets no compaction item",
)
SUMMARY_LOST = RULES.add(
    "replay.compaction.lost",
    MUST,
    Change.LOST,
    "What a compaction item stands for reaches the model on the next turn.",
    title="The compacted history never reaches the model",
    side=Side.REQUEST,
    harm=Harm.MEANING,
)
BY_SUMMARY = RULES.tolerance(
    "compaction-by-summary",
    "Where the upstream cannot compact, it may be asked for a summary, and kept from its tools.",
)


def compare_compaction(received: AiResponse, is_compaction: Callable[[ContentBlock], bool]) -> Iterator[Violation]:
    """The item is opaque, so only a second turn can show what it holds."""
    count = sum(map(is_compaction, received.content))
    if count != 1:
        message = f"The client asked for a compaction, and its answer has {count} compaction items."
        yield NOT_COMPACTED(message, received=[block_type(block) for block in received.content])


def compare_summary(answer: AiResponse, second_body: object) -> Iterator[Violation]:
    """`second_body` is what the upstream got after it had given the `answer`."""
    arrived = SearchableText("".join(node for _, node in nodes(second_body) if type(node) is str))
    parts = [block.text.strip() for block in answer.content if type(block) is Text]
    parts += [string(block.data, "encrypted_content") for block in answer.content if type(block) is Opaque]
    if missing := [part for part in parts if part and part not in arrived]:
        yield SUMMARY_LOST("The compacted history did not come back to the upstream.", sent=missing[0])
