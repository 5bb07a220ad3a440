"""A stream, held against its framing and its protocol's grammar."""

from collections.abc import Iterable, Iterator
from itertools import takewhile

from nyro_conformance.framing import Event, Flaw
from nyro_conformance.judge.validity.repeats import once_each
from nyro_conformance.judge.validity.words import check_words
from nyro_conformance.protocols.facts.validity import Ending, Grammar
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

__all__ = ["BARE", "NOT_JSON", "RULES", "Ending", "check_stream", "ending"]

RULES = RuleSet(Side.RESPONSE, Feature.STREAM, Harm.BREAKAGE)
NOT_JSON = RULES.add(
    "stream.event.not-json",
    MUST,
    Change.INVALID,
    "An event's data is one JSON object.",
    "the stream readers of the official SDKs",
)
UNTERMINATED = RULES.add(
    "stream.event.unterminated",
    SHOULD,
    Change.INVALID,
    "The last event ends with a blank line, or a strict reader discards it.",
    "WHATWG HTML, Interpreting an event stream",
)

BARE = RULES.add(
    "stream.event.no-data-field",
    MUST,
    Change.INVALID,
    "An event's JSON comes after `data:`, or the SDKs never see it.",
    "WHATWG HTML, Interpreting an event stream; the stream readers of the official SDKs",
)


def ending(protocol: Protocol, events: list[Event]) -> Ending:
    return spec_of(protocol).validity.grammar.ending(events)


def check_stream(protocol: Protocol, events: list[Event], origin: Protocol | None = None) -> list[Violation]:
    """What is wrong with a stream, apart from how it ends: `ending` tells that."""
    grammar = spec_of(protocol).validity.grammar
    finished, failed = grammar.ending(events)
    events = [event for event in events if not grammar.is_skipped(event)]

    def is_sound(event: Event) -> bool:
        return _is_readable(event) and event.flaw is not Flaw.BARE and not grammar.is_error(event)

    sound = list(filter(is_sound, events))
    found = [*_check_framing(grammar, events, is_cut=not (finished or failed)), *grammar.check_events(sound)]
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
    in_order = _first_fault(grammar.check_order(ordered, is_whole))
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
        elif event.unterminated:
            # A stream that was cut is reported for its missing ending.
            if not is_cut:
                yield UNTERMINATED(f"The stream ends inside event {number}.", received_at=pointer)
        elif not _is_readable(event) and not is_error:
            why = f": {event.flaw}" if event.flaw else ""
            text = event.data.decode("utf-8", "replace")
            yield NOT_JSON(f"The data of event {number} is not a JSON object{why}.", received=text, received_at=pointer)


def _first_fault(violations: Iterable[Violation]) -> list[Violation]:
    """A `must` stops the machine and stands alone, since all else may only follow from it."""
    lesser: dict[Rule, Violation] = {}
    for violation in violations:
        if violation.rule.level == MUST:
            return [violation]
        lesser.setdefault(violation.rule, violation)
    return list(lesser.values())
