"""Runs checks concurrently, and tells a fault in one check from a gateway that has died, hung or is cooling down."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Sequence
from typing import Any, TypeVar

from nyro_conformance.corpus.case import Check
from nyro_conformance.exceptions import SetupError
from nyro_conformance.exchange import Exchange, Failure
from nyro_conformance.harness.booking import Crowd
from nyro_conformance.harness.grading import grade, ungraded
from nyro_conformance.harness.probe import Diagnosis, State, diagnose, is_silent, probe_check
from nyro_conformance.harness.stage import Stage
from nyro_conformance.results import Outcome, Result
from nyro_conformance.routes import Mode, Route

T = TypeVar("T")
Done = Callable[[Check, Exchange], None]
_WATCH_SECONDS = 0.1
_WARM_UP_SECONDS = 1.0
_BATCH = 48
_COOLING = "the gateway keeps away from this upstream after an error, for longer than `cooldown_timeout`"


class Runner:
    """Its methods raise `SetupError` if the gateway dies or hangs. What was recorded until then stands."""

    def __init__(self, stage: Stage, *, strict: bool = False, keep_messages: bool = False) -> None:
        self._stage = stage
        self._strict = strict
        self._keep_messages = keep_messages
        self._diagnoses: dict[Route, Diagnosis] = {}
        self._working: Check | None = None
        """A probe that the gateway has answered. While it still does, the gateway is alive."""
        self._has_failed = False
        """The upstream has played a failure, after which a gateway may shun it."""

    async def probe(self, routes: Iterable[Route]) -> dict[Route, Diagnosis]:
        routes = list(dict.fromkeys(routes))
        new = [route for route in routes if route not in self._diagnoses]
        await self._watched(self._probe(new))
        # Some gateways answer their health check before they have read their models.
        if unreached := [route for route in new if self._diagnoses[route].state == State.NOT_REACHED]:
            await asyncio.sleep(_WARM_UP_SECONDS)
            await self._watched(self._probe(unreached))
        return {route: self._diagnoses[route] for route in routes}

    async def run(self, checks: Sequence[Check], record: Callable[[Result], None]) -> None:
        diagnoses = await self.probe(check.route for check in checks)
        possible = []
        for check in checks:
            diagnosis = diagnoses[check.route]
            if reason := self._stage.lacks(check) if diagnosis.state == State.WORKS else str(diagnosis):
                record(ungraded(check, Outcome.UNSUPPORTED, reason))
            else:
                possible.append(check)
        await self._watched(self._run(possible, record))

    async def _watched(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.ensure_future(work)
        try:
            while not task.done():
                await asyncio.wait([task], timeout=_WATCH_SECONDS)
                if ending := self._stage.ending():
                    raise self._stage.failure(f"{ending} during the run")
            task.result()
        finally:
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)

    async def _probe(self, routes: list[Route]) -> None:
        seen: dict[Route, dict[Mode, Diagnosis]] = {}
        for route in routes:
            if reason := self._stage.target.lacks(route):
                self._diagnoses[route] = Diagnosis(State.UNSUPPORTED, reason)
            else:
                seen[route] = {}

        def note(check: Check, exchange: Exchange) -> None:
            diagnosis = seen[check.route][check.mode] = diagnose(check.route, exchange)
            if not is_silent(exchange) and (self._working is None or diagnosis.state == State.WORKS):
                self._working = check

        probes = [probe_check(route, mode) for mode in Mode for route in seen]
        await self._exchange_all([check for check in probes if not self._stage.lacks(check)], note)
        for route, by_mode in seen.items():
            works = Diagnosis(State.WORKS)
            self._diagnoses[route] = works if works in by_mode.values() else by_mode[Mode.JSON]

    async def _run(self, checks: list[Check], record: Callable[[Result], None]) -> None:
        shunned: list[Check] = []

        def judged(check: Check, exchange: Exchange) -> None:
            record(grade(check, exchange, strict=self._strict, keep_messages=self._keep_messages))

        def done(check: Check, exchange: Exchange) -> None:
            if self._has_failed and not exchange.calls:
                shunned.append(check)
            else:
                judged(check, exchange)

        await self._exchange_all([check for check in checks if not _upsets(check)], done)
        self._has_failed |= any(map(_upsets, checks))
        await self._exchange_all(list(filter(_upsets, checks)), done)
        deadline = time.monotonic() + self._stage.target.cooldown_timeout

        async def retry(upstream: str) -> None:
            left = [check for check in shunned if check.route.upstream == upstream]
            for check in await self._after_cooldowns(left, judged, deadline):
                record(ungraded(check, Outcome.ERROR, _COOLING))

        await for_each({check.route.upstream for check in shunned}, retry, at_once=4)

    async def _after_cooldowns(self, checks: list[Check], judged: Done, deadline: float) -> list[Check]:
        """Gives back the checks that there was no time for. A batch is answered at once, so it costs one cooldown."""
        while checks and await self._recovers(checks[0].route, deadline):
            batch, checks = checks[:_BATCH], checks[_BATCH:]
            crowd = Crowd(len(batch))
            made = await asyncio.gather(*(self._stage.exchange(check, crowd=crowd) for check in batch))
            # If none got through just after the probe did, they are refused for what they are.
            refused = not any(exchange and exchange.calls for exchange in made)
            for check, exchange in zip(batch, made, strict=True):
                if exchange is None and refused:
                    await self._exchange_all([check], judged)
                elif exchange is not None and (exchange.calls or refused):
                    judged(check, exchange)
                else:
                    checks.append(check)
        return checks

    async def _recovers(self, route: Route, deadline: float) -> bool:
        probes = [probe_check(route, mode) for mode in Mode]
        while True:
            for probe in probes:
                if (exchange := await self._stage.exchange(probe)) is None or exchange.calls:
                    return True
            if time.monotonic() > deadline:
                return False
            await asyncio.sleep(_WATCH_SECONDS * 2)

    async def _exchange_all(self, checks: list[Check], done: Done) -> None:
        unmatched: list[Check] = []

        async def exchange(check: Check, alone: bool = False) -> None:
            made = await self._stage.exchange(check, alone=alone)
            if made is None or any(turn.is_unmatched for turn in made.turns()):
                unmatched.append(check)
                return
            if is_silent(made) and not (made.reply.failure == Failure.ABORTED and check.golden.case.script.abort):
                await self._confirm_alive(made)
            done(check, made)

        await for_each(checks, exchange, self._stage.target.concurrency)
        for check in unmatched:
            await exchange(check, alone=True)

    async def _confirm_alive(self, silent: Exchange) -> None:
        if self._working is None:
            if silent.reply.failure == Failure.ABORTED or silent.reply.status is not None:
                return
        else:
            again = await self._stage.exchange(self._working)
            if again is None or not is_silent(again):
                return
            silent = again
        if silent.reply.failure == Failure.TIMED_OUT:
            limit = self._stage.target.timeout
            raise self._stage.failure(f"hangs: it left the plainest request unanswered for {limit:g} s")
        # A process that has just died takes a moment to be seen as dead.
        await asyncio.sleep(_WATCH_SECONDS * 3)
        raise self._stage.failure("stopped answering during the run")


def _upsets(check: Check) -> bool:
    """A gateway may shun an upstream after such a check, so they run last."""
    return check.golden.case.answer.error is not None or check.golden.case.script.hang_up


async def for_each(items: Iterable[T], work: Callable[[T], Awaitable[None]], at_once: int) -> None:
    queue = iter(items)

    async def worker() -> None:
        for item in queue:
            await work(item)

    try:
        async with asyncio.TaskGroup() as workers:
            for _ in range(at_once):
                workers.create_task(worker())
    except* SetupError as errors:
        raise errors.exceptions[0] from None
