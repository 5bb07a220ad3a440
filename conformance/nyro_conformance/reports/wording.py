"""The phrases that every format shares."""

from collections.abc import Iterable, Sequence

from nyro_conformance.judge.evidence import Finding
from nyro_conformance.plain_text import clip
from nyro_conformance.reports.causes import Cause
from nyro_conformance.reports.ranking import Sighting, Standing
from nyro_conformance.results import KnownFailure, Result
from nyro_conformance.routes import as_globs, protocols_named, routes_between

Rows = list[tuple[str, str]]
"""Labelled lines. The first may have no label."""

_LISTED = 3
_SHORT_VALUE = 60
_SHORT_MESSAGE = 160


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def listing(names: Sequence[str], most: int = _LISTED) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def fold_routes(routes: Iterable[str], among: Iterable[str] = ()) -> str:
    """Routes as the globs that `--route` takes. `among` has the protocols of the run."""
    given = set(routes)
    ends = protocols_named([*given, *among])
    missing = [route for route in map(str, routes_between(ends)) if route not in given]
    # Which hosts were tried is not known here, so a route to one is always named.
    if hosted := {route for route in given if "@" in route}:
        plain = [fold_routes(given - hosted, ends)] if given != hosted else []
        return ", ".join([*plain, *as_globs(hosted, ends)])
    if len(missing) <= _LISTED:
        return f"all but {', '.join(missing)}" if missing else "all"
    if missing == [f"{end}:{end}" for end in ends]:
        return "all but those within one protocol"
    return ", ".join(as_globs(given, ends))


def extent(results: Sequence[Result]) -> str:
    return f"{count(len(results), 'check')} on {count(len({result.route for result in results}), 'route')}"


def group_extent(group: Cause) -> str:
    return extent([seen.result for seen in group.sightings])


def known_reasons(group: Cause) -> str:
    return listing(list(dict.fromkeys(seen.finding.known for seen in group.sightings if seen.finding.known)), 1)


def scopes(entries: Sequence[KnownFailure]) -> list[str]:
    return [_scope(entry) for entry in entries]


def _scope(entry: KnownFailure) -> str:
    route = "every route" if entry.route == "*" else entry.route
    where = route if entry.case == "*" else f"{entry.case} on {route}"
    return where if entry.mode == "*" else f"{where} ({entry.mode})"


def check_name(result: Result) -> str:
    return f"{result.case} [{result.route}, {result.mode}]"


def reach(cause: Cause) -> str:
    """Such as "265 checks on 3 routes; fixing it alone mends 200; affects Codex"."""
    parts = [extent([seen.result for seen in cause.sightings])]
    if cause.standing != Standing.WARN:
        parts.append(f"fixing it alone mends {cause.mends or 'none, since each has another bug'}")
    if cause.agents:
        parts.append(f"affects {', '.join(agent.title for agent in cause.agents)}")
    return "; ".join(parts)


def stop_rows(cause: Cause) -> Rows:
    return [("stops", ", ".join(cause.stops))] if cause.stops else []


def example_rows(seen: Sighting) -> Rows:
    """In two lines at most. Long values would have to be cut where they matter, so they are left out."""
    finding = seen.finding
    rows = [("example", f"{check_name(seen.result)}: {clip(finding.message, _SHORT_MESSAGE)}")]
    values = {word: text for word, text in (("sent", finding.sent), ("received", finding.received)) if text}
    if values and max(map(len, values.values())) <= _SHORT_VALUE:
        rows.append(("values", ", ".join(f"{word} {text}" for word, text in values.items())))
    return rows


def finding_rows(finding: Finding, *, where: Rows | None = None) -> Rows:
    rows = [
        ("", finding.message),
        ("sent", "  ".join(filter(None, (finding.sent_at, finding.sent)))),
        ("received", "  ".join(filter(None, (finding.received_at, finding.received)))),
        *(where or []),
        ("known", finding.known or ""),
        ("replay", finding.replay or ""),
    ]
    return [(label, text) for label, text in rows if text]


def margin(label: str) -> str:
    return f"  {label:<10}" if label else "  "
