"""What `diff` prints."""

from collections import Counter
from pathlib import Path

from rich.console import Console
from rich.text import Text

from nyro_conformance.reports import wording
from nyro_conformance.reports.causes import example_order
from nyro_conformance.reports.changes import CauseChange, Changes, Kind
from nyro_conformance.reports.commands import show_command
from nyro_conformance.reports.tally import missing_notice
from nyro_conformance.reports.terminal import STYLES, print_block, print_line, title
from nyro_conformance.results import Result
from nyro_conformance.rules import MUST

_GUESSED = "One of the reports was saved without causes, so both are grouped by rule and place, which is coarser."


def print_changes(console: Console, changes: Changes, saved: Path | None = None) -> None:
    """`saved` is the second run's file."""
    unchecked = [change for change in changes.causes if change.kind == Kind.UNCHECKED and not change.hidden_by]
    for change in changes.causes:
        if change.kind in (Kind.NEW, Kind.SPREAD, Kind.UNCOVERED):
            _print_growth(console, change, None if changes.is_guessed else saved)
        elif change.kind != Kind.UNCHECKED or change.hidden_by:
            _print_decline(console, change)
    if unchecked:
        rows = [("causes", wording.listing([change.cause.id for change in unchecked]))]
        what = f"{wording.count(len(unchecked), 'cause')} that the second run could not show"
        print_block(console, title(Kind.UNCHECKED, what), rows)
    _print_checks(console, "broke", "no longer supported", changes.withdrawn)
    _print_checks(console, "broke", "now declined", changes.declined)
    _print_checks(console, "error", "no verdict in the second run", changes.errors)
    _print_checks(console, "error", "failing, and no verdict in the first run", changes.unsettled)
    for note, results in changes.notes.items():
        _print_checks(console, "note", note, results)
    if changes.missing:
        print_line(console, Text(missing_notice(changes.missing), "yellow"))
    if changes.is_guessed:
        print_line(console, Text(_GUESSED, "yellow"))
    kinds = Counter(change.kind for change in changes.causes)
    told = ", ".join(f"{kinds[kind]} {kind}" for kind in Kind if kinds[kind]) or "no change"
    line = f"{wording.count(changes.compared + len(changes.withdrawn), 'check')} compared. Causes: {told}."
    print_line(console, Text(line, STYLES["fail" if changes.exit_status() else "pass"]))


def _print_growth(console: Console, change: CauseChange, saved: Path | None) -> None:
    cause, example = change.cause, min(change.sightings, key=example_order)
    rows = [("cause", cause.id), ("now in", _where(change)), *wording.example_rows(example)]
    if change.hidden_by:
        rows.append(("note", f"It may be an old bug that was hidden by {wording.listing(change.hidden_by)}."))
    if show := show_command(example.finding, saved):
        rows.append(("more", show))
    is_lesser = not change.fails and cause.level != MUST
    head = title(change.kind, cause.title, cause.side + (", a lesser finding" if is_lesser else ""))
    print_block(console, head, rows)


def _print_decline(console: Console, change: CauseChange) -> None:
    rows = [("cause", change.cause.id), ("was in" if change.kind == Kind.UNCHECKED else "gone from", _where(change))]
    if change.remaining:
        rows.append(("still in", wording.count(change.remaining, "check")))
    if change.unchecked:
        why = f": {wording.listing(change.hidden_by)} may hide it now" if change.hidden_by else ""
        rows.append(("note", f"{wording.count(change.unchecked, 'check')} could not show it again{why}."))
    print_block(console, title(change.kind, change.cause.title, change.cause.side), rows)


def _where(change: CauseChange) -> str:
    routes = wording.fold_routes(seen.result.route for seen in change.sightings)
    return f"{wording.extent([seen.result for seen in change.sightings])}: {routes}"


def _print_checks(console: Console, label: str, what: str, results: list[Result]) -> None:
    if results:
        causes = dict.fromkeys(finding.cause or finding.rule for result in results for finding in result.findings)
        rows = [
            *(("", line) for line in (results[0].reason or "").splitlines()),
            ("routes", wording.fold_routes(result.route for result in results)),
            ("cases", wording.listing(list(dict.fromkeys(result.case for result in results)))),
            *([("causes", wording.listing(list(causes)))] if causes else []),
        ]
        print_block(console, title(label, what, wording.extent(results)), rows)
