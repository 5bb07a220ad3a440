"""Whether a coding agent works through a gateway, on each upstream."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from nyro_conformance.profiles import Profile
from nyro_conformance.reports import tally, wording
from nyro_conformance.reports.agent_grid import cells
from nyro_conformance.reports.results_page.runs import Gateway
from nyro_conformance.results import Outcome, Report, Result


class AgentRow(NamedTuple):
    basis: str
    by_upstream: dict[str, str]


def agent_rows(gateway: Gateway, profile: Profile) -> Iterator[AgentRow]:
    """The real agent's runs, and then its profile on the upstreams that those leave out."""
    ran = cells(gateway.agents).get(profile.name, {}) if gateway.agents else {}
    real = {upstream: cell.text for upstream, cell in ran.items() if cell.text != Outcome.UNSUPPORTED}
    if real:
        yield AgentRow("real runs", real)
    graded = _by_profile(gateway.run, profile) if gateway.run else {}
    if rest := {upstream: text for upstream, text in graded.items() if upstream not in real}:
        yield AgentRow("profile", rest)


def _by_profile(report: Report, profile: Profile) -> dict[str, str]:
    by_upstream: dict[str, list[Result]] = defaultdict(list)
    for result in report.results:
        if profile.selects(result.key):
            by_upstream[result.route.partition(":")[2]].append(profile.graded(result, strict=False))
    is_narrowed = bool(report.missing or set(tally.narrowing_options(report)) - {"--route"})
    return {
        upstream: _verdict(results, is_narrowed=is_narrowed)
        for upstream, results in by_upstream.items()
        if any(result.has_verdict for result in results)
    }


def _verdict(results: Sequence[Result], *, is_narrowed: bool) -> str:
    if failing := Counter(tally.feature_of(result) for result in results if result.outcome == Outcome.FAIL):
        return f"fails in {wording.listing([feature for feature, _ in failing.most_common()])}"
    is_whole = not is_narrowed and all(result.has_verdict for result in results)
    return "passes" if is_whole else "passes the part that was checked"
