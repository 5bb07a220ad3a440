"""The lines of a check's messages that a finding is about."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from nyro_conformance.framing import parsed
from nyro_conformance.judge.catalogue import rules_by_id
from nyro_conformance.judge.evidence import SECOND_TURN, WITHOUT_QUIRK, Finding
from nyro_conformance.pointers import keys_of, nodes
from nyro_conformance.reports.bodies import Body, Leg, holds, pinpoint
from nyro_conformance.rules import Feature, Side
from nyro_ir.jsonio import dumps_text, escape

_SHORTEST_SOUGHT = 8
"""A shorter value, such as `true`, may stand in a message by chance."""
_OF_THE_WHOLE = (Feature.MESSAGE, Feature.STREAM, Feature.TRANSPORT, Feature.ERROR)


class Mark(NamedTuple):
    body: Body
    lines: Sequence[int] = ()
    head_lines: Sequence[int] = ()


def marks_of(finding: Finding, among: Sequence[Leg]) -> list[Mark]:
    """At most one in what went into the gateway, and one in what came out."""
    own = legs_at_fault(finding, among)
    if WITHOUT_QUIRK in finding.message:
        return [_at(*place) for place in pinpoint(finding, own) if place]
    others = [leg for leg in among if leg not in own]
    sent = _mark(finding.sent_at, finding.sent, [leg.sent for leg in own], [leg.sent for leg in others])
    received = _mark(
        finding.received_at, finding.received, [leg.received for leg in own], [leg.received for leg in others]
    )
    marks = [mark for mark in (sent, received) if mark]
    rule = rules_by_id().get(finding.rule)
    if marks or not own or rule is None or rule.side == Side.REQUEST or rule.feature not in _OF_THE_WHOLE:
        return marks
    return [_ending(body) for body in (own[0].sent, own[0].received) if body]


def marked_lines(body: Body, marks: Sequence[Mark]) -> set[int]:
    return {line for mark in marks if mark.body is body for line in mark.lines}


def legs_at_fault(finding: Finding, among: Sequence[Leg]) -> list[Leg]:
    """The likeliest first. A finding does not name its message, but its rule has a side."""
    rule = rules_by_id().get(finding.rule)
    requests, answers = list(among[::2]), list(among[1::2])
    if SECOND_TURN in finding.message:
        requests, answers = requests[:0:-1], answers[:0:-1]
    if rule is None:
        return requests + answers
    if rule.side == Side.SERVER:
        return answers + requests
    return requests if rule.side == Side.REQUEST else answers


def _mark(
    pointer: str | None, shown: str | None, own: Sequence[Body | None], others: Sequence[Body | None]
) -> Mark | None:
    return next(_candidates(pointer, shown, list(filter(None, own)), list(filter(None, others))), None)


def _candidates(pointer: str | None, shown: str | None, own: list[Body], others: list[Body]) -> Iterator[Mark]:
    """From the surest to the least sure."""
    if pointer is not None:
        possible = [body for body in own if pointer in body.nodes]
        if len(possible) > 1:
            yield from (_at(body, pointer) for body in possible if holds(body, pointer, shown))
        # A finding may quote no value, or one that it put together from several events.
        yield from (_at(body, pointer) for body in possible)
        yield from (_at(body, pointer) for body in others if holds(body, pointer, shown))
    if shown is not None:
        for body in (*own, *others):
            yield from _by_value(body, shown)
        # An object may be in the judge's own terms, while its strings are those of the message.
        for text in (dumps_text(node) for at, node in nodes(parsed(shown)) if at and type(node) is str):
            for body in own:
                yield from _by_value(body, text)
    if pointer and (parent := pointer.rpartition("/")[0]):
        yield from (_at(body, parent) for body in own if parent in body.nodes)


def _at(body: Body, pointer: str) -> Mark:
    if pointer:
        return Mark(body, body.lines_at(pointer))
    return _ending(body)


def _ending(body: Body) -> Mark:
    """What tells how a message as a whole turned out: the last event of a stream, or else the status."""
    return Mark(body, lines=[len(body.events) - 1]) if body.events else Mark(body, head_lines=[0])


def _by_value(body: Body, shown: str) -> Iterator[Mark]:
    sought, value = shown.strip('…"'), parsed(shown)
    if len(sought) < _SHORTEST_SOUGHT:
        return
    if sought in dumps_text(body.value):
        yield _at(body, _innermost(body.value, sought))
    names = value if type(value) is dict else {}
    if lines := [at for at, line in enumerate(body.head) if sought in line or line.partition(": ")[0] in names]:
        yield Mark(body, head_lines=lines)


def _innermost(value: Any, sought: str) -> str:
    """The pointer of the first and smallest value whose JSON text holds it."""
    for key in keys_of(value):
        if sought in dumps_text(value[key]):
            return f"/{escape(str(key))}{_innermost(value[key], sought)}"
    return ""
