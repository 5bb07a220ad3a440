"""What a search for tools found. That those tools are offered is judged with the others."""

from collections.abc import Iterator

from nyro_conformance.judge.request import sources
from nyro_conformance.judge.request.conversation import ASSISTANT, counterpart, result_texts
from nyro_conformance.judge.request.history import CHANGED, FOUND_IN_WORDS
from nyro_conformance.judge.request.tools import ToolComparison
from nyro_conformance.rules import SHOULD, Change, Feature, Harm, RuleSet, Side, Tolerance, Violation
from nyro_ir.content import ToolResult

RULES = RuleSet(Side.REQUEST, Feature.TOOL_RESULT, Harm.MEANING, source=sources.RESULTS)
UNNAMED = RULES.add(
    "request.tool-result.found-tools-unnamed",
    SHOULD,
    Change.LOST,
    "The result of a search for tools names what was found, or the model may think that nothing was.",
    "ToolReferenceBlockParam in @anthropic-ai/sdk, ResponseToolSearchOutputItemParam in openai",
    title="The result of a search for tools does not name what it found",
)


def compare_found_tools(tools: ToolComparison) -> Iterator[Violation]:
    """The results must have been paired."""
    sent, received = tools.sent, tools.received
    for item in sent.items:
        if type(item.block) is not ToolResult or not (names := sent.settings.found_tools.get(item.block.tool_use_id)):
            continue
        other = counterpart(item, received.items)
        if other is None or type(other.block) is not ToolResult:
            continue
        if received.settings.found_tools.get(other.block.tool_use_id) == names:
            continue
        sent_at, received_at = sent.at(item), received.at(other)
        if tools.leg.is_native:
            yield CHANGED("A result no longer loads the tools that it found.", sent_at=sent_at, received_at=received_at)
            continue
        next_texts = [later.text for later in received.items if later.turn == other.turn + 1]
        words = " ".join(result_texts(other.block) + next_texts)
        if unnamed := [name for name in names if name not in words and tools.names.get(name, name) not in words]:
            message = "The result of a search for tools does not name a tool that it found."
            yield UNNAMED(message, sent=unnamed, sent_at=sent_at, received_at=received_at)


def places_of_found_tools(tools: ToolComparison) -> dict[int, Tolerance]:
    """The received texts that may be the gateway's own, since they tell of a tool that was found."""
    if tools.leg.is_native:
        return {}
    names = [name for found in tools.sent.settings.found_tools.values() for name in found]
    items = (item for item in tools.received.items if item.role != ASSISTANT)
    return {item.place: FOUND_IN_WORDS for item in items if any(name in item.text for name in names)}
