"""The judge on trial: every faulty variant of the reference gateway must be caught, and every benign one pass."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace
from typing import NamedTuple

import msgspec

from nyro_conformance.corpus.case import Check
from nyro_conformance.exchange import Exchange
from nyro_conformance.harness.attempts import Attempt, Attempts, for_each, unmatched_turn
from nyro_conformance.harness.gateway.running import RunningGateway, running_gateway
from nyro_conformance.harness.gateway.target import Target, Upstream, load_target
from nyro_conformance.harness.grading import grade_attempt
from nyro_conformance.hosts.table import hosted_routes, hosts
from nyro_conformance.results import Outcome, Result
from nyro_conformance.rules import MUST
from nyro_conformance.selftest.variants import VARIANT_HEADER, variant_named
from nyro_conformance.selftest.variants.keys import CLIENT_KEY, UPSTREAM_KEY
from nyro_conformance.selftest.variants.variant import Variant, is_among, is_in

_START = ["${python}", "-m", "nyro_conformance.selftest", "--port", "${port}", "--upstream", "${upstream}"]
_TIMEOUT_SECONDS = 12
_MOST_CAUSES = 2
_FEWEST = 16
"""A benign variant that touches few checks gets about so many of them."""


class Trial(NamedTuple):
    variant: Variant
    results: list[Result]

    @property
    def causes(self) -> set[str]:
        return {finding.cause or finding.rule for result in self.results for finding in result.findings}

    def flaws(self) -> list[str]:
        """Why the judge got this variant wrong, if it did."""
        if not self.results:
            return ["no check is in its `on`"]
        flaws = []
        for result in self.results:
            found = {finding.rule: finding for finding in result.findings}
            if result.outcome == Outcome.ERROR:
                flaws.append(f"{' '.join(result.key)}: {result.reason}")
            elif self.variant.rule is None:
                alarms = (finding for finding in found.values() if finding.level == MUST)
                flaws += [f"{' '.join(result.key)}: {alarm.rule}: {alarm.message}" for alarm in alarms]
            elif self.variant.rule not in found:
                flaws.append(f"{' '.join(result.key)}: found {', '.join(found) or 'nothing'}")
        if self.variant.rule and len(self.causes) > _MOST_CAUSES:
            flaws.append(f"one fault gives the causes {', '.join(sorted(self.causes))}")
        return flaws


def checks_for(variant: Variant, checks: Sequence[Check], every: int) -> list[Check]:
    """A fault must be caught on all the checks that it names. A benign variant gets one in `every` of its checks."""
    if hosted := [scope.routes for scope in variant.on if "@" in scope.routes]:
        routes = [route for route in hosted_routes() if is_among(str(route), ",".join(hosted))]
        checks = [one._replace(route=route) for route in routes for one in checks if tuple(one.route) == tuple(route)]
    chosen = [check for check in checks if is_in(variant.on, check.golden.id, str(check.route), check.mode)]
    chosen = [check for check in chosen if check.golden.case.call == variant.call]
    step = 1 if variant.rule else max(1, min(every, len(chosen) // _FEWEST))
    # Each variant starts elsewhere, so that together they reach more of the corpus.
    return chosen[sum(variant.name.encode()) % step :: step]


async def run_trials(work: Sequence[tuple[Variant, list[Check]]], advance: Callable[[Outcome], None]) -> list[Trial]:
    target = msgspec.structs.replace(load_target("reference"), start=_START, timeout=_TIMEOUT_SECONDS)
    trials = {variant.name: Trial(variant, []) for variant, _ in work}
    async with running_gateway(target) as gateway:
        unmatched: list[tuple[Variant, Check, Exchange | None]] = []

        def record(variant: Variant, attempt: Attempt) -> None:
            result = grade_attempt(attempt, strict=False)
            trials[variant.name].results.append(result)
            advance(result.outcome)

        async def run(item: tuple[Variant, Check]) -> None:
            variant, check = item
            exchange = await _asking_for(gateway, variant).exchange(check)
            if exchange is None or unmatched_turn(exchange):
                unmatched.append((variant, check, exchange))
            else:
                record(variant, Attempt(check, exchange))

        await for_each([(variant, check) for variant, checks in work for check in checks], run, target.concurrency * 2)
        for variant, check, first in unmatched:
            record(variant, await Attempts(_asking_for(gateway, variant)).alone(check, first))
    return list(trials.values())


def target_of(name: str) -> Target:
    """One variant as a target."""
    target = msgspec.structs.replace(load_target("reference"), name=name, start=_START)
    return _with_variant(target, variant_named(name))


def _with_variant(target: Target, variant: Variant) -> Target:
    headers = {VARIANT_HEADER: variant.name}
    upstreams = {name: Upstream(variant.model_for(name), headers) for name in target.upstreams}
    if any("@" in scope.routes for scope in variant.on):
        upstreams |= {host.end: Upstream(variant.model_for(host.end), headers, host.name) for host in hosts()}
    return msgspec.structs.replace(target, upstreams=upstreams)


def _asking_for(gateway: RunningGateway, variant: Variant) -> RunningGateway:
    gateway = replace(gateway, target=_with_variant(gateway.target, variant))
    # A benign relay passes its client's key on, which is right for a target that has none of its own.
    if variant.rule:
        gateway.instance = copy(gateway.instance)
        gateway.instance.key, gateway.instance.upstream_key = CLIENT_KEY, UPSTREAM_KEY
    return gateway
