"""One Markdown page on many gateways, which may each serve other routes."""

from collections.abc import Collection, Iterable, Iterator, Sequence

from nyro_conformance.profiles import profiles
from nyro_conformance.reports import tally, wording
from nyro_conformance.reports.agent_grid import left_out
from nyro_conformance.reports.causes import Cause, causes_of
from nyro_conformance.reports.markup import code, prose, table
from nyro_conformance.reports.ranking import Standing
from nyro_conformance.reports.results_page.agents import agent_rows
from nyro_conformance.reports.results_page.runs import Gateway, gateways_of
from nyro_conformance.reports.results_page.shares import Row, groups_of, percentage, rows_by
from nyro_conformance.results import Report
from nyro_ir import Protocol

_FIRST_CAUSES = 10
_SHARES = (
    "A figure is the share of the row's checks that the gateway **fails**, so lower is better. The checks of a row are "
    "those that every gateway in it judged, so a library that lacks errors or some streams takes those out for all. "
    "A `-` marks one that judged none, or under half as many as another. A check fails by a `must` finding, even a "
    "known one, and a declined check does not fail. This is no ranking: one bug on a common path fails hundreds of "
    "checks."
)
_FEATURES = (
    "The figures are as above. Each table has one set of routes, and the gateways that serve all of them. "
    "Compare within a table, not across tables."
)
_AGENTS = (
    "The columns are upstreams. With **real runs**, the agent itself ran through the gateway. With **profile**, it did "
    "not: the cell is from the checks of what that agent sends and reads, and names the features with the most "
    "failures. A profile fails on any damage, even if the agent would finish its task."
)
_CAUSES = (
    "Each gateway's bugs, in the order in which to fix them. The counts are of its own routes, and not comparable."
)


def render_results(reports: Sequence[Report]) -> str:
    gateways = gateways_of(reports)
    parts = (_overview, _by_route, _by_feature, _by_agent, _first_causes)
    return "\n\n".join(block for part in parts for block in part(gateways)) + "\n"


def _overview(gateways: Sequence[Gateway]) -> Iterator[str]:
    yield "## What was run"
    rows = []
    for gateway in gateways:
        report = gateway.whole
        stamps = report.target_version, report.version, report.date and report.date.partition("T")[0]
        version, ours, day = (prose(stamp or "not saved") for stamp in stamps)
        routes = _routes_in_words(result.route for result in report.results if result.has_verdict)
        rows.append([_name(gateway), version, routes or "none", ours, day])
    yield table(["Gateway", "Version", "Routes, from client to upstream", "nyro-conformance", "Date"], rows)
    if len({gateway.whole.version for gateway in gateways}) > 1:
        yield "> These were not all judged by one version of nyro-conformance, so their rules may differ."
    for gateway in gateways:
        notices = tally.not_checked(gateway.run) if gateway.run else ["Only real agents were run."]
        if notices:
            yield f"> {_name(gateway)}: {' '.join(notices)}"


def _by_route(gateways: Sequence[Gateway]) -> Iterator[str]:
    gateways = [gateway for gateway in gateways if gateway.routes]
    routes = frozenset(route for gateway in gateways for route in gateway.routes)
    if routes:
        rows = rows_by(gateways, routes, lambda result: result.route)
        in_order = sorted(routes, key=lambda route: [_order(end) for end in route.split(":")])
        yield "## Route by gateway"
        yield _SHARES
        yield _shares("Route", gateways, [(_routes_in_words([route]), rows[route]) for route in in_order])


def _by_feature(gateways: Sequence[Gateway]) -> Iterator[str]:
    if groups := groups_of(gateways):
        yield "## Feature by gateway"
        yield _FEATURES
    for group in groups:
        rows = rows_by(group.gateways, group.routes, tally.feature_of)
        yield f"### Routes: {_routes_in_words(group.routes)}"
        yield _shares("Feature", group.gateways, [(prose(feature), rows[feature]) for feature in sorted(rows)])


