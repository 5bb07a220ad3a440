"""The four stream grammars. They read the wire with no codec, so a decoder's tolerance cannot hide a fault."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, takewhile
from typing import NamedTuple

from nyro_conformance.judge.grammar import anthropic, chat, gemini, responses
from nyro_conformance.judge.grammar.endings import Ending, ending, is_error
from nyro_conformance.judge.grammar.repeats import once_each
from nyro_conformance.judge.grammar.words import check_words
from nyro_conformance.rules import MUST, SHOULD, Change, Feature, Harm, Rule, RuleSet, Side, Violation
from nyro_conformance.transcript import Event
from nyro_ir.protocol import ANTHROPIC, CHAT, GEMINI, RESPONSES, Protocol

__all__ = ["NOT_JSON", "Ending", "check_stream", "ending"]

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


class _Grammar(NamedTuple):
    check_events: Callable[[list[Event]], Iterator[Violation]]
    """What can be judged whatever state the stream is in."""
    check_order: Callable[[list[Event], bool], Iterator[Violation]]
    """The state machine. It is told whether the stream is whole, so that all it opened has to be closed."""


_GRAMMARS = {
    CHAT: _Grammar(chat.check_events, chat.check_order),
    RESPONSES: _Grammar(responses.check_events, responses.check_order),
    ANTHROPIC: _Grammar(anthropic.check_events, anthropic.check_order),
    GEMINI: _Grammar(gemini.check_events, gemini.check_order),
}


def check_stream(protocol: Protocol, events: list[Event]) -> Iterator[Violation]:
    """What is wrong with a stream, apart from how it ends: `ending` tells that."""
    grammar = _GRAMMARS[protocol]
    finished, failed = ending(protocol, events)
    if protocol == ANTHROPIC:
        # Its SDKs skip these without parsing them.
        events = [event for event in events if event.name != "ping" and (event.data.strip() or event.name == "error")]
    # Nothing is known of the state after an error or an unreadable event.
    ordered = list(takewhile(lambda event: _is_readable(event) and not is_error(protocol, event), events))
    whole = finished and not failed and len(ordered) == len(events)
    sound = [event for event in events if _is_readable(event) and not is_error(protocol, event)]
    words = (found for event in sound for found in check_words(protocol, f"event {event.number}", event.payload))
    in_events = list(
        once_each(
            chain(_check_framing(protocol, events, is_cut=not (finished or failed)), grammar.check_events(sound), words)
        )
    )
    # The machine would only stumble over a member that is missing.
    is_legible = not any(found.rule.id.endswith(".required-member") for found in in_events)
    in_order = _first_fault(grammar.check_order(ordered, whole)) if is_legible else []
    if any(found.rule.level == MUST for found in in_order):
        # An event that is repeated or out of place takes its number with it.
        in_events = [found for found in in_events if found.rule is not responses.SEQUENCE]
    yield from chain(in_events, in_order)


def _is_readable(event: Event) -> bool:
    return type(event.payload) is dict or event.is_done


def _check_framing(protocol: Protocol, events: list[Event], *, is_cut: bool) -> Iterator[Violation]:
    for event in events:
        if event.unterminated and is_cut:
            continue
        # Gemini's own error is bare JSON with no blank line after it.
        if event.unterminated and not (protocol == GEMINI and is_error(protocol, event)):
            yield UNTERMINATED(f"The stream ends inside event {event.number}.")
        elif not _is_readable(event) and not is_error(protocol, event):
            text = event.data.decode("utf-8", "replace")
            yield NOT_JSON(f"The data of event {event.number} is not a JSON object.", received=text)


def _first_fault(violations: Iterable[Violation]) -> list[Violation]:
    """A `must` stops the machine and stands alone, since all else may only be its echo."""
    lesser: dict[Rule, Violation] = {}
    for violation in violations:
        if violation.rule.level == MUST:
            return [violation]
        lesser.setdefault(violation.rule, violation)
    return list(lesser.values())
