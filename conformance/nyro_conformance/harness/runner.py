"""Runs checks concurrently, and tells a fault in one check from a gateway that has died or hung."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import TypeVar

from nyro_conformance.corpus.case import Check
from nyro_conformance.exceptions import SetupError
from nyro_conformance.exchange import Exchange, Failure
from nyro_conformance.harness.grading import grade, ungraded
from nyro_conformance.harness.probe import is_silent, obstacle, probe_check
from nyro_conformance.harness.rig import Rig, rigged
from nyro_conformance.harness.target import Target
from nyro_conformance.results import Outcome, Result
from nyro_conformance.routes import Mode, Route

T = TypeVar("T")
_WATCH_SECONDS = 0.1


async def run_checks(
    target: Target, checks: Sequence[Check], record: Callable[[Result], None], *, strict: bool = False
) -> None:
    """Raises `SetupError` if the gateway does not start, dies or hangs. What was recorded until then stands."""
    async with rigged(target) as rig:
        work = asyncio.ensure_future(_Run(rig, record, strict).check_all(checks))
        try:
            while not work.done():
                await asyncio.wait([work], timeout=_WATCH_SECONDS)
                if ending := rig.ending():
                    raise rig.failure(f"{ending} during the run")
            work.result()
        finally:
            work.cancel()
            await asyncio.gather(work, return_exceptions=True)


class _Run:
    def __init__(self, rig: Rig, record: Callable[[Result], None], strict: bool) -> None:
        self._rig = rig
        self._record = record
        self._strict = strict
        self._working: Check | None = None
        """A probe that the gateway has answered. While it still does, the gateway is alive."""

    async def check_all(self, checks: Sequence[Check]) -> None:
        obstacles = await self._probe(list(dict.fromkeys(check.route for check in checks)))
        for check in checks:
            if check.route in obstacles:
                self._record(ungraded(check, Outcome.UNSUPPORTED, obstacles[check.route]))
        # A gateway may shun an upstream for a while after an error, which must not be blamed on another case.
        possible = [check for check in checks if check.route not in obstacles]
        for failing in (False, True):
            group = [check for check in possible if (check.golden.case.answer.error is not None) == failing]
            await self._exchange_all(group, lambda check, done: self._record(grade(check, done, strict=self._strict)))

    async def _probe(self, routes: list[Route]) -> dict[Route, str]:
        obstacles = {route: reason for route in routes if (reason := self._rig.target.lacks(route))}
        seen: dict[Route, list[str | None]] = {route: [] for route in routes if route not in obstacles}

        def note(check: Check, exchange: Exchange) -> None:
            seen[check.route].append(obstacle(check.route, exchange))
            if not is_silent(exchange) and (self._working is None or seen[check.route][-1] is None):
                self._working = check

        await self._exchange_all([probe_check(route, mode) for mode in Mode for route in seen], note)
        return obstacles | {route: reasons[0] for route, reasons in seen.items() if reasons[0] and all(reasons)}

    async def _exchange_all(self, checks: list[Check], done: Callable[[Check, Exchange], None]) -> None:
        unmatched: list[Check] = []

        async def exchange(check: Check, alone: bool = False) -> None:
            made = await self._rig.exchange(check, alone=alone)
            if made is None:
                unmatched.append(check)
                return
            if is_silent(made) and not (made.reply.failure == Failure.ABORTED and check.golden.case.script.abort):
                await self._confirm_alive(made)
            done(check, made)

        await for_each(checks, exchange, self._rig.target.concurrency)
        for check in unmatched:
            await exchange(check, alone=True)

    async def _confirm_alive(self, silent: Exchange) -> None:
        if self._working is None:
            if silent.reply.failure == Failure.ABORTED or silent.reply.status is not None:
                return
        else:
            again = await self._rig.exchange(self._working)
            if again is None or not is_silent(again):
                return
            silent = again
        if silent.reply.failure == Failure.TIMED_OUT:
            raise self._rig.failure(
                f"hangs: it left the plainest request unanswered for {self._rig.target.timeout:g} s"
            )
        # A process that has just died takes a moment to be seen as dead.
        await asyncio.sleep(_WATCH_SECONDS * 3)
        raise self._rig.failure("stopped answering during the run")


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
