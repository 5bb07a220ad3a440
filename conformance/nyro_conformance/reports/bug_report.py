"""One cause as a bug report to paste, for a reader who has never run this suite."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from nyro_conformance.exchange import CallKind, Request
from nyro_conformance.judge.catalogue import rules_by_id
from nyro_conformance.judge.consequences import is_consequence
from nyro_conformance.judge.evidence import Finding
from nyro_conformance.judge.refusals import REFUSED
from nyro_conformance.plain_text import clip
from nyro_conformance.protocols.side_calls import called_by
from nyro_conformance.reports import reproduction, tally, wording
from nyro_conformance.reports.bodies import Body, Leg, legs
from nyro_conformance.reports.causes import Cause, example_order
from nyro_conformance.reports.commands import command, replay_words, show_command
from nyro_conformance.reports.expected import our_request, our_translation
from nyro_conformance.reports.marks import Mark, marked_lines, marks_of
from nyro_conformance.reports.markup import code, fenced, labelled, prose
from nyro_conformance.reports.ranking import Sighting
from nyro_conformance.results import Report, Result
from nyro_conformance.routes import protocols_of
from nyro_conformance.rules import MEANING, MUST, Feature, Side

_WHOLE = 40
"""A message of so many lines is shown whole."""
_LONGEST_OF_OURS = 100
_AROUND = 8
_LINE_WIDTH = 600
_MOST_FORMS = 6
_PATH_DEPTH = 3
_OWN_SOURCE = "the message that went into the gateway, whose meaning the other protocol can hold"

_SIDE_CALLS = {CallKind.COUNT: "a token count", CallKind.MODELS: "its models", CallKind.UPGRADE: "a WebSocket"}


def render_bug_reports(causes: Iterable[Cause], report: Report) -> list[str]:
    circumstances = tally.circumstances(report)
    return [_render(cause, report, circumstances) for cause in causes]


def _render(cause: Cause, report: Report, circumstances: str) -> str:
    blocks = [
        f"# {prose(cause.title)}",
        *_what_happens(cause, report),
        *_why_it_is_wrong(cause),
        *_the_messages(cause),
        *_other_forms(cause),
        *_how_to_reproduce(cause, report),
        f"Cause {code(cause.id)}. The figures are those of one run: {prose(circumstances)}.",
    ]
    return "\n\n".join(blocks) + "\n"


def _asked_for(result: Result) -> str:
    for first in result.messages[:1]:
        called = called_by(Request(first.path or "", first.headers, b"", first.method or "POST"))
        if called is not None and called.kind in _SIDE_CALLS:
            return _SIDE_CALLS[called.kind]
    return "a stream" if result.mode == "stream" else "a plain response"


def _what_happens(cause: Cause, report: Report) -> Iterator[str]:
    result = cause.example.result
    client, upstream = protocols_of(result.route)
    at_host = f" as {code(result.host)} serves it" if result.host else ""
    yield "## What happens"
    yield (
        f"A client that speaks {code(client)} asks {code(report.target)} for {_asked_for(result)}, "
        f"and the upstream speaks {code(upstream)}{at_host}."
    )
    yield _finding(cause.example.finding)
    modes = "plain and streamed" if len(cause.modes) > 1 else f"{code(result.mode)} only"
    yield "\n".join(
        (
            f"- Where: {prose(cause.side)}",
            f"- Routes, as client:upstream: {code(wording.fold_routes(cause.routes, cause.protocols))}; {modes}",
            f"- Reach: {wording.reach(cause)}",
            f"- Cases: {code(wording.listing(cause.cases))}",
            *([f"- Related, and reported apart: {code(wording.listing(cause.kin))}"] if cause.kin else []),
        )
    )


def _why_it_is_wrong(cause: Cause) -> Iterator[str]:
    rule = rules_by_id().get(cause.rule)
    yield "## Why it is wrong"
    if rule is None:
        yield f"It breaks the rule {code(cause.rule)}, which this release does not have."
        return
    yield prose(rule.reason) + ("" if rule.level == MUST else " This is a lesser finding.")
    yield f"Source: {prose(_OWN_SOURCE if rule.source == MEANING else rule.source)}."


def _the_messages(cause: Cause) -> Iterator[str]:
    seen = cause.example
    messages = [replace(one, body=reproduction.without_run_marks(one.body)) for one in seen.result.messages]
    if not messages:
        return
    pairs = legs([Body(message) for message in messages])
    marks = marks_of(seen.finding, pairs)
    yield "## The messages"
    if any(mark.lines for mark in marks):
        yield "`>` marks the place."
    for body in _bodies_at_fault(cause, pairs, marks):
        yield f"{prose(body.message.sender.capitalize())} to {prose(body.message.receiver)}:"
        yield fenced([body.head[0], *_excerpt(body, marks)])
    result = replace(seen.result, messages=messages)
    ours = our_request(result) if cause.rule == REFUSED.id else our_translation(result, _side(cause))
    if ours is not None and len((body := Body(ours)).lines) <= _LONGEST_OF_OURS:
        yield "For comparison, the converter of nyro-conformance writes this. Other forms can be right too:"
        yield fenced([body.head[0], *(f"  {clip(line, _LINE_WIDTH)}" for line in body.lines)])


def _side(cause: Cause) -> Side:
    rule = rules_by_id().get(cause.rule)
    return rule.side if rule else Side.SERVER


def _bodies_at_fault(cause: Cause, pairs: list[Leg], marks: list[Mark]) -> list[Body]:
    """Both ends of the leg on which it shows. The legs come as a request and a response for each turn."""
    side = _side(cause)
    if side == Side.SERVER:
        return [body for leg in pairs[-2:] for body in (leg.sent, leg.received) if body]
    likeliest_first = pairs[::2][::-1] if side == Side.REQUEST else pairs[1::2]
    marked = [leg for leg in likeliest_first if any(mark.body in (leg.sent, leg.received) for mark in marks)]
    leg = (marked or likeliest_first)[0]
    return [body for body in (leg.sent, leg.received) if body]


def _excerpt(body: Body, marks: list[Mark]) -> list[str]:
    marked = sorted(marked_lines(body, marks))
    total = len(body.lines)
    if total <= _WHOLE:
        shown = list(range(total))
    elif marked:
        start = max(0, marked[0] - _AROUND)
        shown = list(range(start, min(total, marked[-1] + _AROUND + 1, start + _WHOLE)))
    else:
        shown = [*range(_WHOLE - _AROUND), *range(total - _AROUND, total)]
    lines, last = [], -1
    for number in (*shown, total):
        if number > last + 1:
            lines.append(f"  … {wording.count(number - last - 1, 'line')}")
        if number < total:
            lines.append(f"{'>' if number in marked else ' '} {clip(body.lines[number], _LINE_WIDTH)}")
        last = number
    return lines


def _other_forms(cause: Cause) -> Iterator[str]:
    """A fix that is made from one example would leave the other places, and the other spellings in each."""
    # Streams have code of their own.
    is_mode_a_form = _side(cause) == Side.RESPONSE
    firsts, further = [], []
    for place in cause.places:
        route = place.example.result.route
        by_form: dict[tuple[str, ...], Sighting] = {}
        for seen in sorted((one for one in place.sightings if one.result.route == route), key=example_order):
            mode = seen.result.mode if is_mode_a_form else ""
            by_form.setdefault((mode, *_member(seen.finding)), seen)
        first, *rest = by_form.values()
        firsts += [(place.words, first)] if first is not cause.example else []
        further += [(place.words, seen) for seen in rest if not is_consequence(seen.finding)]
    if forms := (firsts + further)[:_MOST_FORMS]:
        yield "## Where else it shows"
    for words, seen in forms:
        yield f"{prose(words[:1].upper() + words[1:])}, as in {code(wording.check_name(seen.result))}:"
        yield _finding(seen.finding)


def _member(finding: Finding) -> tuple[str, ...]:
    """The start of the path that a finding is about, without its indexes."""
    steps = (finding.sent_at or finding.received_at or "").split("/")
    return tuple(step for step in steps if step and not step.isdigit())[:_PATH_DEPTH]


def _finding(finding: Finding) -> str:
    rows = wording.finding_rows(replace(finding, known=None, replay=None))
    return labelled([(label, reproduction.without_run_marks(text)) for label, text in rows])


def _how_to_reproduce(cause: Cause, report: Report) -> Iterator[str]:
    seen, rule = cause.example, rules_by_id().get(cause.rule)
    # curl cannot show a stream that is held back, a hang-up, or what overlapping requests do to each other.
    is_beyond_curl = report.is_converter or (rule and rule.feature == Feature.TRANSPORT)
    curls = [] if is_beyond_curl else reproduction.curl_commands(seen)
    again = show_command(seen.finding, None)
    if again is None and (words := replay_words(seen.finding)):
        again = command(*words)
    if curls or again:
        yield "## To reproduce it"
    if curls:
        yield from _by_hand(seen, curls)
    if again:
        yield "This starts the gateway, repeats the check and judges it. It exits 0 once the check passes:"
        yield fenced([again], "sh")


def _by_hand(seen: Sighting, curls: list[list[str]]) -> Iterator[str]:
    upstream = protocols_of(seen.result.route)[1] + (f" at {seen.result.host}" if seen.result.host else "")
    yield "Start a stand-in for the provider. It takes any key, and prints each request that it gets:"
    yield fenced([reproduction.serve_command(seen)], "sh")
    yield (
        f"Have the gateway send the model named below to {code(reproduction.UPSTREAM_URL)} as {code(upstream)}. "
        "Set `GATEWAY` to the gateway's base URL and `KEY` to a key that it takes, and send:"
    )
    yield fenced([line for curl in curls for line in curl], "sh")
