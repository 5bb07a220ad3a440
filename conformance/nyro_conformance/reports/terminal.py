"""The report in a terminal: findings by rule, the worst first, then the grid of routes and the totals."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from nyro_conformance.agents.table import print_agents
from nyro_conformance.plain_text import clip, printable
from nyro_conformance.reports import tally, wording
from nyro_conformance.reports.ranking import RuleGroup, Standing, group_findings
from nyro_conformance.results import Outcome, Report
from nyro_ir.protocol import protocols

STYLES = {
    "fail": "bold red",
    "error": "bold red",
    "stale": "bold red",
    "broke": "bold red",
    "warn": "bold yellow",
    "known": "bold blue",
    "pass": "bold green",
    "declined": "bold green",
    "mended": "bold green",
}
_STALE = "It no longer occurs there. `run --update-known` takes it out of the known-failures file."
_LISTED_REASONS = 10
_REASON_WIDTH = 1000
_RECALLED = 3
_SCREENFUL = 8


def print_report(console: Console, report: Report) -> None:
    groups = group_findings(report)
    new = [group for group in groups if group.standing != Standing.KNOWN]
    for severity, members in groupby(new, lambda group: group.severity):
        print_heading(console, f"{severity.title}: {severity.gloss}")
        for group in members:
            rows = wording.group_rows(group)
            if group.standing == Standing.WARN:
                # One line of where: the replay if there is one, or else the cases.
                rows = [row for row in rows[:-1] if not row[0]] + rows[-1:]
            print_block(console, title(group.standing, group.rule, wording.group_extent(group)), rows)
    _print_known(console, groups[len(new) :])
    for rule, entries in tally.stale_by_rule(report).items():
        rows = [("listed", wording.listing(wording.scopes(entries))), ("reason", entries[0].reason)]
        print_block(console, title("stale", rule), [("", _STALE), *rows])
    _print_unjudged(console, report)
    console.print(_grid(report))
    console.print()
    print_agents(console, report)
    # After many screens of findings, the worst have long scrolled away.
    worst = ", ".join(printable(group.rule) for group in new[:_RECALLED]) if len(new) > _SCREENFUL else ""
    for line in filter(None, (worst and f"Start with: {worst}", tally.rules_broken(groups), _losses(report))):
        print_line(console, Text(line))
    print_totals(console, report)


def print_totals(console: Console, report: Report) -> None:
    for notice in tally.notices(report):
        print_line(console, Text(notice, "yellow"))
    line = f"{printable(report.target)}: {tally.tally(report.results).sentence}"
    print_line(console, Text(line, STYLES["fail" if report.exit_status() else "pass"]))


def print_comparison(console: Console, reports: Sequence[Report]) -> None:
    print_heading(console, "Compared: the checks that break each rule")
    table = _table("rule", *(report.target for report in reports))
    for row in tally.compare([group_findings(report) for report in reports]):
        table.add_row(Text(printable(row.rule)), *(str(checks or "-") for checks in row.checks))
    console.print(table)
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


def _print_known(console: Console, groups: Sequence[RuleGroup]) -> None:
    for group in groups:
        remark = ": ".join(filter(None, (wording.group_extent(group), wording.known_reasons(group))))
        print_line(console, title(group.standing, group.rule, remark))
    if groups:
        console.print()


def _print_unjudged(console: Console, report: Report) -> None:
    groups = list(tally.unjudged(report).items())
    for (outcome, reason), results in groups[:_LISTED_REASONS]:
        rows = [("", line) for line in clip(reason, _REASON_WIDTH).splitlines()]
        rows.append(("routes", wording.fold_routes(result.route for result in results)))
        if outcome == Outcome.ERROR:
            rows.append(("cases", wording.listing(list(dict.fromkeys(result.case for result in results)))))
        print_block(console, title(outcome, wording.extent(results)), rows)
    if others := [result for _, results in groups[_LISTED_REASONS:] for result in results]:
        print_block(console, Text(f"{wording.extent(others)} got no verdict for other reasons."), [])


def _losses(report: Report) -> str:
    losses = [f"{clip(printable(loss), 60)} ({len(results)})" for loss, results in tally.allowed_losses(report).items()]
    return f"Allowed losses: {wording.listing(losses, 5)}" if losses else ""


def _grid(report: Report) -> Table:
    table, tallies = _table("client \\ upstream", *protocols()), tally.by_route(report.results)
    for client in protocols():
        cells = (tallies[f"{client}:{upstream}"] for upstream in protocols())
        table.add_row(client, *(Text(cell.cell, STYLES.get(cell.state or "", "dim")) for cell in cells))
    return table


def _table(*headings: str) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
    for heading in headings:
        table.add_column(Text(printable(heading)), overflow="fold")
    return table
