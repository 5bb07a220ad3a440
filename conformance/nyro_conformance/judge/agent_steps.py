"""The steps that a real agent's run can fail. `nyro_conformance.agents` holds a run to them."""

from nyro_conformance.rules import MUST, Change, FaultKind, Feature, Harm, RuleSet, Side

RULES = RuleSet(Side.SERVER, Feature.MESSAGE, Harm.BREAKAGE, source="the same agent's run without a gateway")
_IN_THE_RESPONSE = FaultKind(side=Side.RESPONSE)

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
    title="The model is not offered the agent's tools",
    feature=Feature.TOOL,
    harm=Harm.MEANING,
    follows=[FaultKind(Feature.TOOL)],
)
NO_RESULT = RULES.add(
    "agent.result.lost",
    MUST,
    Change.LOST,
    "The agent runs each of the model's calls, and the model gets each result.",
    title="The result of an agent's call is missing",
    feature=Feature.TOOL_RESULT,
    harm=Harm.MEANING,
    follows=[
        FaultKind(Feature.TOOL_RESULT),
        FaultKind(Feature.TOOL_CALL),
        FaultKind(Feature.CALL_ID),
        _IN_THE_RESPONSE,
    ],
)
NO_IMAGE = RULES.add(
    "agent.image.lost",
    MUST,
    Change.LOST,
    "The model sees the image that the agent read for it.",
    title="The image that an agent read is missing",
    feature=Feature.MEDIA,
    harm=Harm.MEANING,
    follows=[FaultKind(Feature.MEDIA), FaultKind(Feature.TOOL_RESULT), FaultKind(Feature.TOOL_CALL)],
)
NO_SIGNATURE = RULES.add(
    "agent.signature.lost",
    MUST,
    Change.LOST,
    "The model gets its signatures back, if the agent returns any member that can carry one.",
    title="A signature does not come back through an agent",
    feature=Feature.SIGNATURE,
    harm=Harm.MEANING,
    follows=[FaultKind(Feature.SIGNATURE), FaultKind(Feature.REASONING)],
)
REPEATED = RULES.add(
    "agent.request.repeated",
    MUST,
    Change.INVENTED,
    "The agent takes each good answer, and need not ask again.",
    title="An agent has to ask again",
    harm=Harm.COST,
    follows=[_IN_THE_RESPONSE, FaultKind(change=Change.FAILED)],
)
NO_RECOVERY = RULES.add(
    "agent.retry.missing",
    MUST,
    Change.LOST,
    "A rate limit or a cut stream reaches the agent as one, so that it asks again.",
    title="An agent does not retry after a failure",
    feature=Feature.ERROR,
    follows=[FaultKind(Feature.ERROR), _IN_THE_RESPONSE],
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
    title="An agent does not print the answer",
    feature=Feature.TEXT,
    harm=Harm.MEANING,
    follows=[_IN_THE_RESPONSE],
)
