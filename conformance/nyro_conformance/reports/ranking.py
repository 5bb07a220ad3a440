"""What a reader should see first."""

from enum import IntEnum, StrEnum
from typing import NamedTuple

from nyro_conformance.judge.evidence import Finding
from nyro_conformance.reports.catalogue import harm_of
from nyro_conformance.results import Outcome, Result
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
            "they fail only a strict run",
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


WORST_OUTCOME_FIRST = (Outcome.FAIL, Outcome.ERROR, Outcome.KNOWN, Outcome.PASS, Outcome.DECLINED, Outcome.UNSUPPORTED)


def sightings(result: Result, *, strict: bool = False) -> list[Sighting]:
    """A check's findings, the worst first."""
    # A report need not say that it was strict, or which findings were known: the outcome tells.
    is_strict = strict or not any(found.level == MUST for found in result.findings)
    seen = [Sighting(result, one, _severity(result, one), _standing(result, one, is_strict)) for one in result.findings]
    return sorted(seen, key=_weight)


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
    was_told = any(last.failure or not 200 <= (last.status or 0) < 300 for last in result.messages[-1:])
    return Severity.LOUD if was_told or harm_of(finding) == Harm.BREAKAGE else Severity.SILENT
