"""Runs agents through a gateway, one at a time, and gives each task a result."""

import asyncio
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from nyro_conformance.agents.grading import grade_session
from nyro_conformance.agents.session import Session, Task, run_session
from nyro_conformance.agents.steps import FailedStep, failed_steps
from nyro_conformance.corpus.case import Check, Golden
from nyro_conformance.corpus.generation import small_talk
from nyro_conformance.exchange import Reply, Request
from nyro_conformance.harness.cooldowns import STILL_COOLING
from nyro_conformance.harness.driver import Driver
from nyro_conformance.harness.gateway.target import Upstream
from nyro_conformance.harness.probe import Diagnosis, probe_check
from nyro_conformance.harness.upstream.pending import PendingCheck
from nyro_conformance.harness.upstream.server import play_pending
from nyro_conformance.judge import agent_steps
from nyro_conformance.protocols.registry import spec_of
from nyro_conformance.results import Outcome, Result
from nyro_conformance.routes import Mode, Route
from nyro_conformance.rules import MUST

_COOLDOWN_POLL_SECONDS = 1
_TRY_LATER = (429, 503)


class _NoGateway(Driver):
    """The agent talks to the scripted upstream in its own protocol."""

    async def send(self, check: Check, pending: PendingCheck, request: Request) -> Reply:
        play_pending(pending, check.route.client, request)
        return pending.calls[-1].reply


@dataclass
class AgentRunner:
    """Its methods raise `SetupError` if the gateway dies, or an agent does not start."""

    driver: Driver
    programs: Mapping[str, Path]
    seconds: float
    """For each run of an agent."""
    strict: bool = False
    keep_messages: bool = False
    _controls: dict[str, list[FailedStep]] = field(default_factory=dict)
    _has_played_failure: bool = False

    async def run(
        self, tasks: Sequence[Task], diagnoses: Mapping[Route, Diagnosis], record: Callable[[Result], None]
    ) -> None:
        # A failure may start a cooldown, so those come last.
        for task in sorted(tasks, key=lambda task: task.scenario.has_failures):
            diagnosis = diagnoses[task.route]
            if diagnosis.outcome is not None:
                record(Result(*task.key, diagnosis.outcome, [], str(diagnosis)))
            elif reason := self._lacks(task):
                record(Result(*task.key, Outcome.UNSUPPORTED, [], reason))
            elif self._has_played_failure and not await self._has_cooled_down(task.route):
                record(Result(*task.key, Outcome.ERROR, [], STILL_COOLING))
            else:
                record(await self._result_of(task))

    def _lacks(self, task: Task) -> str | None:
        check = probe_check(task.route, Mode.STREAM)
        if task.scenario.has_failures:
            case = check.golden.case
            golden = Golden(task.case, replace(case, script=replace(case.script, abort=True)), {})
            check = check._replace(golden=golden)
        return self.driver.lacks(check)

    async def _has_cooled_down(self, route: Route) -> bool:
        deadline = time.monotonic() + self.driver.target.cooldown_timeout
        while time.monotonic() < deadline:
            exchange = await self.driver.exchange(probe_check(route), alone=True)
            self._check_gateway()
            if exchange is not None and exchange.calls:
                return True
            await asyncio.sleep(_COOLDOWN_POLL_SECONDS)
        return False

    def _check_gateway(self) -> None:
        if ending := self.driver.ending():
            raise self.driver.failure(f"{ending} during the run")

    async def _result_of(self, task: Task) -> Result:
        session = await run_session(task, self.programs[task.agent.name], self.driver, self.seconds)
        self._check_gateway()
        self._has_played_failure |= task.scenario.has_failures
        result = await self._graded(_without_cooldown(session))
        secrets = self.driver.secrets
        for turn in session.turns:
            secrets.learn_from(turn.exchange)
        return secrets.hide_in_result(result, small_talk())

    async def _graded(self, session: Session) -> Result:
        """A failed step counts only if it is the gateway's doing."""
        failed, name = failed_steps(session), session.task.agent.name
        grade = partial(grade_session, session, failed, strict=self.strict, keep_messages=self.keep_messages)
        result = grade(excused=())
        broken = {finding.rule for finding in result.findings if finding.level == MUST}
        blamed = [one for one in failed if one.violation.rule.id in broken]
        if not blamed:
            return result
        if session.is_late and broken == {failed[-1].violation.rule.id}:
            reason = f"{name} did not finish, and the judge found no fault. {session.ending} See --timeout."
            return Result(*result.key, Outcome.ERROR, [], reason, result.messages)
        control = {one.key for one in await self._control(session.task)}
        shared = [one for one in blamed if one.key in control]
        # To give up after an upstream's failure is the agent's right, so that run still has a verdict.
        if len(shared) == len(blamed) and shared[0].violation.rule is not agent_steps.NO_RECOVERY:
            reason = f"{name} fails here without a gateway too. {shared[0].violation.message}"
            return Result(*result.key, Outcome.ERROR, [], reason, result.messages)
        return grade(excused=shared) if shared else result

    async def _control(self, task: Task) -> list[FailedStep]:
        if task.case not in self._controls:
            protocol = task.agent.protocol
            upstreams = {protocol: Upstream(spec_of(protocol).endpoints.unlisted_model)}
            target = replace(self.driver.target, upstreams=upstreams)
            direct = _NoGateway(target, self.driver.upstream, self.driver.secrets)
            task = task._replace(route=Route(protocol, protocol))
            session = await run_session(task, self.programs[task.agent.name], direct, self.seconds)
            self._controls[task.case] = failed_steps(session)
        return self._controls[task.case]


def _without_cooldown(session: Session) -> Session:
    """After an upstream's failure a gateway may turn requests away for a while. Those are not judged."""
    turns, has_failed = [], False
    for turn in session.turns:
        calls = turn.exchange.calls
        if calls or not has_failed or turn.exchange.reply.status not in _TRY_LATER:
            turns.append(turn)
        has_failed |= bool(calls) and turn.check.golden.case.answer.error is not None
    return session._replace(turns=turns)
