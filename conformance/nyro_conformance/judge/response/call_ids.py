"""The ids that a gateway makes up for calls, across the turns of one conversation."""

from collections.abc import Iterator

from nyro_conformance.judge.response.reading import ParsedResponse
from nyro_conformance.pointers import nodes
from nyro_conformance.rules import MUST, Change, Feature, Harm, RuleSet, Side, Violation
from nyro_ir import AiResponse, ToolUse

RULES = RuleSet(Side.RESPONSE, Feature.CALL_ID, Harm.BREAKAGE)
REUSED = RULES.add(
    "response.tool-call.id-reused",
    MUST,
    Change.INVALID,
    "An id that the gateway makes up is new to the conversation. Agents pair results by id, and Anthropic refuses a "
    "history that has one twice.",
    'the refusal "tool_use ids must be unique", and the runs of Claude Code in NVIDIA-NeMo/Switchyard#502',
    title="The gateway gives calls of different turns the same id",
)


def compare_call_ids(upstream: ParsedResponse, first: ParsedResponse, second: ParsedResponse) -> Iterator[Violation]:
    """`upstream` is its first response. An id that it issued twice is not the gateway's doing."""
    issued = _ids_on_the_wire(upstream)
    for call_id in sorted(_ids_on_the_wire(first) & _ids_on_the_wire(second)):
        if not any(own in call_id for own in issued):
            yield REUSED("A call has the id of a call in the turn before.", received=call_id)
            return


def _ids_on_the_wire(response: ParsedResponse) -> set[str]:
    """A decoder makes up the ids that a wire leaves out."""
    meaning = response.meaning()
    calls = [block for block in meaning.content if type(block) is ToolUse] if isinstance(meaning, AiResponse) else []
    texts = {value for _, value in nodes(response.json) if type(value) is str}
    return {call.id for call in calls if call.id in texts and call.id}
