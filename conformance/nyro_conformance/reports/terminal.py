"""The report in a terminal: the verdict, the grid of routes, the first causes, and the totals."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from nyro_conformance.older_reports import grouped_alike
from nyro_conformance.plain_text import clip, printable
from nyro_conformance.protocols.registry import spec_of
from nyro_conformance.reports import tally, wording
from nyro_conformance.reports.agent_grid import Cell, agents_grid, is_of_agents, left_out
from nyro_conformance.reports.causes import Cause, causes_of
from nyro_conformance.reports.commands import command, show_command
from nyro_conformance.reports.news import news_rows
from nyro_conformance.reports.ranking import Standing
from nyro_conformance.results import Outcome, Report

STYLES = {
    "fail": "bold red",
    "error": "bold red",
    "stale": "bold red",
    "failed": "bold red",
    "incomplete": "bold red",
    "broke": "bold red",
    "new": "bold red",
    "spread": "bold red",
    "warn": "bold yellow",
    "known": "bold blue",
    "pass": "bold green",
    "declined": "bold green",
    "passed": "bold green",
    "mended": "bold green",
    "narrowed": "bold green",
    "uncovered": "bold yellow",
}
_AGENT_STYLES = {"pass": "green", "warn": "yellow", "known": "blue", "fail": "red", "error": "red", "none": "dim"}
_COLUMN_GAP = 2
_STALE = "It no longer occurs there. `run --update-known` takes it out of the known-failures file."
_FULL_HEADINGS = 4
"""So many protocols' names fit in 80 columns."""
_LISTED_REASONS = 10
_REASON_WIDTH = 1000
_LISTED = 10


def print_report(console: Console, report: Report, *, saved: Path | None = None, all_causes: bool = False) -> None:
    """`saved` is the file that holds the report, if one does."""
    saved = saved if saved and not saved.is_relative_to("/dev") else None
    print_line(console, title(tally.verdict(report), report.target, tally.circumstances(report)))
    _print_notices(console, report)
    console.print()
    if not is_of_agents(report):
        _print_routes(console, report)
    _print_agents(console, report)
    causes, most = causes_of(report), None if all_causes else _LISTED
    for cause in causes[:most]:
        _print_cause(console, cause, report, saved)
    if causes and causes[:most][-1].standing == Standing.KNOWN:
        console.print()
    _print_stale(console, report, most)
    _print_unjudged(console, report)
    for line in filter(None, (*_ways_on(causes, most, saved), _losses(report))):
        print_line(console, Text(line))
    _print_total(console, report)


def print_totals(console: Console, report: Report) -> None:
    _print_notices(console, report)
    _print_total(console, report)


def print_comparison(console: Console, reports: Sequence[Report], *, all_causes: bool = False) -> None:
    print_heading(console, "Compared: the checks that show each cause")
    table = _table("cause", *(report.target for report in reports))
    rows = tally.compare_causes([causes_of(report) for report in grouped_alike(reports)])
    shown = rows if all_causes else rows[: _LISTED * len(reports)]
    for cause, counts in shown:
        table.add_row(Text(printable(cause.title)), *(str(checks or "-") for checks in counts))
    console.print(table)
    if len(shown) < len(rows):
        print_line(console, Text(f"--all-causes lists the other {len(rows) - len(shown)}."))
    console.print()
    for report in reports:
        print_totals(console, report)


def title(label: str, name: str, remark: str = "") -> Text:
    text = Text.assemble((label.upper(), STYLES.get(label, "bold")), " ", (printable(name), "bold"))
    return text.append(f"   {printable(remark)}") if remark else text


def print_heading(console: Console, heading: str) -> None:
    print_line(console, Text(f"== {printable(heading)} ==", "bold"))
    console.print()


def print_block(console: Console, head: Text, rows: Iterable[tuple[str, str]]) -> None:
    print_line(console, head)
    for label, text in rows:
        print_line(console, Text.assemble((wording.margin(label), "dim"), printable(text)))
    console.print()


def print_line(console: Console, text: Text) -> None:
    """Never wrapped, so that a replay line can be copied and `grep` finds whole lines."""
    console.print(text, soft_wrap=True)


def _print_notices(console: Console, report: Report) -> None:
    for notice in tally.notices(report):
        print_line(console, Text(notice, "yellow"))


def _print_total(console: Console, report: Report) -> None:
    line = f"{printable(report.target)}: {tally.tally(report.results).sentence}"
    print_line(console, Text(line, STYLES["fail" if report.exit_status() else "pass"]))


def _print_routes(console: Console, report: Report) -> None:
    is_of_hosts = bool(report.results) and all("@" in result.route for result in report.results)
    if not is_of_hosts:
        console.print(_grid(report))
        console.print()
    if report.hosted_upstreams():
        console.print(_hosts_grid(report))
        console.print()


def _print_agents(console: Console, report: Report) -> None:
    upstreams, rows = agents_grid(report)
    if not rows:
        return
    if report.hosted_upstreams() or len(upstreams) > _FULL_HEADINGS:
        # With more columns than there are agents, words would be cut in two. So each upstream gets a row.
        by_upstream = dict(zip(upstreams, zip(*rows.values(), strict=True), strict=True))
        console.print(_agents_table(console.width, "upstream", list(rows), by_upstream))
    else:
        console.print(_agents_table(console.width, "agent", upstreams, rows))
    if notice := left_out(report):
        print_line(console, Text(notice, "yellow"))
    console.print()


