"""A stream, held against its framing and its protocol's grammar."""

import re
from collections.abc import Iterable, Iterator
from itertools import takewhile

from nyro_conformance.framing import Event, Flaw, Framing
from nyro_conformance.framing.event_stream import FRAME_FLAWS
from nyro_conformance.framing.sse_forms import sightings
from nyro_conformance.judge.validity.quoting import quoting, with_event, with_quote
from nyro_conformance.judge.validity.repeats import once_each
from nyro_conformance.judge.validity.words import check_words
from nyro_conformance.protocols.facts.validity import Asked, Ending, Grammar
from nyro_conformance.protocols.registry import spec_of
from nyro_conformance.rules import (
    MUST,
    SHOULD,
    Change,
    FaultKind,
    Feature,
    Harm,
    Rule,
    RuleSet,
    Side,
    Violation,
    explains,
    without_consequences,
)
from nyro_ir.protocol import Protocol

__all__ = [
    "BARE",
    "NOT_JSON",
    "RULES",
    "Ending",
    "check_forms",
    "check_framing_asked",
    "check_stream",
    "ending",
    "read_by_sdks",
]

RULES = RuleSet(Side.RESPONSE, Feature.STREAM, Harm.BREAKAGE)
NOT_JSON = RULES.add(
    "stream.event.not-json",
    MUST,
    Change.INVALID,
    "An event's data is one JSON object.",
    "the stream readers of the official SDKs",
    title="An event's data is not one JSON object",
)
UNTERMINATED = RULES.add(
    "stream.event.unterminated",
    SHOULD,
    Change.INVALID,
    "A last [DONE] ends with a blank line, or a strict reader discards it.",
    "WHATWG HTML, Interpreting an event stream",
    title="No blank line follows the last [DONE]",
)
LAST_LOST = RULES.add(
    "stream.event.last-lost",
    MUST,
    Change.INVALID,
    "The last event ends with a blank line, or an SDK discards it or throws.",
    "WHATWG HTML, Interpreting an event stream; the stream readers of the official SDKs",
    title="No blank line follows the last event, so SDKs lose it",
)
OTHER_FRAMING = RULES.add(
    "stream.framing.changed",
    MUST,
    Change.CHANGED,
    "A stream has the framing that was asked for: the SDKs ask for server-sent events, and raise on a JSON array.",
    "the stream readers of the official SDKs",
    title="A stream comes in another framing than was asked for",
    feature=Feature.TRANSPORT,
)
UNCLOSED = RULES.add(
    "stream.array.unclosed",
    MUST,
    Change.INVALID,
    "A whole stream that is a JSON array ends with `]`, or no JSON parser takes it.",
    "RFC 8259, section 5",
    title="A streamed JSON array is never closed",
)
BARE = RULES.add(
    "stream.event.no-data-field",
    MUST,
    Change.INVALID,
    "An event's JSON comes after `data:`, or the SDKs never see it.",
    "WHATWG HTML, Interpreting an event stream; the stream readers of the official SDKs",
    title="An event's JSON has no `data:` before it",
)
BROKEN_FRAME = RULES.add(
    "stream.frame.broken",
    MUST,
    Change.INVALID,
    "A binary frame is whole, has the right lengths and checksums, and names its type, or the SDKs raise or skip it.",
    "Amazon Event Stream Specification in Smithy; EventStreamBuffer in botocore",
    title="A binary frame of the stream cannot be read",
)

_BROKEN_LINE = re.compile(rb"^data:[^\r\n]*\r?\n(?!data:|event:|id:|retry:|[:\r\n]|\Z)", re.MULTILINE)


def ending(protocol: Protocol, events: list[Event]) -> Ending:
    return spec_of(protocol).validity.grammar.ending(events)


def read_by_sdks(protocol: Protocol, events: list[Event]) -> list[Event]:
    """The events that the official SDKs parse. The others cannot break them, whatever they hold."""
    grammar = spec_of(protocol).validity.grammar
    return [event for event in _up_to_done(grammar, events) if not grammar.is_skipped(event)]


def _up_to_done(grammar: Grammar, events: list[Event]) -> list[Event]:
    if not grammar.stops_at_done:
        return events
    end = next((place for place, event in enumerate(events) if event.is_done), len(events))
    return events[: end + 1]


def check_framing_asked(protocol: Protocol, path: str, framing: Framing, events: list[Event]) -> Iterator[Violation]:
    """`path` is the request's."""
    wanted = spec_of(protocol).endpoints.framing_asked(path)
    if framing is not wanted:
        message = f"The request asks for a stream as {wanted.name}, and it comes as {framing.name}."
        yield with_event(OTHER_FRAMING(message, received_at=events[0].pointer), events[0])


