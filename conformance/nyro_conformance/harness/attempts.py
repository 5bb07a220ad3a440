"""Sends checks side by side, and sends alone those whose first attempt may say more of the load than of the gateway."""

import asyncio
from collections import Counter, deque
from collections.abc import Awaitable, Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from nyro_conformance.corpus.case import Check
from nyro_conformance.exceptions import SetupError
from nyro_conformance.exchange import Exchange, Failure
from nyro_conformance.harness.driver import Driver
from nyro_conformance.results import Repeat

T = TypeVar("T")
_DYING_SECONDS = 0.3
"""A process that has just died takes a moment to be seen as dead."""
_CONVINCING_STALLS = 3
_SILENT_PROBES = 2
"""One silence proves nothing, since this process may have been the one that stood still."""


@dataclass
class Attempt:
    check: Check
    exchange: Exchange
    """The one to judge."""
    repeat: Repeat | None = None
    """Why it is not the first."""
    late: Exchange | None = None
    """The earlier one, in which a deadline passed."""


Done = Callable[[Attempt], Awaitable[None]]


class Attempts:
    """Its methods raise `SetupError` if the gateway hangs or stops answering."""

    def __init__(self, driver: Driver) -> None:
        self._driver = driver
        self._concurrency = driver.target.concurrency
        self.working: Check | None = None
        """A probe that the gateway has answered. While it still does, the gateway is alive."""
        self._has_queued = False
        """A check was late among others and on time alone."""
        self._stalls: Counter[object] = Counter()
        """Checks that were late alone too, by their case and by their route and mode."""

    async def make(self, checks: Iterable[Check], done: Done) -> None:
        waiting = deque(checks)
        unmatched: list[tuple[Check, Exchange | None]] = []
        late: list[tuple[Check, Exchange]] = []

        def until_one_is_late() -> Iterator[Check]:
            while waiting and not late:
                yield waiting.popleft()

        async def attempt(check: Check) -> None:
            exchange = await self._driver.exchange(check)
            if exchange is None or unmatched_turn(exchange):
                unmatched.append((check, exchange))
            elif is_late(exchange) and not self._is_expected_late(check):
                late.append((check, exchange))
            else:
                await self._finish(Attempt(check, exchange), done)

        while waiting:
            await for_each(until_one_is_late(), attempt, self._concurrency)
            await self._repeat_late(late, done)
            late.clear()
        for check, first in unmatched:
            await self._finish(await self.alone(check, first), done)

    async def alone(self, check: Check, first: Exchange | None) -> Attempt:
        """Sends a check by itself, and keeps what its `first` attempt showed. Nothing else may be in flight."""
        exchange = await self._driver.exchange(check, alone=True)
        assert exchange is not None
        if first is None:
            return Attempt(check, exchange)
        exchange.in_company = unmatched_turn(first)
        if exchange.in_company is None and is_late(first) and not is_late(exchange):
            return Attempt(check, exchange, Repeat.LATE, first)
        return Attempt(check, exchange)

    async def _repeat_late(self, late: list[tuple[Check, Exchange]], done: Done) -> None:
        has_queued = False
        for check, first in late:
            # The gateway may still be working through requests that we have given up on.
            await self._confirm_alive()
            if self._is_expected_late(check):
                await done(Attempt(check, first))
                continue
            attempt = await self.alone(check, first)
            if attempt.repeat == Repeat.LATE:
                has_queued = self._has_queued = True
            else:
                self._stalls.update(_kinds(check))
            await self._finish(attempt, done)
        if has_queued:
            self._concurrency = max(1, self._concurrency // 2)

    def _is_expected_late(self, check: Check) -> bool:
        """A gateway that never ends a stream on some route would otherwise cost a timeout for each case in turn."""
        return not self._has_queued and any(self._stalls[kind] >= _CONVINCING_STALLS for kind in _kinds(check))

    async def _finish(self, attempt: Attempt, done: Done) -> None:
        reply = attempt.exchange.reply
        was_aborted_by_us = reply.failure == Failure.ABORTED and attempt.check.golden.case.script.abort
        if is_silent(attempt.exchange) and not was_aborted_by_us:
            if self.working is not None:
                await self._confirm_alive()
            elif reply.status is None and reply.failure != Failure.ABORTED:
                raise await self._lifeless(attempt.exchange)
        await done(attempt)

    async def _confirm_alive(self) -> None:
        if self.working is None:
            return
        upstream, silences = self._driver.upstream, 0
        for _ in range(_SILENT_PROBES + 2 * self._driver.target.concurrency):
            calls_before = upstream.call_count
            probe = await self._driver.exchange(self.working)
            if probe is None or not is_silent(probe):
                return
            is_serving_others = upstream.call_count - calls_before > len(probe.calls)
            silences = 0 if is_serving_others else silences + 1
            if silences == _SILENT_PROBES:
                break
        assert probe is not None
        raise await self._lifeless(probe)

    async def _lifeless(self, silent: Exchange) -> SetupError:
        if silent.reply.failure == Failure.TIMED_OUT:
            limit = self._driver.target.timeout
            return self._driver.failure(
                f"hangs: it left the plainest request unanswered for {limit:g} s. "
                "If it is only slow, raise `timeout` or lower `concurrency` in the target file"
            )
        await asyncio.sleep(_DYING_SECONDS)
        return self._driver.failure("stopped answering during the run")


def unmatched_turn(exchange: Exchange) -> Exchange | None:
    return next((turn for turn in exchange.turns() if turn.is_unmatched), None)


def is_late(exchange: Exchange) -> bool:
    """Whether any of its deadlines passed."""
    for turn in exchange.turns():
        if turn.reply.failure == Failure.TIMED_OUT or any(call.held_in_vain or call.left_open for call in turn.calls):
            return True
    return False


def is_silent(exchange: Exchange) -> bool:
    return exchange.reply.failure in (Failure.TIMED_OUT, Failure.UNREACHABLE, Failure.ABORTED)


def _kinds(check: Check) -> list[object]:
    return [check.golden.id, (check.route, check.mode)]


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
