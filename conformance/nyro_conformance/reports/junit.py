"""JUnit XML: a suite for each gateway and a test for each check, in the order of their causes."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from nyro_conformance.older_reports import with_cause_ids
from nyro_conformance.plain_text import printable
from nyro_conformance.reports import tally, wording
from nyro_conformance.reports.causes import Cause, causes_of
from nyro_conformance.reports.ranking import WORST_OUTCOME_FIRST, Sighting, Standing, sightings
from nyro_conformance.results import Outcome, Report, Result

_COUNTED = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def render_junit(reports: Sequence[Report]) -> str:
    root = Element("testsuites", name="nyro-conformance")
    for report in map(with_cause_ids, reports):
        suite, causes = _add(root, "testsuite", name=report.target), causes_of(report)
        for result, seen in _by_cause(report, causes):
            test = _add(suite, "testcase", classname=f"{report.target}.{result.route}", name=wording.check_name(result))
            _add_verdict(test, result, seen)
        for name, entries in tally.stale_by_name(report).items():
            test = _add(suite, "testcase", classname=f"{report.target}.known-failures", name=name)
            _add(test, "failure", wording.scopes(entries), type="stale", message="This known failure no longer occurs.")
        if report.missing:
            test = _add(suite, "testcase", classname=f"{report.target}.shards", name="all shards are here")
            _add(test, "error", message=tally.missing_notice(report.missing))
        listed = [f"{one.standing.upper()} {one.title} ({one.side}): {wording.reach(one)} [{one.id}]" for one in causes]
        if lines := tally.notices(report) + listed:
            _add(suite, "system-out", lines)
    for element in (root, *root):
        element.attrib |= {name: str(sum(1 for _ in element.iter(tag))) for name, tag in _COUNTED.items()}
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _by_cause(report: Report, causes: Sequence[Cause]) -> list[tuple[Result, list[Sighting]]]:
    ranks = {cause.id: rank for rank, cause in enumerate(causes)}

    def rank(seen: Sighting) -> int:
        return ranks[seen.finding.cause or seen.finding.rule]

    def order(check: tuple[Result, list[Sighting]]) -> tuple[int, int]:
        result, seen = check
        return WORST_OUTCOME_FIRST.index(result.outcome), rank(seen[0]) if seen else len(ranks)

    checks = [(result, sorted(sightings(result, strict=report.strict), key=rank)) for result in report.results]
    return sorted(checks, key=order)


def _add_verdict(test: Element, result: Result, seen: list[Sighting]) -> None:
    failing = [one for one in seen if one.standing == Standing.FAIL and result.outcome == Outcome.FAIL]
    if result.outcome == Outcome.FAIL:
        # CI servers group failures by these two, so they are the same for all checks of a cause.
        worst = {"type": failing[0].finding.cause or "", "message": failing[0].finding.title or ""} if failing else {}
        _add(test, "failure", _lines(failing), **worst)
    elif result.outcome == Outcome.ERROR:
        _add(test, "error", message=result.reason or "no verdict")
    elif result.outcome in (Outcome.KNOWN, Outcome.UNSUPPORTED):
        reason = result.reason or next((one.finding.known for one in seen if one.finding.known), None)
        _add(test, "skipped", message=": ".join(filter(None, (result.outcome, reason))))
    notes = _lines([one for one in seen if one not in failing]) + [f"allowed loss: {loss}" for loss in result.losses]
    if result.outcome == Outcome.DECLINED:
        notes.append("The gateway declined the request, as it may.")
    if result.retries:
        notes.append(f"The gateway repeated its upstream call {wording.count(result.retries, 'time')}.")
    if notes:
        _add(test, "system-out", notes)


def _lines(seen: list[Sighting]) -> list[str]:
    lines = []
    for one in seen:
        lines.append(f"{one.standing.upper()} {one.finding.title or one.finding.rule}")
        rows = wording.finding_rows(one.finding, where=[("cause", one.finding.cause or "")])
        lines += [wording.margin(label) + text for label, text in rows]
    return lines


def _add(parent: Element, tag: str, lines: Sequence[str] = (), /, **attributes: str) -> Element:
    """XML 1.0 has no escape for most control characters or for a lone surrogate, so they are spelt out."""
    element = SubElement(parent, tag, {name: printable(value) for name, value in attributes.items()})
    element.text = "\n".join(map(printable, lines))
    return element
