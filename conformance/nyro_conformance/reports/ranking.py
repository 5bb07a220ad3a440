"""What a reader should see first."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import IntEnum, StrEnum
from functools import cached_property
from typing import NamedTuple

from nyro_conformance.judge.evidence import Finding
from nyro_conformance.reports.catalogue import harm_of
from nyro_conformance.results import Outcome, Report, Result
from nyro_conformance.rules import MUST, Harm


class Severity(IntEnum):
    SILENT = 0
    LOUD = 1
    LESSER = 2

    @property
    def title(self) -> str:
        return ("Silent corruption", "Breakage", "Lesser findings")[self]

    @property
    def gloss(self) -> str:
        return (
            "the meaning is wrong, and the client got a 200",
            "an API or an SDK would refuse it, or an error is wrong",
            "it fails only a strict run",
        )[self]


class Standing(StrEnum):
    FAIL = "fail"
    WARN = "warn"
    KNOWN = "known"


class Sighting(NamedTuple):
    result: Result
    finding: Finding
    severity: Severity
    standing: Standing


@dataclass
class RuleGroup:
    """One rule's findings, one for each check."""

    rule: str
    sightings: list[Sighting]

    @cached_property
    def example(self) -> Sighting:
        """The check with the fewest other findings and the shortest request shows the fault best."""
        return min(
            self.sightings,
            key=lambda seen: (
                seen.severity,
                seen.standing != Standing.FAIL,
                len(seen.result.findings),
                sum(len(message.body) for message in seen.result.messages[:1]),
            ),
        )

    @property
    def severity(self) -> Severity:
        return self.example.severity

    @property
    def standing(self) -> Standing:
        return self.example.standing

    @property
    def routes(self) -> set[str]:
        return {seen.result.route for seen in self.sightings}

    @property
    def cases(self) -> list[str]:
        return list(dict.fromkeys(seen.result.case for seen in (self.example, *self.sightings)))


WORST_OUTCOME_FIRST = (Outcome.FAIL, Outcome.ERROR, Outcome.KNOWN, Outcome.PASS, Outcome.DECLINED, Outcome.UNSUPPORTED)


def sightings(result: Result, *, strict: bool = False) -> list[Sighting]:
    """A check's findings, the worst first."""
    # A report need not say that it was strict, or which findings were known: the outcome tells.
    is_strict = strict or not any(found.level == MUST for found in result.findings)
    seen = [Sighting(result, one, _severity(result, one), _standing(result, one, is_strict)) for one in result.findings]
    return sorted(seen, key=_weight)


def worst_first(report: Report) -> list[tuple[Result, list[Sighting]]]:
    checks = [(result, sightings(result, strict=report.strict)) for result in report.results]
    return sorted(
        checks, key=lambda pair: (WORST_OUTCOME_FIRST.index(pair[0].outcome), not pair[1], [*map(_weight, pair[1][:1])])
    )


def group_findings(report: Report) -> list[RuleGroup]:
    return group(seen for result in report.results for seen in once_each(sightings(result, strict=report.strict)))


def group(seen: Iterable[Sighting]) -> list[RuleGroup]:
    """By rule, the worst first. A rule's known findings are a group of their own, and those come last."""
    by_rule: dict[tuple[str, bool], list[Sighting]] = defaultdict(list)
    for one in seen:
        by_rule[one.finding.rule, one.standing == Standing.KNOWN].append(one)
    groups = [RuleGroup(rule, members) for (rule, _), members in by_rule.items()]
    return sorted(groups, key=lambda one: (_weight(one.example), -len(one.sightings), one.rule))


def once_each(seen: Iterable[Sighting]) -> Iterator[Sighting]:
    """The first finding under each rule."""
    rules = set()
    for one in seen:
        if one.finding.rule not in rules:
            rules.add(one.finding.rule)
            yield one


def _weight(seen: Sighting) -> tuple[bool, Severity, bool]:
    return seen.standing == Standing.KNOWN, seen.severity, harm_of(seen.finding) == Harm.COST


def _standing(result: Result, finding: Finding, is_strict: bool) -> Standing:
    if finding.known is not None:
        return Standing.KNOWN
    if result.outcome == Outcome.KNOWN and finding.level == MUST:
        return Standing.KNOWN
    is_decisive = finding.level == MUST or (is_strict and result.outcome == Outcome.FAIL)
    return Standing.FAIL if is_decisive else Standing.WARN


def _severity(result: Result, finding: Finding) -> Severity:
    if finding.level != MUST:
        return Severity.LESSER
    was_told = bool(result.messages) and not 200 <= (result.messages[-1].status or 0) < 300
    return Severity.LOUD if was_told or harm_of(finding) == Harm.BREAKAGE else Severity.SILENT
