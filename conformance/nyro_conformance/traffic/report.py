"""What `lint` found: saved as JSON, or shown in a terminal with the findings grouped by cause."""

from collections import Counter, defaultdict

import msgspec
from rich.console import Console
from rich.text import Text

from nyro_conformance.judge.evidence import Finding
from nyro_conformance.plain_text import printable
from nyro_conformance.reports.wording import count, listing, margin
from nyro_conformance.results import Outcome
from nyro_conformance.rules import MUST
from nyro_conformance.traffic.linting import Linted

_LISTED = 4
_LISTED_ALONE = 20


class LintReport(msgspec.Struct):
    format: int
    target: str
    results: list[Linted]
    skipped: int
    """Entries that are no call of a model."""

    def exit_status(self) -> int:
        outcomes = {result.outcome for result in self.results}
        return 2 if Outcome.ERROR in outcomes or not outcomes else int(Outcome.FAIL in outcomes)


def print_report(console: Console, report: LintReport, *, strict: bool) -> None:
    by_cause: dict[tuple[bool, str], list[tuple[Linted, Finding]]] = defaultdict(list)
    for result in report.results:
        for cause, finding in {one.cause or one.rule: one for one in reversed(result.findings)}.items():
            by_cause[finding.level != MUST, cause].append((result, finding))
    for (is_lesser, cause), group in sorted(by_cause.items()):
        label = ("WARN", "bold yellow") if is_lesser and not strict else ("FAIL", "bold red")
        head = printable(group[0][1].title or cause)
        console.print(Text.assemble(label, " ", (head, "bold"), f"   {count(len(group), 'exchange')}"))
        _print_example(console, *group[0], [result.id for result, _ in group[1:]])
    notes = [f"{result.id}: {'; '.join(result.notes)}" for result in report.results if result.notes]
    _print_lines(console, Text("NOTE", "bold"), notes[:_LISTED_ALONE], len(notes))
    damaged = [f"{_name(result)}: {result.reason}" for result in report.results if result.outcome == Outcome.ERROR]
    _print_lines(console, Text("ERROR", "bold red"), damaged, len(damaged))
    counts = Counter(result.outcome for result in report.results)
    line = count(len(report.results), "exchange")
    if counts:
        line += ": " + ", ".join(f"{counts[outcome]} {outcome}" for outcome in Outcome if counts[outcome])
    if report.skipped:
        line += f" ({count(report.skipped, 'other request')} skipped)"
    console.print(Text(line, "bold red" if report.exit_status() else "bold green"))


def _print_example(console: Console, result: Linted, finding: Finding, others: list[str]) -> None:
    console.print(Text(f"  {printable(finding.message)}"))
    for name, text in (
        ("found", "  ".join(filter(None, (finding.received_at, finding.received)))),
        ("in", _name(result)),
        ("also in", listing(others, _LISTED)),
        ("cause", finding.cause or finding.rule),
    ):
        if text:
            console.print(Text.assemble((margin(name), "dim"), printable(text)))
    console.print()


def _print_lines(console: Console, label: Text, lines: list[str], total: int) -> None:
    for line in lines:
        console.print(Text.assemble(label, " ", printable(line)))
    if total > len(lines):
        console.print(Text.assemble(label, f" {total - len(lines)} more are in the report that --json saves"))
    if lines:
        console.print()


def _name(result: Linted) -> str:
    return f"{result.id} ({result.place})" if result.place else result.id