def _agents_table(width: int, corner: str, headings: list[str], rows: Mapping[str, Sequence[Cell]]) -> Table:
    table = Table(box=box.HORIZONTALS, show_edge=False, show_lines=True, pad_edge=False, padding=(0, 0, 0, 1))
    table.add_column(corner, no_wrap=True)
    # Each column gets room for its heading, and an equal share of what is left.
    spare = width - max(map(len, rows)) - sum(len(heading) + _COLUMN_GAP for heading in headings)
    for heading in headings:
        room = max(1, len(heading) + spare // len(headings))
        table.add_column(Text(printable(heading)), overflow="fold", max_width=room)
    for name, row in rows.items():
        table.add_row(Text(printable(name)), *(Text(printable(cell.text), _AGENT_STYLES[cell.state]) for cell in row))
    return table


def _print_cause(console: Console, cause: Cause, report: Report, saved: Path | None) -> None:
    if cause.standing == Standing.KNOWN:
        remark = ": ".join(filter(None, (wording.group_extent(cause), wording.known_reasons(cause))))
        print_line(console, title(cause.standing, cause.id, remark))
        return
    rows = [("reach", wording.reach(cause)), *wording.stop_rows(cause)]
    if cause.standing == Standing.FAIL:
        rows += [*news_rows(cause, report), *wording.example_rows(cause.example)]
    if show := show_command(cause.example.finding, saved):
        rows.append(("more", show))
    else:
        rows += [row for row in (("cause", cause.id), ("replay", cause.example.finding.replay or "")) if row[1]]
    print_block(console, title(cause.standing, cause.title, cause.side), rows)


def _print_stale(console: Console, report: Report, most: int | None) -> None:
    groups = list(tally.stale_by_name(report).items())
    for name, entries in groups[:most]:
        rows = [("listed", wording.listing(wording.scopes(entries))), ("reason", entries[0].reason)]
        print_block(console, title("stale", name), [("", _STALE), *(row for row in rows if row[1])])
    if hidden := len(groups) - len(groups[:most]):
        print_block(console, title("stale", f"and {hidden} more, which --all-causes lists"), [])


def _ways_on(causes: Sequence[Cause], most: int | None, saved: Path | None) -> list[str]:
    if not causes:
        return []
    lines = [f"{tally.count_causes(causes)}."]
    if len(causes[:most]) < len(causes):
        way = command("report", str(saved), "--all-causes") if saved else "add --all-causes, or --html FILE"
        lines[0] += f" These were the first {most}. For the rest: {way}"
    if causes[0].standing != Standing.KNOWN and show_command(causes[0].example.finding, saved):
        lines.append("Add --markdown to a `show` command for a bug report to paste.")
    return lines


def _print_unjudged(console: Console, report: Report) -> None:
    groups = list(tally.unjudged(report).items())
    for (outcome, reason), results in groups[:_LISTED_REASONS]:
        rows = [("", line) for line in clip(reason, _REASON_WIDTH).splitlines()]
        rows.append(("routes", wording.fold_routes((result.route for result in results), report.protocols())))
        if outcome == Outcome.ERROR:
            rows.append(("cases", wording.listing(list(dict.fromkeys(result.case for result in results)))))
        print_block(console, title(outcome, wording.extent(results)), rows)
    if others := [result for _, results in groups[_LISTED_REASONS:] for result in results]:
        print_block(console, Text(f"{wording.extent(others)} got no verdict for other reasons."), [])


def _losses(report: Report) -> str:
    losses = [f"{clip(printable(loss), 60)} ({len(results)})" for loss, results in tally.allowed_losses(report).items()]
    return f"Allowed losses: {wording.listing(losses, 5)}" if losses else ""


def _grid(report: Report) -> Table:
    ends = report.protocols()
    is_wide = len(ends) > _FULL_HEADINGS
    headings = [spec_of(protocol).short_title for protocol in ends] if is_wide else ends
    table, tallies = _table("client \\ upstream", *headings), tally.by_route(report.results)
    table.columns[0].no_wrap = True
    for client in ends:
        table.add_row(client, *(_cell(tallies[f"{client}:{upstream}"], is_stacked=is_wide) for upstream in ends))
    return table


def _hosts_grid(report: Report) -> Table:
    """A target may have many hosts, so each gets a row."""
    ends = report.protocols()
    table = _table("upstream \\ client", *(spec_of(one).short_title for one in ends))
    tallies = tally.by_route(report.results)
    table.columns[0].no_wrap = True
    for upstream in report.hosted_upstreams():
        cells = (tallies[f"{client}:{upstream}"] for client in ends)
        table.add_row(Text(printable(upstream)), *(_cell(cell, is_stacked=True) for cell in cells))
    return table


def _cell(totals: tally.Tally, *, is_stacked: bool) -> Text:
    return Text(totals.cell.replace(", ", "\n") if is_stacked else totals.cell, STYLES.get(totals.state or "", "dim"))


def _table(*headings: str) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
    for heading in headings:
        table.add_column(Text(printable(heading)), overflow="fold")
    return table
