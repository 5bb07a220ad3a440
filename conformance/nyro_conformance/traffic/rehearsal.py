"""Which routes can carry a drafted case: those on which the reference gateway passes it."""

import asyncio
from collections import defaultdict
from itertools import combinations, product

from nyro_conformance.corpus.selection import expand
from nyro_conformance.harness.plan import Plan
from nyro_conformance.harness.runner import Runner
from nyro_conformance.results import Outcome, Result
from nyro_conformance.routes import Route
from nyro_conformance.rules import MUST
from nyro_conformance.traffic.drafting import Draft
from nyro_ir.protocol import Protocol


def rehearse(drafts: list[Draft]) -> None:
    """Narrows each draft's clients and upstreams, and notes why."""
    obstacles: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))

    def record(result: Result) -> None:
        if result.outcome != Outcome.PASS:
            rules = {finding.rule for finding in result.findings if finding.level == MUST}
            obstacles[result.case][result.route] |= rules or {result.reason or str(result.outcome)}

    async def run() -> None:
        async with Plan("reference").opened() as driver:
            await Runner(driver).run(expand([draft.golden for draft in drafts]), record)

    asyncio.run(run())
    for draft in drafts:
        if draft.id in obstacles:
            narrow(draft, obstacles[draft.id])


def narrow(draft: Draft, obstacles: dict[str, set[str]]) -> None:
    """A case runs on every pair of its clients and upstreams, so the largest such set with no obstacle stays."""
    case, native = draft.case, str(Route(draft.protocol, draft.protocol))

    def free_routes(choice: tuple[list[Protocol], list[Protocol]]) -> int:
        routes = {str(Route(*pair)) for pair in product(*choice)}
        return len(routes) if obstacles.keys().isdisjoint(routes - {native}) else 0

    choices = product(_subsets(case.clients, draft.protocol), _subsets(case.upstreams, draft.protocol))
    case.clients, case.upstreams = max(choices, key=free_routes)
    if native in obstacles:
        draft.notes.append(f"even the reference gateway fails it on {native}: {', '.join(sorted(obstacles[native]))}")
    if reasons := sorted({reason for route, found in obstacles.items() if route != native for reason in found}):
        draft.notes.append(f"routes that the reference gateway cannot carry it on are left out: {', '.join(reasons)}")


def _subsets(protocols: list[Protocol], kept: Protocol) -> list[list[Protocol]]:
    sizes = range(1, len(protocols) + 1)
    return [list(subset) for size in sizes for subset in combinations(protocols, size) if kept in subset]
