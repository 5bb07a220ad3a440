"""The turns of a check, whatever stands between the client and the scripted upstream."""

import asyncio
from abc import ABC, abstractmethod
from dataclasses import dataclass, field

from nyro_conformance.corpus.case import MEDIA_URL, Check
from nyro_conformance.corpus.generation import second_answer, without_quirks
from nyro_conformance.exceptions import SetupError
from nyro_conformance.exchange import CallKind, Exchange, Keys, Reply, Request, UpstreamCall
from nyro_conformance.harness.client.requests import ask
from nyro_conformance.harness.client.second_turn import second_request
from nyro_conformance.harness.gateway.secrets import Secrets
from nyro_conformance.harness.gateway.target import Target
from nyro_conformance.harness.upstream.pending import Crowd, PendingCheck
from nyro_conformance.harness.upstream.server import ScriptedUpstream
from nyro_conformance.routes import Route


@dataclass
class Driver(ABC):
    target: Target
    upstream: ScriptedUpstream
    secrets: Secrets
    _first_calls: dict[Route, UpstreamCall] = field(default_factory=dict, init=False)

    @abstractmethod
    async def send(self, check: Check, pending: PendingCheck, request: Request) -> Reply:
        """The calls that the request causes are added to `pending.calls`."""

    def lacks(self, check: Check) -> str | None:
        """Why a check cannot run here, as far as that is known without trying."""
        if reason := self.target.lacks(check.route):
            return reason
        is_side_call = check.golden.case.call != CallKind.GENERATION
        return "a host is played only for generation" if is_side_call and self._host_of(check) else None

    def _host_of(self, check: Check) -> str:
        return self.target.upstreams[check.route.table].host

    def keys_to_judge(self) -> Keys:
        return Keys()

    def ending(self) -> str | None:
        """How the gateway's process ended, if it has."""
        return None

    async def restart(self) -> None:
        """Only a gateway that we start can be asked for it."""
        raise NotImplementedError

    def failure(self, what: str) -> SetupError:
        return SetupError(f"{self.target.name} {what}.")

    async def exchange(self, check: Check, *, alone: bool = False, crowd: Crowd | None = None) -> Exchange | None:
        """All that a check sends and gets. None if it has no text for a nonce, and does not run `alone`.

        Checks that share a `crowd` get their upstream's responses at the same moment.
        """
        case = check.golden.case
        callers = 1 if alone else case.script.crowd
        crowd = crowd or Crowd(callers)
        first, *others = await asyncio.gather(*(self._converse(check, crowd, alone) for _ in range(callers)))
        if first is None or None in others:
            return None
        first.copies += filter(None, others)
        if case.tolerance:
            first.control = await self.exchange(check._replace(golden=without_quirks(check.golden)), alone=alone)
        return first

    async def relay(self, check: Check, request: Request) -> Exchange:
        """One turn with a request that another client wrote. It has no nonce, so nothing else may be under way."""
        with self.upstream.expecting(self._pending(check, Crowd(1)), alone=True) as pending:
            return await self._turn(check, pending, request)

    def _pending(self, check: Check, crowd: Crowd) -> PendingCheck:
        return PendingCheck(
            check.golden, crowd, self.target.timeout, upstream=check.route.upstream, host=self._host_of(check)
        )

    async def _converse(self, check: Check, crowd: Crowd, alone: bool) -> Exchange | None:
        case = check.golden.case
        with self.upstream.expecting(self._pending(check, crowd), alone=alone) as pending:
            model = self.target.upstreams[check.route.table].model
            request, has_nonce = ask(check, model, pending.nonce, self.upstream.media_url, pending.identifiers)
            if not (has_nonce or alone):
                return None
            first = await self._turn(check, pending, request)
            if first.calls and first.reply.is_success and first.reply.failure is None:
                first.copies = [await self._turn(check, pending, request) for _ in range(case.script.repeats - 1)]
                if case.sequel and (second := second_request(check.route.client, case.sequel, first)):
                    pending.golden = second_answer(check.golden)
                    first.sequel = await self._turn(check, pending, second)
        return first

    async def _turn(self, check: Check, pending: PendingCheck, request: Request) -> Exchange:
        calls = pending.calls = []
        unserved = pending.unserved = []
        strays_before = self.upstream.stray_count
        reply = await self.send(check, pending, request)
        stand_ins = {pending.nonce: "", self.upstream.media_url: MEDIA_URL} | pending.identifiers.stand_ins
        turn = Exchange(request, reply, calls, stand_ins, pending.nonce, keys=self.keys_to_judge(), host=pending.host)
        if pending.gap:
            turn.gap = pending.gap
            return turn
        if not calls:
            turn.earlier_call = self._first_calls.get(check.route)
        elif calls[-1].kind == CallKind.GENERATION:
            self._first_calls.setdefault(check.route, calls[-1])
        if check.golden.case.call != CallKind.GENERATION:
            # Each vendor's own way to count or to list is served, so a call that was not is no gap of ours.
            turn.is_unmatched = not calls and self.upstream.stray_count > strays_before
            return turn
        if calls and (reply.is_success or pending.golden.case.answer.error):
            self.upstream.unserved.note_survived(unserved)
            return turn
        turn.gap = self.upstream.unserved.gap(unserved, reply)
        if calls or turn.gap:
            return turn
        if self.upstream.stray_count > strays_before or self.upstream.unserved.needed(unserved):
            turn.is_unmatched, turn.stray = True, self.upstream.stray_quoted_in(reply)
        return turn
