"""From an agent's run to a line of the report: the steps that failed, and what the judge found in each exchange."""

from collections.abc import Sequence

from msgspec.structs import replace

from nyro_conformance.agents.model import Turn
from nyro_conformance.agents.session import Session
from nyro_conformance.agents.steps import FailedStep
from nyro_conformance.harness.grading import grade
from nyro_conformance.judge import agent_steps
from nyro_conformance.judge.catalogue import rules_by_id
from nyro_conformance.judge.evidence import Finding, present
from nyro_conformance.results import Outcome, Result
from nyro_conformance.rules import MUST, explains


def grade_session(session: Session, failed: Sequence[FailedStep], *, strict: bool, keep_messages: bool) -> Result:
    judged = [_judge_turn(turn) for turn in session.turns]
    if gap := session.gap or next((one.reason for one in judged if one.outcome == Outcome.ERROR), None):
        messages = [message for one in judged for message in one.messages]
        return Result(*session.task.key, Outcome.ERROR, [], gap, messages)
    result = Result(*session.task.key, Outcome.PASS, [], retries=sum(one.retries for one in judged))
    shown: set[int] = set()
    for step in failed:
        numbers = [number for number, turn in enumerate(session.turns) if any(turn is one for one in step.turns)]
        causes = _causes(step, [finding for number in numbers for finding in judged[number].findings])
        if loss := _allowed_loss(session, step, causes):
            result.losses.append(loss)
        else:
            result.findings.append(_with_causes(present(step.violation), causes))
            shown.update(numbers)
    for number, one in enumerate(judged):
        # Each request repeats the one before it, and so does each fault in it.
        reported = {finding.rule for finding in result.findings}
        if new := [finding for finding in one.findings if finding.rule not in reported]:
            result.findings += [replace(finding, message=f"Request {number + 1}: {finding.message}") for finding in new]
            shown.add(number)
    for number, one in enumerate(judged):
        if keep_messages or number in shown:
            result.messages += one.messages
    result.losses = list(dict.fromkeys([*result.losses, *(loss for one in judged for loss in one.losses)]))
    result.tolerances = sorted({name for one in judged for name in one.tolerances})
    if any(strict or finding.level == MUST for finding in result.findings):
        result.outcome = Outcome.FAIL
    return result


def _judge_turn(turn: Turn) -> Result:
    return grade(turn.check, turn.exchange, strict=False, keep_messages=True)


def _causes(step: FailedStep, findings: list[Finding]) -> list[str]:
    """The rules that the judge found broken in the step's own exchanges, and that can explain its failure."""
    broken = dict.fromkeys(finding.rule for finding in findings)
    return [rule for rule in broken if explains([rules_by_id()[rule]], step.violation.rule.follows)]


def _allowed_loss(session: Session, step: FailedStep, causes: list[str]) -> str | None:
    rule = step.violation.rule
    if rule is agent_steps.NO_SIGNATURE and not session.task.agent.returns_signatures:
        return agent_steps.UNCARRIED_SIGNATURE
    if rule is agent_steps.NO_RECOVERY and not causes:
        return agent_steps.GIVEN_UP
    return None


def _with_causes(finding: Finding, causes: list[str]) -> Finding:
    return replace(finding, message=f"{finding.message} See {', '.join(causes)}.") if causes else finding
