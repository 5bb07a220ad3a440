"""Runs checks: probes their routes, sends those that can be sent, and gives each of them a result."""

import asyncio
from collections.abc import Callable, Coroutine, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from nyro_conformance.corpus.case import Check
from nyro_conformance.exchange import Exchange
from nyro_conformance.harness.attempts import Attempt, Attempts, is_silent
from nyro_conformance.harness.background import in_background
from nyro_conformance.harness.cooldowns import STILL_COOLING, Cooldowns, may_start_cooldown
from nyro_conformance.harness.driver import Driver
from nyro_conformance.harness.grading import grade_attempt, ungraded
from nyro_conformance.harness.probe import Diagnosis, State, diagnose, for_both_modes, probe_check, settled
from nyro_conformance.results import Outcome, Result
from nyro_conformance.routes import Mode, Route

_WATCH_SECONDS = 0.1
_WARM_UP_SECONDS = 1.0
_QUICKLY_JUDGED_BYTES = 1 << 15


class Runner:
    """Its methods raise `SetupError` if the gateway dies or hangs. What was recorded until then stands.

    `required` has the routes that must work, each with the words that say why.
    """

    def __init__(
        self,
        driver: Driver,
        *,
        required: Mapping[Route, str] | None = None,
        strict: bool = False,
        keep_messages: bool = False,
    ) -> None:
        self._driver = driver
        self._required = required or {}
        self._grade = partial(grade_attempt, strict=strict, keep_messages=keep_messages)
        self._attempts = Attempts(driver)
        self._secrets = driver.secrets
        self._diagnoses: dict[Route, Diagnosis] = {}
        self._damaged_probes: dict[Route, Exchange] = {}
        """Probes whose text was lost at first. A probe has no result, so the route's next check answers for it."""
        self._has_played_failure = False

    async def probe(self, routes: Iterable[Route]) -> dict[Route, Diagnosis]:
        routes = list(dict.fromkeys(routes))
        new = [route for route in routes if route not in self._diagnoses]
        await self._watched(self._probe(new))
        # Some gateways answer their health check before they have read their models.
        if unreached := [route for route in new if self._diagnoses[route].state == State.NOT_REACHED]:
            await asyncio.sleep(_WARM_UP_SECONDS)
            await self._watched(self._probe(unreached))
        diagnoses = settled(self._diagnoses, self._required, self._driver.target)
        return {route: diagnoses[route] for route in routes}

    async def run(self, checks: Sequence[Check], record: Callable[[Result], None]) -> None:
        diagnoses = await self.probe(check.route for check in checks)
        possible = []
        for check in checks:
            diagnosis = diagnoses[check.route]
            if diagnosis.outcome is not None:
                record(ungraded(check, diagnosis.outcome, str(diagnosis)))
            elif reason := self._driver.lacks(check):
                record(ungraded(check, Outcome.UNSUPPORTED, reason))
            else:
                possible.append(check)
        await self._watched(self._run(possible, record))

    async def _watched(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.ensure_future(work)
        try:
            while not task.done():
                await asyncio.wait([task], timeout=_WATCH_SECONDS)
                if ending := self._driver.ending():
                    raise self._driver.failure(f"{ending} during the run")
            task.result()
        finally:
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)

    async def _probe(self, routes: list[Route]) -> None:
        seen: dict[Route, dict[Mode, Diagnosis]] = {}
        for route in routes:
            if reason := self._driver.target.lacks(route):
                self._diagnoses[route] = Diagnosis(State.UNSUPPORTED, reason)
            else:
                seen[route] = {}

        async def note(attempt: Attempt) -> None:
            check, exchange = attempt.check, attempt.exchange
            self._secrets.learn_from(exchange)
            diagnosis = diagnose(check, exchange)
            seen[check.route][check.mode] = diagnosis._replace(seen=self._secrets.hide(diagnosis.seen))
            if not is_silent(exchange) and (self._attempts.working is None or diagnosis.state == State.WORKS):
                self._attempts.working = check
            if exchange.in_company is not None and exchange.in_company.stray is not None:
                self._damaged_probes[check.route] = exchange.in_company

        probes = [probe_check(route, mode) for mode in Mode for route in seen]
        await self._attempts.make([check for check in probes if not self._driver.lacks(check)], note)
        for route, by_mode in seen.items():
            self._diagnoses[route] = for_both_modes([by_mode[mode] for mode in Mode if mode in by_mode])

    async def _run(self, checks: list[Check], record: Callable[[Result], None]) -> None:
        refused: list[Check] = []

        async def judge(attempt: Attempt) -> None:
            record(await self._result_of(attempt))

        async def judge_unless_cooling(attempt: Attempt) -> None:
            exchange = attempt.exchange
            if self._has_played_failure and exchange.in_company is not None and exchange.in_company.stray is None:
                # Nothing shows that the stray call was this check's, and a cooldown explains its refusal as well.
                exchange.in_company = None
            if self._has_played_failure and not exchange.calls and not is_silent(exchange):
                refused.append(attempt.check)
            else:
                await judge(attempt)

        failures = [check for check in checks if may_start_cooldown(check)]
        await self._attempts.make([check for check in checks if not may_start_cooldown(check)], judge_unless_cooling)
        self._has_played_failure |= bool(failures)
        await self._attempts.make(failures, judge_unless_cooling)
        for check in await Cooldowns(self._driver, self._attempts, judge).repeat(refused):
            record(ungraded(check, Outcome.ERROR, STILL_COOLING))

    async def _result_of(self, attempt: Attempt) -> Result:
        exchange = attempt.exchange
        if exchange.calls and exchange.in_company is None:
            exchange.in_company = self._damaged_probes.pop(attempt.check.route, None)
        self._secrets.learn_from(exchange)

        def result() -> Result:
            return self._secrets.hide_in_result(self._grade(attempt), attempt.check.golden)

        return result() if _size(exchange) < _QUICKLY_JUDGED_BYTES else await in_background(result)


def _size(exchange: Exchange) -> int:
    size = 0
    for turn in exchange.turns():
        size += len(turn.reply.body) + sum(len(call.request.body) for call in turn.calls)
    return size
