"""What broke and what was mended between two runs."""

from collections import defaultdict
from dataclasses import dataclass, field

from rich.console import Console
from rich.text import Text

from nyro_conformance.judge.catalogue import rules_by_id
from nyro_conformance.reports import wording
from nyro_conformance.reports.ranking import Severity, Sighting, Standing, group, once_each, sightings
from nyro_conformance.reports.saved import missing_shards
from nyro_conformance.reports.tally import missing_notice
from nyro_conformance.reports.terminal import STYLES, print_block, print_line, title
from nyro_conformance.results import Outcome, Report, Result
from nyro_conformance.rules import FaultKind, Feature, Side, explains

_BLINDING = (FaultKind(side=Side.SERVER), FaultKind(Feature.MESSAGE))
"""After one of these there is no message left in which an older fault could show."""


@dataclass
class Changes:
    """A known failure is a fault like any other here: listing it in the file neither breaks nor mends it."""

    broke: list[Sighting] = field(default_factory=list)
    warned: list[Sighting] = field(default_factory=list)
    mended: list[Sighting] = field(default_factory=list)
    withdrawn: list[Result] = field(default_factory=list)
    """Checks that had a verdict, on routes that are now unsupported."""
    declined: list[Result] = field(default_factory=list)
    """Checks that passed, and are now refused."""
    errors: list[Result] = field(default_factory=list)
    """Checks with an error in the second run."""
    unsettled: list[Result] = field(default_factory=list)
    """Checks that fail in the second run, and had an error in the first."""
    missing: list[str] = field(default_factory=list)
    """Shards that the second run lacks, though the first has their checks."""
    notes: dict[str, list[Result]] = field(default_factory=lambda: defaultdict(list))
    compared: int = 0

    def exit_status(self) -> int:
        if self.broke or self.withdrawn or self.declined:
            return 1
        return 2 if self.errors or self.unsettled or self.missing or not self.compared else 0


def find_changes(before: Report, after: Report) -> Changes:
    changes = Changes()
    earlier = {result.key: result for result in before.results if result.has_verdict}
    had_error = {result.key for result in before.results if result.outcome == Outcome.ERROR}
    for new in after.results:
        old = earlier.pop(new.key, None)
        if new.outcome == Outcome.ERROR:
            changes.errors.append(new)
        elif new.outcome == Outcome.FAIL and new.key in had_error:
            changes.unsettled.append(new)
        elif old is None:
            if new.has_verdict:
                failing = " and failing" if new.outcome == Outcome.FAIL else ""
                changes.notes[f"judged in the second run only{failing}"].append(new)
        elif new.outcome == Outcome.UNSUPPORTED:
            changes.withdrawn.append(new)
        else:
            _compare(changes, old, new, strict=after.strict)
    if earlier:
        changes.notes["judged in the first run only"] += earlier.values()
    if any(scope.selects(result) for scope in after.scopes for result in earlier.values()):
        changes.missing = missing_shards(after)
    return changes


def print_changes(console: Console, changes: Changes) -> None:
    for label, seen in (("broke", changes.broke), ("warn", changes.warned)):
        for one in group(seen):
            print_block(console, title(label, one.rule, wording.group_extent(one)), wording.group_rows(one))
    _print_checks(console, "broke", "no longer supported", changes.withdrawn)
    _print_checks(console, "broke", "now declined", changes.declined)
    for one in group(changes.mended):
        rows = [row for row in wording.group_rows(one) if row[0] in ("routes", "cases")]
        print_block(console, title("mended", one.rule, wording.group_extent(one)), rows)
    _print_checks(console, "error", "no verdict in the second run", changes.errors)
    _print_checks(console, "error", "failing, and no verdict in the first run", changes.unsettled)
    for note, results in changes.notes.items():
        _print_checks(console, "note", note, results)
    if changes.missing:
        print_line(console, Text(missing_notice(changes.missing), "yellow"))
    broke = {one.result.key for one in changes.broke} | {one.key for one in (*changes.withdrawn, *changes.declined)}
    mended = {one.result.key for one in changes.mended}
    compared = wording.count(changes.compared + len(changes.withdrawn), "check")
    line = f"{compared} compared: something broke in {len(broke)}, and was mended in {len(mended)}"
    print_line(console, Text(line, STYLES["fail" if changes.exit_status() else "pass"]))


def _compare(changes: Changes, old: Result, new: Result, *, strict: bool) -> None:
    changes.compared += 1
    fresh = _only_in(new, old)
    for seen in fresh:
        (changes.broke if strict or seen.severity != Severity.LESSER else changes.warned).append(seen)
    rules = rules_by_id()
    if not explains((rules[seen.finding.rule] for seen in fresh if seen.finding.rule in rules), _BLINDING):
        changes.mended += _only_in(old, new)
    if new.outcome == Outcome.DECLINED and old.outcome == Outcome.PASS:
        changes.declined.append(new)
    elif new.outcome == Outcome.DECLINED and old.outcome != Outcome.DECLINED:
        changes.notes["now declined"].append(new)


def _only_in(result: Result, other: Result) -> list[Sighting]:
    shared = {finding.rule for finding in other.findings}
    seen = once_each(one for one in sightings(result) if one.finding.rule not in shared)
    # Known and new findings of one rule then fall into one group.
    return [one._replace(standing=Standing.FAIL) for one in seen]


def _print_checks(console: Console, label: str, what: str, results: list[Result]) -> None:
    if results:
        rows = [
            *(("", line) for line in (results[0].reason or "").splitlines()),
            ("routes", wording.fold_routes(result.route for result in results)),
            ("cases", wording.listing(list(dict.fromkeys(result.case for result in results)))),
        ]
        print_block(console, title(label, what, wording.extent(results)), rows)
