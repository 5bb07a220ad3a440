"""Which causes came, went, spread or narrowed between two runs."""

from collections import defaultdict
from dataclasses import dataclass, field
from enum import StrEnum

from nyro_conformance.judge.catalogue import rules_by_id
from nyro_conformance.judge.consequences import is_consequence
from nyro_conformance.judge.evidence import Finding
from nyro_conformance.older_reports import grouped_alike, has_guessed_causes
from nyro_conformance.reports.causes import Cause, causes_of
from nyro_conformance.reports.hiding import hides_its_turn, kept_from, may_have_hidden, may_hide
from nyro_conformance.reports.ranking import Sighting
from nyro_conformance.reports.saved import missing_shards
from nyro_conformance.results import Outcome, Report, Result
from nyro_conformance.rules import MUST, Side

_Checks = dict[tuple[str, str, str], Result]


class Kind(StrEnum):
    NEW = "new"
    SPREAD = "spread"
    MENDED = "mended"
    NARROWED = "narrowed"
    UNCOVERED = "uncovered"
    """An old cause shows in more checks, each of which had a bug that could hide it."""
    UNCHECKED = "unchecked"
    """The second run does not show it, and could not have in any of its checks."""


@dataclass
class CauseChange:
    kind: Kind
    cause: Cause
    """As the second run has it if it shows in more checks, and else as the first had it."""
    sightings: list[Sighting]
    """The checks that changed."""
    fails: bool = False
    hidden_by: list[str] = field(default_factory=list)
    """The causes that may have kept it from showing, in the run that lacks it."""
    remaining: int = 0
    unchecked: int = 0
    """Of the first run's checks, those that still show it, and those that could not."""


@dataclass
class Changes:
    """A known failure is a bug like any other here: listing it in the file neither breaks nor mends it."""

    causes: list[CauseChange] = field(default_factory=list)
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
    is_guessed: bool = False
    """One of the reports was saved without causes."""

    def exit_status(self) -> int:
        if self.withdrawn or self.declined or any(change.fails for change in self.causes):
            return 1
        return 2 if self.errors or self.unsettled or self.missing or not self.compared else 0


def find_changes(before: Report, after: Report) -> Changes:
    changes = Changes(is_guessed=has_guessed_causes(before) or has_guessed_causes(after))
    before, after = grouped_alike([before, after])
    _compare_outcomes(changes, before, after)
    earlier, later = ({one.key: one for one in report.results if one.has_verdict} for report in (before, after))
    old, new = ({cause.id: cause for cause in causes_of(report)} for report in (before, after))
    found = [_growth(cause, earlier, is_new=cause.id not in old, strict=after.strict) for cause in new.values()]
    found += [_decline(cause, later, is_gone=cause.id not in new) for cause in old.values()]
    changes.causes = sorted(filter(None, found), key=lambda change: list(Kind).index(change.kind))
    return changes


def _compare_outcomes(changes: Changes, before: Report, after: Report) -> None:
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
            changes.compared += 1
            if new.outcome == Outcome.DECLINED and old.outcome != Outcome.DECLINED:
                (changes.declined if old.outcome == Outcome.PASS else changes.notes["now declined"]).append(new)
    if earlier:
        changes.notes["judged in the first run only"] += earlier.values()
    if any(scope.selects(result) for scope in after.scopes for result in earlier.values()):
        changes.missing = missing_shards(after)


def _growth(cause: Cause, earlier: _Checks, *, is_new: bool, strict: bool) -> CauseChange | None:
    compared = [seen for seen in cause.sightings if seen.result.key in earlier]
    gained = [seen for seen in compared if not _shows(earlier[seen.result.key], cause)]
    if not gained:
        return None
    hiders = [_gone_hiders(seen, earlier[seen.result.key], is_old=not is_new) for seen in gained]
    names = list(dict.fromkeys(name for some in hiders for name in some))
    if not is_new and all(hiders):
        return CauseChange(Kind.UNCOVERED, cause, gained, hidden_by=names)
    fails = strict or any(seen.finding.level == MUST for seen in gained)
    return CauseChange(Kind.NEW if is_new else Kind.SPREAD, cause, gained, fails, names)


def _gone_hiders(seen: Sighting, earlier: Result, *, is_old: bool) -> list[str]:
    gone, found = _only_in(earlier, seen.result), seen.finding
    hiders = [one for one in gone if may_have_hidden(one.rule, found.rule) or hides_its_turn(one.rule, found)]
    if is_old and not hiders:
        hiders = [one for one in gone if kept_from(one, found)]
    return [one.cause or one.rule for one in hiders]


def _decline(cause: Cause, later: _Checks, *, is_gone: bool) -> CauseChange | None:
    change = CauseChange(Kind.NARROWED, cause, [])
    is_rerun = True
    for seen in cause.sightings:
        again = later.get(seen.result.key)
        if again is not None and _shows(again, cause):
            change.remaining += 1
        elif again is None or _lacks_its_response(again, cause):
            change.unchecked += 1
            is_rerun = False
        elif hiders := _hiders(seen, again):
            change.unchecked += 1
            change.hidden_by += [name for name in hiders if name not in change.hidden_by]
        else:
            change.sightings.append(seen)
    if change.sightings:
        is_cleared = {seen.result.route for seen in change.sightings} == cause.routes
        change.kind = Kind.MENDED if is_gone and is_rerun and is_cleared else Kind.NARROWED
        return change
    change.kind, change.sightings = Kind.UNCHECKED, cause.sightings
    return change if is_gone else None


def _shows(result: Result, cause: Cause) -> bool:
    return any(finding.cause == cause.id for finding in result.findings)


def _lacks_its_response(result: Result, cause: Cause) -> bool:
    """To decline a request mends what it lost, and says nothing of what became of the response."""
    rule = rules_by_id().get(cause.rule)
    return result.outcome == Outcome.DECLINED and rule is not None and rule.side == Side.RESPONSE


def _hiders(seen: Sighting, other: Result) -> list[str]:
    """The causes that only the other run has in this check, and that leave no room for this one or account for it."""
    return [one.cause or one.rule for one in _only_in(other, seen.result) if _stands_for(one, seen.finding)]


def _only_in(result: Result, other: Result) -> list[Finding]:
    shared = {finding.cause for finding in other.findings}
    return [finding for finding in result.findings if finding.cause not in shared]


def _stands_for(finding: Finding, hidden: Finding) -> bool:
    if finding.rule == hidden.rule:
        return is_consequence(finding)
    return may_hide(finding.rule, hidden.rule) or hides_its_turn(finding.rule, hidden)
