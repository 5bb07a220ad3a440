"""The runs of real agents among a report's results, and the step at which a finding stops one."""

from collections.abc import Iterable

from nyro_conformance.agents.programs import AGENTS
from nyro_conformance.judge import agent_steps
from nyro_conformance.judge.catalogue import rules_by_id
from nyro_conformance.judge.evidence import Finding
from nyro_conformance.results import Result
from nyro_conformance.rules import MUST, Harm, Side

_STEPS = {
    agent_steps.REFUSED.id: "refused",
    agent_steps.NO_TOOLS.id: "no tools offered",
    agent_steps.NO_RESULT.id: "a result missing",
    agent_steps.NO_IMAGE.id: "the image missing",
    agent_steps.NO_SIGNATURE.id: "a signature missing",
    agent_steps.REPEATED.id: "a request repeated",
    agent_steps.NO_RECOVERY.id: "no retry",
    agent_steps.NO_COMPACTION.id: "no compaction",
    agent_steps.NO_ANSWER.id: "the answer not printed",
}


def stopped_by(cause: str, results: Iterable[Result]) -> list[str]:
    """The agents that the cause makes fail, such as "codex (no tools offered)"."""
    stopped = []
    for result in filter(agent_of, results):
        if step := next(filter(None, (step_of(one) for one in result.findings if one.cause == cause)), None):
            stopped.append(f"{agent_of(result)} ({step})")
    return list(dict.fromkeys(stopped))


def agent_of(result: Result) -> str | None:
    agent, *rest = result.case.split("/")
    return agent if agent in AGENTS and len(rest) == 2 else None


def step_of(finding: Finding) -> str | None:
    """The scripted upstream answers any request, so the judge has to tell which ones a vendor would refuse."""
    rule = rules_by_id().get(finding.rule)
    if rule is not None and (finding.level, rule.side, rule.harm) == (MUST, Side.REQUEST, Harm.BREAKAGE):
        return "a request that the vendor would refuse"
    return _STEPS.get(finding.rule)