def _shares(heading: str, gateways: Sequence[Gateway], rows: Sequence[tuple[str, Row]]) -> str:
    lines = [[name, f"{row.checks:,}", *(percentage(one, row.checks) for one in row.failing)] for name, row in rows]
    return table([heading, "Checks", *map(_name, gateways)], lines)


def _by_agent(gateways: Sequence[Gateway]) -> Iterator[str]:
    yield "## Agent by gateway"
    yield _AGENTS
    for gateway in gateways:
        if gateway.agents and (notice := left_out(gateway.agents)):
            yield f"> The real runs through {_name(gateway)} were narrowed. {notice}"
    for profile in profiles().values():
        rows = [(gateway, row) for gateway in gateways for row in agent_rows(gateway, profile)]
        upstreams = sorted({upstream for _, row in rows for upstream in row.by_upstream}, key=_order)
        lines = [
            [_name(gateway), row.basis, *(prose(row.by_upstream.get(one, "")) or "-" for one in upstreams)]
            for gateway, row in rows
        ]
        yield f"### {profile.title}"
        yield table(["Gateway", "From", *map(prose, upstreams)], lines) if rows else "None of its checks was judged."


def _first_causes(gateways: Sequence[Gateway]) -> Iterator[str]:
    yield "## First causes"
    yield _CAUSES
    for gateway in gateways:
        # Real runs would change the order, and only some gateways have them.
        causes = causes_of(gateway.run or gateway.whole)
        stops = {cause.id: cause.stops for cause in causes_of(gateway.agents)} if gateway.agents else {}
        yield f"### {_name(gateway)}"
        totals = [f"{tally.tally(gateway.judged.values()).sentence}."] if gateway.judged else []
        if causes:
            yield " ".join([*totals, f"{tally.count_causes(causes)}."])
            rows = [_cause(number, one, stops.get(one.id, [])) for number, one in enumerate(causes[:_FIRST_CAUSES], 1)]
            yield table(["", "What happens", "Side", "Reach", "Agents", "Cause"], rows)
        else:
            is_judged = any(result.has_verdict for result in gateway.whole.results)
            yield " ".join([*totals, "No check has a finding." if is_judged else "Nothing was checked."])


def _cause(number: int, cause: Cause, stops: Sequence[str]) -> list[str]:
    agents = [f"affects {', '.join(agent.title for agent in cause.agents)}"] if cause.agents else []
    agents += [f"stops {', '.join(stops)}"] if stops else []
    title = prose(cause.title) + (" (lesser)" if cause.standing == Standing.WARN else "")
    return [str(number), title, prose(cause.side), wording.group_extent(cause), "; ".join(agents), code(cause.id)]


def _name(gateway: Gateway) -> str:
    return prose(gateway.whole.target)


def _routes_in_words(routes: Iterable[str]) -> str:
    """Such as "anthropic, gemini → openai-chat; openai-chat → gemini". Clients with the same upstreams are joined."""
    upstreams: dict[str, set[str]] = {}
    for client, _, upstream in (route.partition(":") for route in routes):
        upstreams.setdefault(client, set()).add(upstream)
    clients: dict[frozenset[str], list[str]] = {}
    for client in sorted(upstreams, key=_order):
        clients.setdefault(frozenset(upstreams[client]), []).append(client)
    return "; ".join(_between(sources, targets) for targets, sources in clients.items())


def _between(clients: Collection[str], upstreams: Collection[str]) -> str:
    left, right = (", ".join(map(prose, sorted(ends, key=_order))) for ends in (clients, upstreams))
    return f"all {len(clients) ** 2} among {left}" if len(clients) > 1 and left == right else f"{left} → {right}"


def _order(end: str) -> tuple[int, str]:
    """An upstream at another host, and a protocol that this release lacks, come last."""
    known: list[str] = list(Protocol)
    return known.index(end) if end in known else len(known), end
