"""Reports as JSON files, and one report from the shards of a run."""

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import msgspec

from nyro_conformance import files
from nyro_conformance.exceptions import SetupError
from nyro_conformance.hosts.table import hosted_routes
from nyro_conformance.older_reports import with_cause_ids
from nyro_conformance.reports.causes import causes_of
from nyro_conformance.results import FORMAT, Outcome, Report, Result, Scope
from nyro_conformance.routes import all_routes
from nyro_ir.jsonio import dumps

# A report holds thousands of bodies, so the limit on one body is too low for it.
MAX_REPORT_BYTES = 1 << 30


def load_report(path: Path) -> Report:
    try:
        # msgspec would refuse a BOM, and a lone surrogate in a gateway's text.
        value = json.loads(files.read(path, MAX_REPORT_BYTES))
    except (ValueError, RecursionError) as error:
        raise SetupError(f"{path}: not valid JSON, so not a whole report that `run --json` saved: {error}") from None
    match value:
        case {"format": int(number)} if number != FORMAT:
            raise SetupError(f"{path}: the report has format {number}, and this release reads format {FORMAT}")
        case {"results": [{"id": _} as first, *_]} if "case" not in first:
            raise SetupError(f"{path}: a report of `lint`, which has no cases or routes; give one that `run` saved")
    try:
        return with_cause_ids(msgspec.convert({"format": FORMAT} | value if type(value) is dict else value, Report))
    except (msgspec.ValidationError, UnicodeError) as error:
        raise SetupError(f"{path}: not a report that `run --json` saved: {error}") from None


def render_json(report: Report) -> bytes:
    """One result on each line, so that `grep` finds a whole one."""
    report = with_cause_ids(report)
    fields = msgspec.to_builtins(report) | {"causes": msgspec.to_builtins([one.summary for one in causes_of(report)])}
    results = b",\n".join(map(dumps, fields.pop("results")))
    return dumps(fields).removesuffix(b"}") + b',"results":[\n' + results + b"\n]}\n"


def merge(reports: Sequence[Report]) -> Report:
    """Shards may overlap where they agree, and a verdict takes the place of an `error`."""
    first, *others = reports
    if not others:
        return first
    for other in others:
        if other.target != first.target:
            raise SetupError(f"reports of {first.target} and of {other.target} cannot be merged")
        if other.strict != first.strict:
            raise SetupError(f"only some of the reports of {first.target} come from a run with --strict")
    versions = sorted({report.target_version for report in reports if report.target_version})
    if len(versions) > 1:
        raise SetupError(
            f"the reports of {first.target} are of the versions {' and '.join(versions)}, so they are not of one run; "
            "`nyro-conformance diff` compares two runs"
        )
    merged: dict[tuple[str, str, str], Result] = {}
    for result in (result for report in reports for result in report.results):
        merged[result.key] = _settle(merged.get(result.key, result), result)
    order = {str(route): index for index, route in enumerate([*all_routes(), *hosted_routes()])}
    results = sorted(merged.values(), key=lambda one: (one.case, order.get(one.route, 0), one.mode))
    stale = dict.fromkeys(entry for report in reports for entry in report.stale)
    breaking: dict[str, list[Result]] = defaultdict(list)
    for result in results:
        for finding in result.findings:
            for name in (finding.rule, finding.cause or finding.rule):
                breaking[name.lower()].append(result)
    return msgspec.structs.replace(
        first,
        results=results,
        partial=any(report.partial for report in reports) and any(one.outcome == Outcome.ERROR for one in results),
        scopes=list(dict.fromkeys(scope for report in reports for scope in report.scopes)),
        missing=list(dict.fromkeys(shard for report in reports for shard in report.missing)),
        date=max((report.date for report in reports if report.date), default=None),
        version=", ".join(sorted({report.version for report in reports if report.version})) or None,
        target_version=next(iter(versions), None),
        outbound=sorted({host for report in reports for host in report.outbound}),
        unsent=sum(report.unsent for report in reports),
        stale=[entry for entry in stale if not any(entry.covers(one.key) for one in breaking[entry.name.lower()])],
    )


def merge_by_target(reports: Sequence[Report]) -> list[Report]:
    targets = dict.fromkeys(report.target for report in reports)
    return [merge([report for report in reports if report.target == target]) for target in targets]


def missing_shards(report: Report) -> list[str]:
    """Such as "2/4". None is missing if other runs in the report have made up for it."""
    given: dict[Scope, set[int]] = defaultdict(set)
    for scope in report.scopes:
        given[msgspec.structs.replace(scope, shard=1)].add(scope.shard)
    missing = []
    for scope, numbers in given.items():
        absent = [f"{number}/{scope.shards}" for number in range(1, scope.shards + 1) if number not in numbers]
        if absent and sum(map(scope.selects, report.results)) < scope.checks:
            missing += absent
    return list(dict.fromkeys(missing))


def _settle(earlier: Result, later: Result) -> Result:
    if earlier.outcome == Outcome.ERROR:
        return later
    if later.outcome != Outcome.ERROR and _verdict(earlier) != _verdict(later):
        raise SetupError(
            f"two reports of one target disagree on {later.case} ({later.route}, {later.mode}), "
            "so they are not shards of one run; `nyro-conformance diff` compares two runs"
        )
    return earlier


def _verdict(result: Result) -> tuple[Outcome, set[str]]:
    return result.outcome, {finding.rule for finding in result.findings}
