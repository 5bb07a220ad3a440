"""A run, packed for the page's script: a listing that it reads at once, and messages that it unpacks when asked."""

import base64
import gzip
from collections.abc import Sequence
from typing import Any, NamedTuple

from nyro_conformance.exchange import NONCE
from nyro_conformance.judge.catalogue import rules_by_id
from nyro_conformance.plain_text import printable
from nyro_conformance.profiles import profiles
from nyro_conformance.protocols.registry import spec_of
from nyro_conformance.reports import tally, wording
from nyro_conformance.reports.agent_runs import stopped_by
from nyro_conformance.reports.bug_report import render_bug_reports
from nyro_conformance.reports.catalogue import describe, purpose_of
from nyro_conformance.reports.causes import Cause, example_order, first_of_each_cause, only_failing_cause, urgency
from nyro_conformance.reports.commands import show_command
from nyro_conformance.reports.page.messages import checks_with_room, shown_messages
from nyro_conformance.reports.ranking import WORST_OUTCOME_FIRST, Severity, Sighting, sightings
from nyro_conformance.results import Report, Result
from nyro_conformance.routes import protocols_named
from nyro_ir.jsonio import JsonObject, dumps

MESSAGE_BUDGET = 30_000_000
"""Characters of recorded bodies in one page."""
_CHUNK = 256

Run = tuple[Report, list[Cause]]


class Payload(NamedTuple):
    """Each part is JSON, gzipped, in base64, so it holds nothing that HTML could take for markup."""

    listing: str
    chunks: list[str]


def pack(runs: Sequence[Run]) -> Payload:
    chunks: list[str] = []
    results = [result for report, _ in runs for result in report.results]
    rules = {finding.rule for result in results for finding in result.findings} & rules_by_id().keys()
    ends = protocols_named(protocol for report, _ in runs for protocol in report.protocols())
    listing = {
        "gateways": [_gateway(report, causes, MESSAGE_BUDGET // len(runs), chunks) for report, causes in runs],
        "protocols": [(protocol, spec_of(protocol).short_title) for protocol in ends],
        "rules": [(rule, describe(rule)) for rule in sorted(rules)],
        "purposes": [(printable(case), purpose_of(case)) for case in sorted({result.case for result in results})],
        "agents": [agent.title for agent in profiles().values()],
        "outcomes": WORST_OUTCOME_FIRST,
        "severities": [(severity.title, severity.gloss) for severity in Severity],
        "nonce": NONCE.pattern.decode(),
    }
    return Payload(_packed(listing), chunks)


def _gateway(report: Report, causes: list[Cause], room: int, chunks: list[str]) -> JsonObject:
    """Adds its messages and bug reports to the chunks."""
    # Checks of one case are much alike, so they pack best side by side.
    results = sorted(report.results, key=lambda result: result.key)
    seen = [sightings(result, strict=report.strict) for result in results]
    best_first = sorted((one for cause in causes for one in cause.sightings), key=example_order)
    orders = {(id(one.result), one.finding.cause): order for order, one in enumerate(best_first)}
    checks = [_check(result, found, orders, strict=report.strict) for result, found in zip(results, seen, strict=True)]
    kept = checks_with_room(results, best_first, room)
    for start in range(0, len(kept), _CHUNK):
        members = kept[start : start + _CHUNK]
        for position, index in enumerate(members):
            checks[index]["messages"] = len(chunks), position
        chunks.append(_packed(shown_messages([(results[index], seen[index]) for index in members])))
    chunks.append(_packed(render_bug_reports(causes, report)))
    return {
        "target": printable(report.target),
        "checks": checks,
        "causes": [_cause(cause, (len(chunks) - 1, position)) for position, cause in enumerate(causes)],
    }


def _cause(cause: Cause, bug_report: tuple[int, int]) -> JsonObject:
    """What holds for the whole run. The script works out the rest from the checks that a filter leaves."""
    return {
        "id": printable(cause.id),
        "side": printable(cause.side),
        "checks": len(cause.sightings),
        "extent": wording.group_extent(cause),
        "bugReport": bug_report,
    }


def _check(
    result: Result, seen: list[Sighting], orders: dict[tuple[int, str | None], int], *, strict: bool
) -> JsonObject:
    firsts = first_of_each_cause(seen)
    names = {"case": result.case, "feature": tally.feature_of(result), "route": result.route, "mode": result.mode}
    findings = [_finding(one) for one in seen]
    for one, finding in zip(seen, findings, strict=True):
        if firsts.get(one.finding.cause or "") is one:
            finding["order"] = orders[id(result), one.finding.cause]
            finding["urgency"] = urgency(one)
            finding["mends"] = only_failing_cause(firsts, strict=strict) == one.finding.cause
            finding["affects"] = [
                agent.title for agent in profiles().values() if agent.is_affected_by(result, one.finding)
            ]
            finding["stops"] = stopped_by(one.finding.cause or "", [result])
    return {name: printable(text) for name, text in names.items()} | {
        "outcome": result.outcome,
        "reason": [printable(line) for line in (result.reason or "").splitlines()],
        "findings": findings,
        "losses": [printable(loss) for loss in dict.fromkeys(result.losses)],
        "retries": result.retries,
        "recorded": bool(result.messages),
    }


def _finding(seen: Sighting) -> JsonObject:
    finding = seen.finding
    show = show_command(finding, None)
    return {
        "cause": printable(finding.cause or finding.rule),
        "title": printable(finding.title or finding.rule),
        "rule": printable(finding.rule),
        "standing": seen.standing,
        "severity": seen.severity,
        "message": printable(finding.message),
        "rows": [(label, printable(text)) for label, text in wording.finding_rows(finding) if label],
        "report": show and f"{show} --markdown",
    }


def _packed(value: Any) -> str:
    return base64.b64encode(gzip.compress(dumps(value), 6, mtime=0)).decode()
