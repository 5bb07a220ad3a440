"""The report in a terminal: findings by rule, then the grid of routes, then one line of totals."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Iterable

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from nyro_conformance.judge.evidence import Finding
from nyro_conformance.judge.findings import MUST
from nyro_conformance.reports.plain import printable
from nyro_conformance.results import Outcome, Report, Result
from nyro_conformance.routes import ROUTES
from nyro_ir.protocol import Protocol

_UNJUDGED = (Outcome.UNSUPPORTED, Outcome.ERROR)
_LISTED_CASES = 4


def print_report(console: Console, report: Report, target_argument: str, *, strict: bool) -> None:
    by_rule: dict[str, list[tuple[Result, Finding]]] = defaultdict(list)
    for result in report.results:
        for finding in {finding.rule: finding for finding in reversed(result.findings)}.values():
            by_rule[finding.rule].append((result, finding))
    for group in sorted(by_rule.values(), key=lambda group: (group[0][1].level != MUST, group[0][1].rule)):
        _print_rule(console, group, target_argument, strict)
    _print_unjudged(console, report.results)
    console.print(_grid(report))
    counts = Counter(result.outcome for result in report.results)
    totals = ", ".join(f"{counts[outcome]} {outcome}" for outcome in Outcome if counts[outcome])
    line = f"{printable(report.target)}: {_count(len(report.results), 'check')}: {totals}"
    console.print(Text(line, "bold red" if report.exit_status() else "bold green"), soft_wrap=True)


def _print_rule(console: Console, group: list[tuple[Result, Finding]], target_argument: str, strict: bool) -> None:
    # The check with the fewest other findings and the shortest request shows the fault best.
    result, finding = min(group, key=lambda pair: (len(pair[0].findings), len(pair[0].messages[0].body)))
    routes = {result.route for result, _ in group}
    cases = list(dict.fromkeys([result.case, *(other.case for other, _ in group)]))
    more = f" and {len(cases) - _LISTED_CASES} more" if len(cases) > _LISTED_CASES else ""
    label = ("FAIL", "bold red") if strict or finding.level == MUST else ("WARN", "bold yellow")
    extent = f"{_count(len(group), 'check')} on {_count(len(routes), 'route')}"
    console.print(Text.assemble(label, " ", (finding.rule, "bold"), "   ", extent), soft_wrap=True)
    replay = ["nyro-conformance", "run", "--target", target_argument, "--case", result.case, "--route", result.route]
    rows = {
        "": finding.message,
        "sent": _value(finding.sent_at, finding.sent),
        "received": _value(finding.received_at, finding.received),
        "routes": _fold(routes),
        "cases": ", ".join(cases[:_LISTED_CASES]) + more,
        "replay": shlex.join([*replay, "--mode", result.mode]),
    }
    for name, text in rows.items():
        if text:
            console.print(Text.assemble((f"  {name:<10}" if name else "  ", "dim"), printable(text)), soft_wrap=True)
    console.print()


def _print_unjudged(console: Console, results: list[Result]) -> None:
    groups: dict[tuple[Outcome, str], set[str]] = defaultdict(set)
    for result in results:
        if result.outcome in _UNJUDGED:
            groups[result.outcome, result.reason or ""].add(result.route)
    for (outcome, reason), routes in groups.items():
        console.print(
            Text.assemble((outcome.upper(), "bold"), f" {_fold(routes)}\n  {printable(reason)}\n"), soft_wrap=True
        )


def _grid(report: Report) -> Table:
    table = Table(
        "client \\ upstream", *Protocol, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1)
    )
    outcomes: dict[str, Counter[Outcome]] = defaultdict(Counter)
    for result in report.results:
        outcomes[result.route][result.outcome] += 1
    for client in Protocol:
        table.add_row(client, *(_cell(outcomes[f"{client}:{upstream}"]) for upstream in Protocol))
    return table


def _cell(counts: Counter[Outcome]) -> Text:
    if not counts or set(counts) == {Outcome.UNSUPPORTED}:
        return Text("unsupported" if counts else "-", "dim")
    for outcome in (Outcome.FAIL, Outcome.ERROR):
        if counts[outcome]:
            return Text(f"{counts[outcome]}/{counts.total()} {outcome}", "red")
    return Text(f"{counts.total()} ok", "green")


def _fold(routes: Iterable[str]) -> str:
    """Routes as the globs that `--route` takes."""
    left = set(routes)
    if len(left) == len(ROUTES):
        return "all"
    globs = []
    for pattern in ("*:{}", "{}:*"):
        for protocol in Protocol:
            glob = pattern.format(protocol)
            if (whole := {glob.replace("*", other) for other in Protocol}) <= left:
                globs.append(glob)
                left -= whole
    return ", ".join(globs + [str(route) for route in ROUTES if str(route) in left])


def _value(pointer: str | None, text: str | None) -> str:
    return "  ".join(filter(None, (pointer, text)))


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
