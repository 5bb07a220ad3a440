"""Which steps of a run failed. The agent's exit status is no verdict: it is often 0 after a silent loss."""

from collections.abc import Iterator
from typing import NamedTuple

import nyro_ir as ir
from nyro_conformance.agents.model import Turn
from nyro_conformance.agents.scenarios import ANSWER, Kind, Step, Use
from nyro_conformance.agents.session import Session
from nyro_conformance.framing import parsed
from nyro_conformance.harness.upstream.tool_calls import is_offered
from nyro_conformance.judge import agent_steps as rules
from nyro_conformance.judge.request.conversation import flatten
from nyro_conformance.judge.response.reading import parse_response
from nyro_conformance.protocols.registry import spec_of
from nyro_conformance.rules import Violation

_SURVIVABLE = (rules.NO_IMAGE, rules.NO_SIGNATURE, rules.REPEATED)


class FailedStep(NamedTuple):
    violation: Violation
    place: int
    """Of the step in its scenario."""
    turns: tuple[Turn, ...]
    """Those that show it."""

    @property
    def key(self) -> tuple[str, int]:
        return self.violation.rule.id, self.place


def failed_steps(session: Session) -> list[FailedStep]:
    """In the order of the run, one for each rule, up to the first that the task does not survive."""
    failed: list[FailedStep] = []
    if session.gap:
        return failed
    for one in _all_failed(session):
        if all(one.violation.rule is not other.violation.rule for other in failed):
            failed.append(one)
        if one.violation.rule not in _SURVIVABLE:
            break
    return failed


def _all_failed(session: Session) -> Iterator[FailedStep]:
    steps = session.task.scenario.steps
    by_step = [[turn for turn in session.turns if turn.place == place] for place in range(len(steps))]
    if not any(by_step):
        yield _never_began(session)
        return
    for place, (step, turns) in enumerate(zip(steps, by_step, strict=True)):
        if step.is_optional and not turns:
            continue
        following = by_step[place + 1] if place + 1 < len(steps) else []
        shown = (turns[-1], *following[-1:])
        if len(turns) > 1 and turns[-1].is_answered and step.kind in (Kind.CALLS, Kind.ANSWER):
            message = f"{_name(step)}: the agent had to ask {len(turns)} times."
            yield FailedStep(rules.REPEATED(message), place, (turns[0],))
        for violation in _check_step(session, step, turns[-1], following[-1] if following else None):
            # A summary is asked for because of the token counts of the step before.
            causes = (by_step[place - 1][-1],) if violation.rule is rules.NO_COMPACTION and place else ()
            yield FailedStep(violation, place, (*causes, *shown))
        if not following:
            return


def _never_began(session: Session) -> FailedStep:
    """Some agents begin with a side request, such as for the choice of a model."""
    last = session.turns[-1]
    if not last.is_answered:
        return FailedStep(_refused(last), 0, (last,))
    return FailedStep(rules.NO_ANSWER(f"The agent never began its task. {session.ending}"), 0, (last,))


def _check_step(session: Session, step: Step, turn: Turn, following: Turn | None) -> Iterator[Violation]:
    if step.is_failure and turn.exchange.calls:
        if following is None:
            message = f"{_name(step)}: the agent did not ask again. {session.ending}"
            yield rules.NO_RECOVERY(message, received=session.answer)
    elif not turn.is_answered:
        yield _refused(turn)
    elif step.kind == Kind.CALLS:
        yield from _check_calls(session, step, turn, following)
    elif step.kind == Kind.SUMMARY and following is None:
        yield rules.NO_COMPACTION(f"The context was full, and the agent did not go on from a summary. {session.ending}")
    elif step.kind == Kind.ANSWER and ANSWER not in session.answer:
        message = f"The agent did not print the model's answer. {session.ending}"
        yield rules.NO_ANSWER(message, sent=ANSWER, received=session.answer)


def _refused(turn: Turn) -> Violation:
    reply = turn.exchange.reply
    how = f"no answer ({reply.failure})" if reply.status is None else f"the status {reply.status}"
    where = "" if turn.exchange.calls else ", and never reached the upstream"
    told = parsed(reply.body) or reply.body.decode("utf-8", "replace")
    return rules.REFUSED(f"The agent's request got {how}{where}.", received=told)


def _check_calls(session: Session, step: Step, turn: Turn, following: Turn | None) -> Iterator[Violation]:
    case, received = turn.check.golden.case, _received(turn)
    for block in case.answer.content:
        if type(block) is ir.ToolUse and received is not None and not is_offered(block, case.request, received):
            counts = len(ir.effective_tools(case.request)), len(ir.effective_tools(received))
            yield rules.NO_TOOLS(f"The model was not offered {block.name}. Of {counts[0]} tools, it got {counts[1]}.")
    if following is None:
        yield rules.NO_RESULT(f"{_name(step)}: the agent sent no result. {session.ending}")
    elif following.exchange.calls and not step.fills_context:
        # A request may hold the model to one call.
        said = turn.call.said or case.answer
        yield from _check_results(step.uses[: sum(type(block) is ir.ToolUse for block in said.content)], following)
        yield from _check_signature(step, turn, following)


def _check_results(uses: tuple[Use, ...], turn: Turn) -> Iterator[Violation]:
    for number, use in enumerate(uses, 1):
        if use.word is None:
            if not _has_image(_received(turn)):
                yield rules.NO_IMAGE(f"The image is missing: {_who_lost(_has_image(turn.check.golden.case.request))}.")
        elif use.word.encode() not in turn.call.request.body:
            who = _who_lost(use.word.encode() in turn.exchange.request.body)
            yield rules.NO_RESULT(f"The result of call {number} of {len(uses)} is missing: {who}.", sent=use.word)


def _who_lost(was_sent: bool) -> str:
    return "the agent sent it, and the upstream did not get it" if was_sent else "the agent did not send it"


def _check_signature(step: Step, turn: Turn, following: Turn) -> Iterator[Violation]:
    """A vendor that was not asked to think has signed nothing."""
    call, body = turn.call, following.call.request.body
    signatures = {block.signature for block in turn.check.golden.case.answer.content if block.signature}
    if stored := spec_of(call.protocol).requests.stored_turns:
        signatures -= stored.named_signatures(parse_response(call.protocol, call.reply).payloads, parsed(body))
    for signature in signatures:
        if signature.encode() in call.reply.body and signature.encode() not in body:
            yield rules.NO_SIGNATURE(f"{_name(step)}: the signature did not come back to the model.", sent=signature)


def _received(turn: Turn) -> ir.AiRequest | None:
    """None if the upstream's request cannot be read, which the judge reports."""
    call = turn.call
    try:
        return ir.decode_request(call.protocol, call.request.body, path=call.request.path)
    except ir.DecodeError:
        return None


def _has_image(request: ir.AiRequest | None) -> bool:
    """Agents encode an image anew, so any will do. The judge compares the bytes."""
    return request is not None and any(type(item.block) is ir.Image for item in flatten(request))


def _name(step: Step) -> str:
    names = {
        Kind.CALLS: "After parallel calls" if len(step.uses) > 1 else "After a call",
        Kind.RATE_LIMIT: "After a 429",
        Kind.CUT: "After a cut stream",
        Kind.SUMMARY: "After the summary",
        Kind.ANSWER: "For the final answer",
    }
    return names[step.kind]
