"""Saved reports, brought to one footing for each gateway."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from msgspec.structs import replace

from nyro_conformance.exceptions import SetupError
from nyro_conformance.reports.agent_runs import agent_of
from nyro_conformance.reports.saved import merge, missing_shards
from nyro_conformance.results import Outcome, Report, Result
from nyro_conformance.rules import MUST

Key = tuple[str, str, str]


@dataclass
class Gateway:
    whole: Report
    run: Report | None
    """The checks of the corpus."""
    agents: Report | None
    """The runs of real agents."""

    @cached_property
    def judged(self) -> dict[Key, Result]:
        """The checks of the corpus that have a verdict."""
        return {result.key: result for result in self.run.results if result.has_verdict} if self.run else {}

    @cached_property
    def routes(self) -> frozenset[str]:
        return frozenset(route for _, route, _ in self.judged)


def gateways_of(reports: Sequence[Report]) -> list[Gateway]:
    """Those with the most routes come first."""
    by_target: dict[str, list[Report]] = {}
    for report in reports:
        by_target.setdefault(report.target, []).append(_unexcused(report))
    gateways = [
        Gateway(merge(own), _part(own, lambda result: not agent_of(result)), _part(own, agent_of))
        for own in by_target.values()
    ]
    return sorted(gateways, key=lambda gateway: (-len(gateway.routes), gateway.whole.target.casefold()))


def _part(reports: Sequence[Report], has: Callable[[Result], object]) -> Report | None:
    parts = [replace(report, results=results) for report in reports if (results := list(filter(has, report.results)))]
    if not parts:
        return None
    merged = merge(parts)
    return replace(merged, missing=missing_shards(merged))


def _unexcused(report: Report) -> Report:
    """As if it had run with no known failures and without --strict, which are one team's choices."""
    if any(scope.profiles for scope in report.scopes):
        raise SetupError(
            f"a report of {report.target} comes from a run with --profile, which grades for one agent; "
            "give a run without it, and the page works out each profile"
        )
    return replace(report, results=list(map(_regraded, report.results)), strict=False, stale=[])


def _regraded(result: Result) -> Result:
    if result.outcome not in (Outcome.FAIL, Outcome.KNOWN):
        return result
    fails = any(finding.level == MUST for finding in result.findings)
    findings = [replace(finding, known=None) for finding in result.findings]
    return replace(result, findings=findings, outcome=Outcome.FAIL if fails else Outcome.PASS)
