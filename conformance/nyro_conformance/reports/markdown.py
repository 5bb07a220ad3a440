"""Markdown for a CI job's summary."""

from collections.abc import Iterable, Iterator, Sequence

from nyro_conformance.older_reports import grouped_alike
from nyro_conformance.reports import tally, wording
from nyro_conformance.reports.agent_grid import agents_grid, is_of_agents, left_out
from nyro_conformance.reports.causes import Cause, causes_of
from nyro_conformance.reports.commands import show_command
from nyro_conformance.reports.markup import code, labelled, prose, table
from nyro_conformance.reports.news import news_rows
from nyro_conformance.reports.ranking import Standing
from nyro_conformance.results import Report

# GitHub shows no summary at all if it is over 1 MiB.
MAX_BYTES = 1_000_000
_CUT = "_The rest does not fit in a job summary. The HTML report has it._"
_IN_FULL = 10


def render_markdown(reports: Sequence[Report]) -> str:
    parts = [_gateway(report) for report in reports]
    if len(reports) > 1:
        parts.insert(0, _comparison(reports))
    return "\n\n".join(block for part in parts for block in _within(part, MAX_BYTES // len(parts))) + "\n"


def _within(blocks: Iterable[str], room: int) -> Iterator[str]:
    """Whole blocks, so that a cut never leaves a fence open. The worst findings come first, so they stay."""
    room -= len(_CUT) + 2
    for block in blocks:
        room -= len(block.encode()) + 2
        if room < 0:
            yield _CUT
            return
        yield block


def _comparison(reports: Sequence[Report]) -> Iterator[str]:
    yield "## Gateways compared"
    yield "\n".join(f"- {code(report.target)}: {tally.tally(report.results).sentence}" for report in reports)
    if rows := tally.compare_causes([causes_of(report) for report in grouped_alike(reports)]):
        yield table(
            ["Cause", *(code(report.target) for report in reports)],
            [[prose(cause.title), *(str(checks or "-") for checks in counts)] for cause, counts in rows],
        )


def _gateway(report: Report) -> Iterator[str]:
    mark = "❌" if report.exit_status() else "✅"
    yield f"## {mark} {code(report.target)} {tally.verdict(report)}: {tally.tally(report.results).sentence}"
    yield prose(tally.circumstances(report))
    yield from (f"> {notice}" for notice in tally.notices(report))
    yield from _agents(report)
    if not is_of_agents(report):
        yield _grid(report)
        if report.hosted_upstreams():
            yield _hosts_grid(report)
    causes = causes_of(report)
    new = [cause for cause in causes if cause.standing != Standing.KNOWN]
    if causes:
        yield f"### {tally.count_causes(causes)}"
    yield from (_cause(number, cause, report) for number, cause in enumerate(new[:_IN_FULL], 1))
    yield from _list(
        "The other causes",
        [
            [one.standing.upper(), prose(one.title), prose(one.side), wording.reach(one), code(one.id)]
            for one in new[_IN_FULL:]
        ],
        ["", "What happens", "Side", "Reach", "Cause"],
    )
    yield from _list(
        "Known failures that no longer occur",
        [
            [code(name), code(wording.listing(wording.scopes(entries))), code(entries[0].reason)]
            for name, entries in tally.stale_by_name(report).items()
        ],
        ["Cause", "Listed for", "Reason"],
    )
    yield from _list("No verdict", _unjudged(report), ["Outcome", "Extent", "Routes", "Reason"])
    yield from _list(
        "Known failures",
        [[code(one.id), wording.group_extent(one), code(wording.known_reasons(one))] for one in causes[len(new) :]],
        ["Cause", "Extent", "Reason"],
    )
    yield from _list(
        "Allowed losses",
        [[code(loss), wording.extent(results)] for loss, results in tally.allowed_losses(report).items()],
        ["Lost", "Extent"],
    )


def _unjudged(report: Report) -> list[list[str]]:
    rows = []
    for (outcome, reason), results in tally.unjudged(report).items():
        routes = wording.fold_routes((result.route for result in results), report.protocols())
        rows.append([outcome, wording.extent(results), code(routes), code(reason)])
    return rows


def _agents(report: Report) -> Iterator[str]:
    upstreams, rows = agents_grid(report)
    if not rows:
        return
    grid = [[agent, *(prose(cell.text) for cell in row)] for agent, row in rows.items()]
    yield table(["agent", *map(prose, upstreams)], grid)
    if notice := left_out(report):
        yield notice


def _grid(report: Report) -> str:
    ends, routes = report.protocols(), tally.by_route(report.results)
    grid = [[client, *(routes[f"{client}:{upstream}"].cell for upstream in ends)] for client in ends]
    return table(["client ↓ upstream →", *ends], grid)


def _hosts_grid(report: Report) -> str:
    ends, routes = report.protocols(), tally.by_route(report.results)
    grid = [[code(one), *(routes[f"{client}:{one}"].cell for client in ends)] for one in report.hosted_upstreams()]
    return table(["upstream ↓ client →", *ends], grid)


def _cause(number: int, cause: Cause, report: Report) -> str:
    finding = cause.example.finding
    where = [
        ("example", wording.check_name(cause.example.result)),
        ("routes", wording.fold_routes(cause.routes, cause.protocols)),
    ]
    where += wording.stop_rows(cause)
    rows = wording.finding_rows(finding, where=[*where, *news_rows(cause, report), ("cause", cause.id)])
    if show := show_command(finding, None):
        rows[-1] = ("more", show)
    head = f"**{number}. {cause.standing.upper()}** {prose(cause.title)} ({prose(cause.side)}): {wording.reach(cause)}"
    return f"{head}\n\n{labelled(rows)}"


def _list(heading: str, rows: Sequence[Sequence[str]], headings: Sequence[str]) -> Iterator[str]:
    if rows:
        yield f"### {heading}"
        yield table(headings, rows)
