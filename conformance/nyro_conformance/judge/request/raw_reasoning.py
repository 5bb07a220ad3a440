"""The second turn of an open model, whose reasoning has no signature and goes back as text."""

from collections.abc import Iterator

from nyro_conformance.judge.carry import Leg
from nyro_conformance.judge.request.views import RequestView
from nyro_conformance.pointers import nodes
from nyro_conformance.rules import MUST, SHOULD, Change, Feature, Harm, RuleSet, Side, Violation
from nyro_ir.content import ContentBlock, Thinking, ToolUse

_SOURCE = "DeepSeek's guide to its thinking mode, quoted in carlrobertoh/ProxyAI#1214"
RULES = RuleSet(Side.REQUEST, Feature.REASONING, Harm.MEANING, source=_SOURCE)
LOST = RULES.add(
    "replay.reasoning.lost",
    MUST,
    Change.LOST,
    "A host that needs the reasoning before a call gets it back as reasoning, if the client has kept it.",
    title="The reasoning before a call does not come back to a host that needs it",
)
DIALECT_LOST = RULES.add(
    "replay.reasoning.dialect-lost",
    SHOULD,
    Change.LOST,
    "A server that wrote raw reasoning before a call gets it back. Some refuse the next turn without it.",
    title="An open model's reasoning does not come back with its call",
)
_FEATURE = "history.reasoning"


def compare_raw_reasoning(
    response: list[ContentBlock], sent: RequestView, received: RequestView, leg: Leg
) -> Iterator[Violation]:
    if leg.receiver.carry[_FEATURE] != "dialect" or not any(type(block) is ToolUse for block in response):
        return
    # A host that does not ask for it may refuse it.
    if leg.host is not None and not leg.host.has(_FEATURE):
        return
    rule = DIALECT_LOST if leg.host is None else LOST
    kept = "".join(node for _, node in nodes(sent.places.document) if type(node) is str)
    arrived = "".join(item.block.thinking for item in received.items if type(item.block) is Thinking)
    for block in response:
        if type(block) is Thinking and (text := block.thinking.strip()) in kept and text not in arrived:
            message = "The client sent back the model's reasoning, and the upstream did not get it as reasoning."
            yield rule(message, sent=text, sent_at=sent.at_block(block))
            return
