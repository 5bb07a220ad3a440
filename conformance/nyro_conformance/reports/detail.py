"""One check or one cause in a terminal: its messages, its findings, and how what came out differs from what went in."""

from collections.abc import Hashable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import takewhile
from typing import Any

from deepdiff import DeepDiff
from deepdiff.operator import BaseOperator
from rich.console import Console
from rich.text import Text

from nyro_conformance.framing import parsed
from nyro_conformance.judge.catalogue import tolerances_by_name
from nyro_conformance.judge.evidence import Finding
from nyro_conformance.plain_text import clip
from nyro_conformance.pointers import same_json
from nyro_conformance.reports import wording
from nyro_conformance.reports.bodies import Body, Leg, Place, is_native, legs, pinpoint
from nyro_conformance.reports.catalogue import describe
from nyro_conformance.reports.causes import Cause
from nyro_conformance.reports.marks import Mark, marked_lines, marks_of
from nyro_conformance.reports.ranking import sightings
from nyro_conformance.reports.terminal import print_block, print_heading, print_line, title
from nyro_conformance.results import Result
from nyro_ir.jsonio import dumps_text, escape

_LISTED = 25
_WIDTH = 100
_LEAD = 30
_WINDOW = 64

_Difference = tuple[bool, str]
"""Whether it is an added member, and a line that tells of it."""


class _WholeTexts(BaseOperator):
    """Left to itself, deepdiff compares two texts line by line, which takes quadratic time and is not shown."""

    def give_up_diffing(self, level: Any, diff_instance: Any) -> bool:
        if level.t1 != level.t2:
            diff_instance.custom_report_result("values_changed", level)
        return True


def print_cause(console: Console, cause: Cause) -> None:
    """Its example's messages come first, so that the cause is what stays on the screen."""
    seen = cause.example
    bodies = [Body(message) for message in seen.result.messages]
    pairs = legs(bodies)
    places, marks = pinpoint(seen.finding, pairs), marks_of(seen.finding, pairs)
    for number, body in enumerate(bodies, 1):
        _print_message(console, number, body, marks)
    where = [
        *(("differs", line) for line in _explain_finding(seen.finding, *places)),
        ("example", wording.check_name(seen.result)),
        *describe(cause.rule),
        ("cause", cause.id),
        ("reach", wording.reach(cause)),
        *wording.stop_rows(cause),
        ("routes", wording.fold_routes(cause.routes, cause.protocols)),
        ("cases", wording.listing(cause.cases, _LISTED)),
    ]
    print_block(
        console, title(cause.standing, cause.title, cause.side), wording.finding_rows(seen.finding, where=where)
    )


def print_check(console: Console, result: Result) -> None:
    bodies = [Body(message) for message in result.messages]
    pairs, seen = legs(bodies), sightings(result)
    places = [pinpoint(one.finding, pairs) for one in seen]
    marks = [mark for one in seen for mark in marks_of(one.finding, pairs)]
    for number, body in enumerate(bodies, 1):
        _print_message(console, number, body, marks)
    for leg in pairs if is_native(result) else []:
        _print_leg_difference(console, leg)
    remark = f"{result.route}, {result.mode}"
    if result.retries:
        remark += f", retried {wording.count(result.retries, 'time')}"
    notes = (result.reason or "").splitlines()
    if not notes and not bodies:
        notes = ["The report holds no messages for this check. `run --keep-messages` saves those of every check."]
    print_heading(console, "Verdict")
    print_block(console, title(result.outcome, result.case, remark), [("", note) for note in notes])
    for one, pair in zip(seen, places, strict=True):
        rows = [("differs", line) for line in _explain_finding(one.finding, *pair)] + describe(one.finding.rule)
        head = title(one.standing, one.finding.cause or one.finding.rule, one.finding.title or "")
        print_block(console, head, wording.finding_rows(one.finding, where=rows))
    if result.losses:
        print_block(console, Text("Allowed losses", "bold"), [("", loss) for loss in result.losses])
    if result.tolerances:
        known = tolerances_by_name()
        rows = [("", f"{name}: {known[name].reason}" if name in known else name) for name in result.tolerances]
        print_block(console, Text("Tolerated", "bold"), rows)


def explain(sent: Any, received: Any) -> list[str]:
    """Each difference between two JSON values, at its pointer."""
    return _listed(_differences(sent, received))


def _listed(differences: Iterator[_Difference]) -> list[str]:
    """Added members come last, since most are defaults spelt out."""
    try:
        lines = [line for _, line in sorted(differences, key=lambda difference: difference[0])]
    except RecursionError:
        return ["(nested too deeply to compare)"]
    return lines[:_LISTED] + ([f"and {len(lines) - _LISTED} more"] if len(lines) > _LISTED else [])


