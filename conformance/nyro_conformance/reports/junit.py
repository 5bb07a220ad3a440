"""JUnit XML: a suite for each gateway and a test for each check, the worst first."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from nyro_conformance.plain_text import printable
from nyro_conformance.reports import tally, wording
from nyro_conformance.reports.ranking import Sighting, Standing, worst_first
from nyro_conformance.results import Outcome, Report, Result

_COUNTED = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def render_junit(reports: Sequence[Report]) -> str:
    root = Element("testsuites", name="nyro-conformance")
    for report in reports:
        suite = _add(root, "testsuite", name=report.target)
        for result, seen in worst_first(report):
            test = _add(
                suite,
                "testcase",
                classname=f"{report.target}.{result.route}",
                name=f"{result.case} [{result.route}, {result.mode}]",
            )
            _add_verdict(test, result, seen)
        for rule, entries in tally.stale_by_rule(report).items():
            test = _add(suite, "testcase", classname=f"{report.target}.known-failures", name=rule)
            _add(test, "failure", wording.scopes(entries), type="stale", message="This known failure no longer occurs.")
        if report.missing:
            test = _add(suite, "testcase", classname=f"{report.target}.shards", name="all shards are here")
            _add(test, "error", message=tally.missing_notice(report.missing))
        if notices := tally.notices(report):
            _add(suite, "system-out", notices)
    for element in (root, *root):
        element.attrib |= {name: str(sum(1 for _ in element.iter(tag))) for name, tag in _COUNTED.items()}
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _add_verdict(test: Element, result: Result, seen: list[Sighting]) -> None:
    failing = [one for one in seen if one.standing == Standing.FAIL and result.outcome == Outcome.FAIL]
    if result.outcome == Outcome.FAIL:
        worst = {"type": failing[0].finding.rule, "message": failing[0].finding.message} if failing else {}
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
        lines.append(f"{one.standing.upper()} {one.finding.rule}")
        lines += [wording.margin(label) + text for label, text in wording.finding_rows(one.finding)]
    return lines


def _add(parent: Element, tag: str, lines: Sequence[str] = (), /, **attributes: str) -> Element:
    """XML 1.0 has no escape for most control characters or for a lone surrogate, so they are spelt out."""
    element = SubElement(parent, tag, {name: printable(value) for name, value in attributes.items()})
    element.text = "\n".join(map(printable, lines))
    return element
