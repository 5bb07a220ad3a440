"""The checks, packed for the page's script: a list that it reads at once, and details that it unpacks when asked."""

import base64
import gzip
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from nyro_conformance.plain_text import printable
from nyro_conformance.reports import tally, wording
from nyro_conformance.reports.bodies import Body, Leg, Place, abridge, is_native, legs, pinpoint
from nyro_conformance.reports.ranking import Sighting, group_findings, once_each, worst_first
from nyro_conformance.results import Report, Result
from nyro_ir.jsonio import JsonObject, dumps

MESSAGE_BUDGET = 24_000_000
"""Characters of recorded bodies in one page. They pack to about a tenth."""
_CHUNK = 256
_LINE_WIDTH = 4000
_MAX_LINES = 3000

_Check = tuple[Result, list[Sighting]]


class Payload(NamedTuple):
    """Each part is JSON, gzipped, in base64, so it holds nothing that HTML could take for markup."""

    listing: str
    chunks: list[str]


def pack(reports: Sequence[Report]) -> Payload:
    listing: list[list[JsonObject]] = []
    chunks: list[str] = []
    for report in reports:
        checks = worst_first(report)
        kept = _with_messages(report, checks, MESSAGE_BUDGET // len(reports))
        rows = [_row(*check) for check in checks]
        # Checks of one case are much alike, so they pack best side by side.
        detailed = [index for index, (one, seen) in enumerate(checks) if seen or one.reason or one.messages]
        detailed.sort(key=lambda index: checks[index][0].key)
        for start in range(0, len(detailed), _CHUNK):
            members = detailed[start : start + _CHUNK]
            for position, index in enumerate(members):
                rows[index]["detail"] = len(chunks), position
            chunks.append(_packed([_detail(*checks[index], has_room=index in kept) for index in members]))
        listing.append(rows)
    return Payload(_packed(listing), chunks)


def _with_messages(report: Report, checks: Sequence[_Check], room: int) -> set[int]:
    """Whose messages fit: each rule's example, then one check for each rule on each route, then a second, and so on."""
    examples = {id(group.example.result) for group in group_findings(report)}
    sizes = [sum(len(message.body) for message in result.messages) for result, _ in checks]
    turns: dict[int, int] = {}
    met: Counter[tuple[str, str]] = Counter()
    for index in sorted(range(len(checks)), key=sizes.__getitem__):
        result, seen = checks[index]
        if result.messages:
            kinds = {(one.finding.rule, result.route) for one in seen} or {("", result.route)}
            met.update(kinds)
            turns[index] = 0 if id(result) in examples else min(met[kind] for kind in kinds)
    kept = set()
    for index in sorted(turns, key=turns.__getitem__):
        if sizes[index] <= room:
            room -= sizes[index]
            kept.add(index)
    return kept


def _row(result: Result, seen: list[Sighting]) -> JsonObject:
    names = {"case": result.case, "feature": tally.feature_of(result), "route": result.route, "mode": result.mode}
    return {name: printable(text) for name, text in names.items()} | {
        "outcome": result.outcome,
        "rules": [(printable(one.finding.rule), one.standing) for one in once_each(seen)],
        "losses": [printable(loss) for loss in result.losses],
        "retries": result.retries,
    }


def _detail(result: Result, seen: list[Sighting], *, has_room: bool) -> JsonObject:
    pairs = legs([Body(message) for message in result.messages]) if has_room else []
    for leg in pairs:
        if leg.sent and leg.received and is_native(result):
            leg.received.order_keys_like(leg.sent)
    places = [place for one in seen for place in pinpoint(one.finding, pairs) if place]
    return {
        "reason": [printable(line) for line in (result.reason or "").splitlines()],
        "findings": [
            {
                "rule": printable(one.finding.rule),
                "standing": one.standing,
                "rows": [(label, printable(text)) for label, text in wording.finding_rows(one.finding)],
            }
            for one in seen
        ],
        "legs": [_leg(leg, seen, places) for leg in pairs],
        "omitted": bool(result.messages) and not has_room,
    }


def _leg(leg: Leg, seen: Sequence[Sighting], places: Sequence[Place]) -> JsonObject:
    """A leg is folded if every finding is about the other one."""
    other = ("response.", "stream.", "error.") if leg.name.startswith("request") else ("request.",)
    is_open = not seen or not all(one.finding.rule.startswith(other) for one in seen)
    return {"name": leg.name, "open": is_open, "sides": [_side(leg.sent, places), _side(leg.received, places)]}


def _side(body: Body | None, places: Sequence[Place]) -> JsonObject | None:
    if body is None:
        return None
    lines = [abridge(line, _LINE_WIDTH) for line in body.lines[:_MAX_LINES]]
    if len(body.lines) > _MAX_LINES:
        lines.append(f"…[{wording.count(len(body.lines) - _MAX_LINES, 'more line')}]")
    marked = [line for place in places if place.body is body for line in body.lines_at(place.pointer)]
    return {"title": body.title, "head": body.head, "lines": lines, "stream": bool(body.events), "marked": marked}


def _packed(value: Any) -> str:
    return base64.b64encode(gzip.compress(dumps(value), 6, mtime=0)).decode()
