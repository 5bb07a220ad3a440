"""From an agent's run to a line of the report: the steps that failed, and what the judge found in each exchange."""

from collections.abc import Collection, Sequence

from msgspec.structs import replace

from nyro_conformance.agents.model import Turn
from nyro_conformance.agents.replay import replay_findings
from nyro_conformance.agents.session import Session
from nyro_conformance.agents.steps import FailedStep
from nyro_conformance.harness.grading import fails, grade
from nyro_conformance.judge import agent_steps
from nyro_conformance.judge.catalogue import rules_by_id
from nyro_conformance.judge.evidence import Finding, present
from nyro_conformance.judge.refusals import REFUSED, upstream_not_called
from nyro_conformance.results import Outcome, Result
from nyro_conformance.rules import FaultKind, Feature, Side, explains

_SPOILS_THE_REPLAY = [
    FaultKind(feature, side=Side.REQUEST) for feature in (Feature.SIGNATURE, Feature.REASONING, Feature.TOOL_CALL)
]


def grade_session(
    session: Session,
    failed: Sequence[FailedStep],
    excused: Collection[FailedStep],
    *,
    strict: bool,
    keep_messages: bool,
) -> Result:
    """`excused` are those of the failed steps that the agent fails without a gateway too."""
    judged = [_judge_turn(session, turn, failed) for turn in session.turns]
    if gap := session.gap or next((one.reason for one in judged if one.outcome == Outcome.ERROR), None):
        messages = [message for one in judged for message in one.messages]
        return Result(*session.task.key, Outcome.ERROR, [], gap, messages)
    result = Result(*session.task.key, Outcome.PASS, [], retries=sum(one.retries for one in judged))
    result.host = session.turns[0].exchange.host or None
    shown: set[int] = set()
    for step in failed:
        numbers = [number for number, turn in enumerate(session.turns) if any(turn is one for one in step.turns)]
        suspects = _suspects(step, [finding for number in numbers for finding in judged[number].findings])
        is_excused = any(step is one for one in excused)
        if loss := _allowed_loss(session, step, is_blamed=bool(suspects) and not is_excused):
            result.losses.append(loss)
        elif not is_excused:
            result.findings.append(_with_cause(present(step.violation), suspects))
            shown.update(numbers)
    for number, finding in _first_sightings(judged):
        result.findings.append(replace(finding, message=f"Request {number + 1}: {finding.message}"))
        shown.add(number)
    for number, one in enumerate(judged):
        if keep_messages or number in shown:
            result.messages += one.messages
    result.losses = list(dict.fromkeys([*result.losses, *(loss for one in judged for loss in one.losses)]))
    result.tolerances = sorted({name for one in judged for name in one.tolerances})
    if fails(result.findings, strict):
        result.outcome = Outcome.FAIL
    return result


def _judge_turn(session: Session, turn: Turn, failed: Sequence[FailedStep]) -> Result:
    result = grade(turn.check, turn.exchange, strict=False, keep_messages=True)
    if not explains((rules_by_id()[one.rule] for one in result.findings), _SPOILS_THE_REPLAY):
        result.findings += replay_findings(session, turn)
    # A refusal that the protocols allow is a fault all the same if it stops the agent.
    refusals = [step for step in failed if step.violation.rule is agent_steps.REFUSED]
    if result.outcome == Outcome.DECLINED and any(turn is one for step in refusals for one in step.turns):
        result.findings.append(present(upstream_not_called(turn.exchange, REFUSED)))
    return result


def _first_sightings(judged: list[Result]) -> list[tuple[int, Finding]]:
    """Each request repeats the one before it, and so does each fault in it."""
    firsts: dict[tuple[str, str | None], tuple[int, Finding]] = {}
    for number, one in enumerate(judged):
        for finding in one.findings:
            firsts.setdefault((finding.rule, finding.cause), (number, finding))
    return list(firsts.values())


def _suspects(step: FailedStep, findings: list[Finding]) -> list[Finding]:
    """Of the judge's findings in the step's own exchanges, those that explain its failure best. One for each cause."""
    for kind in step.violation.rule.follows:
        fitting = {one.cause: one for one in findings if explains([rules_by_id()[one.rule]], [kind])}
        if fitting:
            return list(fitting.values())
    return []


def _allowed_loss(session: Session, step: FailedStep, *, is_blamed: bool) -> str | None:
    rule = step.violation.rule
    if rule is agent_steps.NO_SIGNATURE and not session.task.agent.returns_signatures:
        return agent_steps.UNCARRIED_SIGNATURE
    if rule is agent_steps.NO_RECOVERY and not is_blamed:
        return agent_steps.GIVEN_UP
    return None


def _with_cause(finding: Finding, suspects: list[Finding]) -> Finding:
    """A step that several bugs can explain stays a cause of its own, since mending one may not mend it."""
    if not suspects:
        return finding
    if len(suspects) > 1:
        causes = ", ".join(one.cause or one.rule for one in suspects)
        return replace(finding, message=f"{finding.message} The cause is among {causes}.")
    (origin,) = suspects
    message = f"{finding.message} The cause is {origin.cause}."
    return replace(finding, message=message, cause=origin.cause, title=origin.title)
