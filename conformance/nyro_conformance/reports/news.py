"""Why a cause fails a run that has a known-failures file."""

from nyro_conformance.reports import wording
from nyro_conformance.reports.causes import Cause
from nyro_conformance.reports.hiding import may_have_hidden
from nyro_conformance.reports.ranking import Standing
from nyro_conformance.results import Report


def news_rows(cause: Cause, report: Report) -> wording.Rows:
    fresh = [seen.result for seen in cause.sightings if seen.standing == Standing.FAIL]
    rows = []
    if fresh and any(seen.standing == Standing.KNOWN for seen in cause.sightings):
        routes = wording.fold_routes((result.route for result in fresh), report.protocols())
        rows.append(("new in", f"{wording.count(len(fresh), 'check')} on {routes}; it is known in the others"))
    mended = [entry for entry in report.stale if may_have_hidden(entry.rule.lower(), cause.rule)]
    hiders = [entry.name for entry in mended if any(entry.covers(result.key) for result in fresh)]
    if hiders:
        names = wording.listing(list(dict.fromkeys(hiders)))
        rows.append(("note", f"It may be an old bug that was hidden by {names}, which no longer occurs there."))
    return rows