def _print_message(console: Console, number: int, body: Body, marks: list[Mark]) -> None:
    marked = marked_lines(body, marks)
    print_line(console, Text(f"== {number}. {body.title} ==", "bold"))
    print_line(console, Text("\n".join(body.head), "dim"))
    text = Text()
    for index, line in enumerate(body.lines):
        event = f"{index:>3}  " if body.events else ""
        text.append(f"\n{'>' if index in marked else ' '} {event}{line}", "bold yellow" if index in marked else None)
    print_line(console, text)
    console.print()


def _print_leg_difference(console: Console, leg: Leg) -> None:
    name, sent, received = leg
    if sent is None or received is None or sent.value is None or received.value is None:
        return
    are_streams = sent.events and received.events
    lines = _listed(_event_differences(sent, received)) if are_streams else explain(sent.value, received.value)
    heading = Text(f"== What the gateway changed in the {name} ==", "bold")
    print_block(console, heading, [("", line) for line in lines or ["Nothing."]])


def _event_differences(sent: Body, received: Body) -> Iterator[_Difference]:
    """Events are paired by type first, or one more at the start would make all the others differ."""
    before = [(event.type, event.is_done) for event in sent.events]
    after = [(event.type, event.is_done) for event in received.events]
    for is_alike, ours, theirs in _aligned(before, after):
        if is_alike:
            for one, other in zip(ours, theirs, strict=True):
                yield from _differences(sent.value[one], received.value[other], f"/{one}")
        else:
            yield from ((False, f"event {one} was removed: {clip(sent.lines[one], _WIDTH)}") for one in ours)
            yield from ((False, f"event {one} was added: {clip(received.lines[one], _WIDTH)}") for one in theirs)


def _aligned(before: Sequence[Hashable], after: Sequence[Hashable]) -> Iterator[tuple[bool, range, range]]:
    """Runs of both lists, and whether they are alike. difflib takes quadratic time, so it gets a window at a time."""
    left = right = 0
    while left < len(before) or right < len(after):
        matcher = SequenceMatcher(None, before[left : left + _WINDOW], after[right : right + _WINDOW], autojunk=False)
        runs = matcher.get_opcodes()
        is_last = left + _WINDOW >= len(before) and right + _WINDOW >= len(after)
        if not is_last and len(runs) > 1 and runs[-1][0] != "equal":
            # What is left over at the end of a window may have its partner in the next.
            runs.pop()
        for kind, start, end, other_start, other_end in runs:
            yield kind == "equal", range(left + start, left + end), range(right + other_start, right + other_end)
        left, right = left + end, right + other_end


def _explain_finding(finding: Finding, sent: Place | None, received: Place | None) -> list[str]:
    values = []
    for shown, place in ((finding.sent, sent), (finding.received, received)):
        # A long value was shortened for the finding, and is whole only in its message.
        if shown is not None and (parsed(shown) is not None or shown == "null"):
            values.append(parsed(shown))
        elif place:
            values.append(place.body.nodes[place.pointer])
    return explain(*values) if len(values) == 2 else []


def _differences(sent: Any, received: Any, base: str = "") -> Iterator[_Difference]:
    if same_json(sent, received):
        return
    tree = DeepDiff(
        sent,
        received,
        view="tree",
        threshold_to_diff_deeper=0,
        ignore_private_variables=False,
        zip_ordered_iterables=True,
        custom_operators=[_WholeTexts(types=[str])],
    )
    # deepdiff's own order changes from run to run.
    for kind, levels in sorted(tree.items()):
        for level in sorted(levels, key=lambda level: str(level.path())):
            pointer = base + "".join(f"/{escape(str(step))}" for step in level.path(output_format="list"))
            if kind.endswith("_added"):
                yield True, f"{pointer} was added: {clip(dumps_text(level.t2), _WIDTH)}"
            elif kind.endswith("_removed"):
                yield False, f"{pointer} was removed: {clip(dumps_text(level.t1), _WIDTH)}"
            elif not same_json(level.t1, level.t2):
                yield False, f"{pointer or 'the value'} changed from {_parting(level.t1, level.t2)}"


def _parting(sent: Any, received: Any) -> str:
    texts = [dumps_text(sent), dumps_text(received)]
    shared = sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(*texts, strict=False)))
    start = max(0, shared - _LEAD) if max(map(len, texts)) > _WIDTH else 0
    return " to ".join("…" * bool(start) + clip(text[start:], _WIDTH) for text in texts)
