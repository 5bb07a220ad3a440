"""A check's messages as the page shows them, and which checks have room for theirs."""

from collections import Counter
from collections.abc import Sequence

from nyro_conformance.reports import wording
from nyro_conformance.reports.bodies import Body, Leg, abridge, is_native, legs
from nyro_conformance.reports.marks import Mark, legs_at_fault, marks_of
from nyro_conformance.reports.ranking import Sighting
from nyro_conformance.results import Outcome, Result
from nyro_ir.jsonio import JsonObject

_LINE_WIDTH = 4000
_MAX_LINES = 3000


def checks_with_room(results: Sequence[Result], best_first: Sequence[Sighting], room: int) -> list[int]:
    """Their indexes. Each cause's example comes first, then its best on each route and mode, then failures."""
    turns: dict[int, int] = {}
    met: Counter[object] = Counter()
    for seen in best_first:
        result, cause = seen.result, seen.finding.cause
        kind = cause, result.route, result.mode
        met.update((cause, kind))
        turn = 0 if met[cause] == 1 else met[kind]
        turns[id(result)] = min(turn, turns.get(id(result), turn))

    def priority(result: Result) -> tuple[bool, int]:
        turn = turns.get(id(result), 1 if result.outcome == Outcome.ERROR else len(results) + 1)
        return turn > 1 and result.outcome != Outcome.FAIL, turn

    kept = []
    for index, result in sorted(enumerate(results), key=lambda pair: priority(pair[1])):
        size = sum(len(message.body) for message in result.messages)
        if result.messages and size <= room:
            room -= size
            kept.append(index)
    return sorted(kept)


def shown_messages(checks: Sequence[tuple[Result, Sequence[Sighting]]]) -> JsonObject:
    """The legs of each check. To pack well, like messages stand together and each distinct line is stored once."""
    items = [_legs(result, seen) for result, seen in checks]
    all_legs = [leg for item in items for leg in item]
    sides = [side for leg in all_legs for side in leg["sides"] if side]
    sides.sort(key=lambda side: (side["title"], side["stream"], side["lines"][:2]))
    indexes = {id(side): index for index, side in enumerate(sides)}
    for leg in all_legs:
        leg["sides"] = [side and indexes[id(side)] for side in leg["sides"]]
    lines: dict[str, int] = {}
    for side in sides:
        for view in ("head", "lines", "raw"):
            side[view] = [lines.setdefault(line, len(lines)) for line in side[view]]
    return {"lines": list(lines), "sides": sides, "checks": items}


def _legs(result: Result, seen: Sequence[Sighting]) -> list[JsonObject]:
    pairs = legs([Body(message) for message in result.messages])
    for leg in pairs:
        if leg.sent and leg.received and is_native(result):
            leg.received.order_keys_like(leg.sent)
    marks = [marks_of(one.finding, pairs) for one in seen]
    return [
        {
            "name": leg.name,
            "findings": [index for index, one in enumerate(seen) if _is_about(leg, one, marks[index], pairs)],
            "sides": [body and _side(body, marks) for body in (leg.sent, leg.received)],
        }
        for leg in pairs
    ]


def _is_about(leg: Leg, seen: Sighting, marks: Sequence[Mark], pairs: Sequence[Leg]) -> bool:
    if marks:
        return any(mark.body in (leg.sent, leg.received) for mark in marks)
    return leg in legs_at_fault(seen.finding, pairs)


def _side(body: Body, marks: Sequence[Sequence[Mark]]) -> JsonObject:
    """A marked line comes with the index of its finding. One that is cut off is marked at the cut."""
    own = [(index, mark) for index, pair in enumerate(marks) for mark in pair if mark.body is body]
    return {
        "title": body.title,
        "head": body.head,
        "lines": _within_limits(body.lines),
        "raw": _within_limits(body.raw_lines),
        "stream": bool(body.events),
        "marked": sorted({(min(line, _MAX_LINES), index) for index, mark in own for line in mark.lines}),
        "markedHead": [(line, index) for index, mark in own for line in mark.head_lines],
    }


def _within_limits(lines: Sequence[str]) -> list[str]:
    shown = [abridge(line, _LINE_WIDTH) for line in lines[:_MAX_LINES]]
    if len(lines) > _MAX_LINES:
        shown.append(f"…[{wording.count(len(lines) - _MAX_LINES, 'more line')}]")
    return shown
