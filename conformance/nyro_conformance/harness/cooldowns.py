"""Waiting out a gateway that keeps away from an upstream for a while after an error."""

import asyncio
import time

from nyro_conformance.corpus.case import Check
from nyro_conformance.exchange import Exchange
from nyro_conformance.harness.attempts import Attempt, Attempts, Done, for_each, is_late
from nyro_conformance.harness.driver import Driver
from nyro_conformance.harness.probe import probe_check
from nyro_conformance.harness.upstream.pending import Crowd
from nyro_conformance.results import Repeat
from nyro_conformance.routes import Mode, Route

STILL_COOLING = "the gateway keeps away from this upstream after an error, for longer than `cooldown_timeout`"
_POLL_SECONDS = 0.2
_BATCH = 48


def may_start_cooldown(check: Check) -> bool:
    return check.golden.case.answer.error is not None or check.golden.case.script.hang_up


class Cooldowns:
    """Repeats checks that were refused after the upstream had played a failure, for at most `cooldown_timeout`."""

    def __init__(self, driver: Driver, attempts: Attempts, done: Done) -> None:
        self._driver, self._attempts, self._done = driver, attempts, done
        self._deadline = time.monotonic() + driver.target.cooldown_timeout
        self._to_send_alone: list[tuple[Check, Exchange | None]] = []
        self._given_up: list[Check] = []
        self._may_restart = driver.target.restart_on_cooldown

    async def repeat(self, refused: list[Check]) -> list[Check]:
        """Gives back the checks that there was no time for."""
        upstreams = dict.fromkeys(check.route.table for check in refused)
        groups = [[check for check in refused if check.route.table == upstream] for upstream in upstreams]
        await for_each(groups, self._repeat_in_batches, 1 if self._may_restart else len(groups))
        for check, first in self._to_send_alone:
            if await self._recovers(check.route):
                await self._finish(await self._attempts.alone(check, first))
            else:
                self._given_up.append(check)
        return self._given_up

    async def _repeat_in_batches(self, checks: list[Check]) -> None:
        """The upstream answers a batch at one moment, so a batch of errors costs one cooldown."""
        while checks and await self._recovers(checks[0].route):
            batch, checks = checks[:_BATCH], checks[_BATCH:]
            crowd = Crowd(len(batch))
            made = await asyncio.gather(*(self._driver.exchange(check, crowd=crowd) for check in batch))
            # If none got through just after the probe did, they are refused for what they are.
            is_cooling = any(exchange and exchange.calls for exchange in made)
            for check, exchange in zip(batch, made, strict=True):
                if exchange is None or exchange.stray is not None or is_late(exchange):
                    self._to_send_alone.append((check, exchange))
                elif exchange.calls:
                    await self._finish(Attempt(check, exchange))
                elif is_cooling:
                    checks.append(check)
                elif exchange.is_unmatched:
                    self._to_send_alone.append((check, None))
                else:
                    await self._finish(Attempt(check, exchange))
        self._given_up += checks

    async def _finish(self, attempt: Attempt) -> None:
        if attempt.exchange.calls and attempt.repeat is None:
            attempt.repeat = Repeat.COOLDOWN
        await self._done(attempt)

    async def _recovers(self, route: Route) -> bool:
        while True:
            for mode in Mode:
                exchange = await self._driver.exchange(probe_check(route, mode))
                if exchange is None or exchange.calls:
                    return True
            if time.monotonic() > self._deadline:
                return False
            await (self._driver.restart() if self._may_restart else asyncio.sleep(_POLL_SECONDS))
