"""Causes for the findings of a report that was saved without them."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from nyro_conformance.judge.catalogue import rules_by_id
from nyro_conformance.judge.evidence import Finding, cause_id
from nyro_conformance.results import Report, Result
from nyro_conformance.rules import Feature

GUESSED = "about."
"""Starts the subject of an id that was guessed, which no run gives."""
_NAMED_BY_PLACE = (Feature.FIELD, Feature.SETTING, Feature.SHAPE)
_WORD = re.compile(r'"(\w{1,40})"')


def with_cause_ids(report: Report) -> Report:
    if all(finding.cause for result in report.results for finding in result.findings):
        return report
    return replace(report, results=[_with_causes(result, keep=True) for result in report.results])


def stated_cause(finding: Finding) -> str | None:
    """The id, if a run gave it."""
    return None if f":{GUESSED}" in (finding.cause or "") else finding.cause


def has_guessed_causes(report: Report) -> bool:
    return any(stated_cause(finding) is None for result in report.results for finding in result.findings)


def with_guessed_causes(report: Report) -> Report:
    """Grouped as an older report is, so that the two can be compared."""
    return replace(report, results=[_with_causes(result, keep=False) for result in report.results])


def grouped_alike(reports: Sequence[Report]) -> list[Report]:
    """If one was saved without causes, all are grouped as it is."""
    return list(map(with_guessed_causes, reports) if any(map(has_guessed_causes, reports)) else reports)


def _with_causes(result: Result, *, keep: bool) -> Result:
    return replace(result, findings=[one if keep and one.cause else _guessed(one) for one in result.findings])


def _guessed(finding: Finding) -> Finding:
    rule = rules_by_id().get(finding.rule)
    title, subject = rule.title if rule else finding.rule, _subject(finding, rule.feature if rule else None)
    return replace(
        finding,
        cause=cause_id(finding.rule, GUESSED + (subject or "any")),
        title=f"{title} ({subject})" if subject else title,
    )


def _subject(finding: Finding, feature: Feature | None) -> str:
    """Only the places and the values are used, since the wording of messages differs between releases."""
    if feature in _NAMED_BY_PLACE:
        steps = (finding.sent_at or finding.received_at or "").split("/")
        return next((step for step in reversed(steps) if not step.isdecimal()), "")
    if feature == Feature.STOP and (word := _WORD.fullmatch(finding.sent or "")):
        return word[1]
    return ""