def check_forms(protocol: Protocol, events: list[Event]) -> list[Violation]:
    """The first of each legal form of server-sent events that one of the protocol's SDKs cannot read."""
    grammar = spec_of(protocol).validity.grammar
    is_cut = not any(grammar.ending(events))
    found: dict[Rule, Violation] = {}
    for form, event, written, is_trailing in sightings(_up_to_done(grammar, events)):
        rule = grammar.form_rules.get(form)
        is_unread = is_trailing and event.is_done and grammar.stops_at_done
        # What is left of a line that was cut can look like anything.
        is_remnant = is_cut and (is_trailing or event.unterminated)
        if rule is None or rule in found or is_unread or is_remnant:
            continue
        message = f"The stream {form}, {'after' if is_trailing else 'at'} event {event.number}."
        found[rule] = with_quote(rule(message, received_at=event.pointer), written)
    return list(found.values())


def check_stream(
    protocol: Protocol, events: list[Event], origin: Protocol | None = None, asked: Asked | None = None
) -> list[Violation]:
    """What is wrong with a stream's events. `ending` tells how it ends, and `check_forms` how it is written."""
    return list(quoting(_check_events(protocol, events, origin, asked or Asked(None, {})), events))


def _check_events(protocol: Protocol, events: list[Event], origin: Protocol | None, asked: Asked) -> list[Violation]:
    grammar = spec_of(protocol).validity.grammar
    finished, failed = grammar.ending(events)
    read = read_by_sdks(protocol, events)
    # What comes too late to be read matters only if it holds a part of the answer, which the grammar tells.
    late = events[len(_up_to_done(grammar, events)) :]
    events = read + list(filter(_is_readable, late))

    def is_sound(event: Event) -> bool:
        return _is_readable(event) and event.flaw is not Flaw.BARE and not grammar.is_error(event)

    sound = list(filter(is_sound, events))
    found = [*_check_framing(grammar, read, is_cut=not (finished or failed)), *grammar.check_events(sound)]
    for event in sound:
        place = f"event {event.number}"
        found += check_words(protocol, event.payload, place=place, pointer=event.pointer, origin=origin)
    in_events = list(once_each(found))
    # The state machine would only stumble over a member that is missing.
    if explains((violation.rule for violation in in_events), [FaultKind(Feature.SHAPE)]):
        return in_events
    # Nothing is known of the state after an error or an unreadable event.
    ordered = list(takewhile(is_sound, events))
    is_whole = finished and not failed and len(ordered) == len(events)
    in_order = _first_fault(grammar.check_order(ordered, is_whole, asked), grammar.standalone)
    return without_consequences(in_events, in_order) + in_order


def _is_readable(event: Event) -> bool:
    return type(event.payload) is dict or event.is_done


def _check_framing(grammar: Grammar, events: list[Event], *, is_cut: bool) -> Iterator[Violation]:
    for event in events:
        number, pointer, is_error = event.number, event.pointer, grammar.is_error(event)
        if is_error and grammar.sends_bare_errors:
            continue
        if event.flaw is Flaw.BARE and _is_readable(event):
            yield BARE(f"Event {number} has no `data:` before it.", received=event.payload, received_at=pointer)
        elif event.flaw in FRAME_FLAWS:
            if not (event.unterminated and is_cut):
                yield BROKEN_FRAME(f"Frame {number} cannot be read: {event.flaw}.", received_at=pointer)
        elif event.unterminated:
            # A stream that was cut is reported for its missing ending.
            if not is_cut:
                rule = UNTERMINATED if event.is_done else LAST_LOST
                yield rule(f"No blank line ends event {number}, the last one.", received_at=pointer)
        elif event.flaw is Flaw.UNCLOSED and not is_cut and not is_error:
            yield UNCLOSED(f"No closing bracket follows event {number}, the last one.", received_at=pointer)
        elif not _is_readable(event) and not is_error:
            yield _not_json(event)


def _not_json(event: Event) -> Violation:
    why = f": {event.flaw}" if event.flaw else ""
    # In a quote, such a break looks like JSON's own escape.
    if _BROKEN_LINE.search(event.written):
        why = ": a raw line break cuts it short"
    text = event.data.decode("utf-8", "replace")
    return NOT_JSON(
        f"The data of event {event.number} is not a JSON object{why}.", received=text, received_at=event.pointer
    )


def _first_fault(violations: Iterable[Violation], standalone: frozenset[Rule]) -> list[Violation]:
    """Any other `must` than a standalone one stops the machine, since all else may only follow from it."""
    found: dict[Rule, Violation] = {}
    for violation in violations:
        if violation.rule.level == MUST and violation.rule not in standalone:
            earlier = [one for one in found.values() if one.rule in standalone]
            return [*without_consequences(earlier, [violation]), violation]
        found.setdefault(violation.rule, violation)
    return list(found.values())
