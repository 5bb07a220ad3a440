"""The steps that a real agent's run can fail. `nyro_conformance.agents` holds a run to them.

The `follows` of a step are the faults that can explain its failure, the likeliest first.
"""

from nyro_conformance.rules import MUST, Change, FaultKind, Feature, Harm, RuleSet, Side

RULES = RuleSet(Side.SERVER, Feature.MESSAGE, Harm.BREAKAGE, source="the same agent's run without a gateway")
_BROKEN_RESPONSE = [
    *(FaultKind(feature, side=Side.RESPONSE) for feature in (Feature.MESSAGE, Feature.STREAM, Feature.SHAPE)),
    FaultKind(Feature.STOP),
    FaultKind(Feature.ROLE, side=Side.RESPONSE),
    FaultKind(Feature.TRANSPORT),
]

UNCARRIED_SIGNATURE = "A signature did not come back: the agent returns no member that can carry one."
GIVEN_UP = "The agent gave up after an upstream's failure that the gateway passed on rightly."
"""These two are allowed losses, in the place of a failed step."""

REFUSED = RULES.add(
    "agent.refused",
    MUST,
    Change.FAILED,
    "An agent's request reaches the upstream, and gets its answer.",
    title="An agent's request is refused",
    follows=[FaultKind(change=Change.FAILED)],
)
NO_TOOLS = RULES.add(
    "agent.tool.lost",
    MUST,
    Change.LOST,
    "The model is offered the agent's tools.",
    title="The model is not offered an agent's tools",
    feature=Feature.TOOL,
    harm=Harm.MEANING,
    follows=[FaultKind(Feature.TOOL, Change.LOST), FaultKind(Feature.TOOL)],
)
NO_RESULT = RULES.add(
    "agent.result.lost",
    MUST,
    Change.LOST,
    "The agent runs each of the model's calls, and the model gets each result.",
    title="The model does not get the result of its call",
    feature=Feature.TOOL_RESULT,
    harm=Harm.MEANING,
    follows=[
        FaultKind(Feature.TOOL_CALL, side=Side.RESPONSE),
        FaultKind(Feature.TOOL_RESULT),
        FaultKind(Feature.TOOL_CALL),
        FaultKind(Feature.CALL_ID),
        *_BROKEN_RESPONSE,
    ],
)
NO_IMAGE = RULES.add(
    "agent.image.lost",
    MUST,
    Change.LOST,
    "The model sees the image that the agent read for it.",
    title="The model does not see the image that an agent read",
    feature=Feature.MEDIA,
    harm=Harm.MEANING,
    follows=[FaultKind(Feature.MEDIA), FaultKind(Feature.TOOL_RESULT), FaultKind(Feature.TOOL_CALL)],
)
NO_SIGNATURE = RULES.add(
    "agent.signature.lost",
    MUST,
    Change.LOST,
    "The model gets its signatures back, if the agent returns any member that can carry one.",
    title="The model's signature does not come back through an agent",
    feature=Feature.SIGNATURE,
    harm=Harm.MEANING,
    follows=[FaultKind(Feature.SIGNATURE), FaultKind(Feature.REASONING)],
)
REPEATED = RULES.add(
    "agent.request.repeated",
    MUST,
    Change.INVENTED,
    "The agent takes each good answer, and need not ask again.",
    title="An agent has to ask again for a good answer",
    harm=Harm.COST,
    follows=[*_BROKEN_RESPONSE, FaultKind(change=Change.FAILED)],
)
NO_RECOVERY = RULES.add(
    "agent.retry.missing",
    MUST,
    Change.LOST,
    "A rate limit or a cut stream reaches the agent as one, so that it asks again.",
    title="An agent does not ask again after an upstream's failure",
    feature=Feature.ERROR,
    follows=[FaultKind(Feature.ERROR), *_BROKEN_RESPONSE],
)
NO_COMPACTION = RULES.add(
    "agent.compaction.missing",
    MUST,
    Change.LOST,
    "The agent learns that its context is full, and goes on from a summary.",
    title="An agent does not compact a full context",
    feature=Feature.USAGE,
    follows=[FaultKind(Feature.USAGE), FaultKind(Feature.TEXT)],
)
NO_ANSWER = RULES.add(
    "agent.answer.lost",
    MUST,
    Change.LOST,
    "The agent prints the model's final answer, whole.",
    title="An agent does not print the model's answer",
    feature=Feature.TEXT,
    harm=Harm.MEANING,
    follows=[FaultKind(Feature.TEXT, side=Side.RESPONSE), *_BROKEN_RESPONSE],
)
