"""The bytes of an event, put in the message of a violation."""

from collections.abc import Iterable, Iterator

from nyro_conformance.framing import EVENT_STREAM, Event
from nyro_conformance.framing.event_stream import FRAME_FLAWS
from nyro_conformance.rules import Violation

_LEAD = " On the wire: "
_MOST_BYTES = 4000
"""Far more than a finding shows, so that no secret is cut in two before it has been hidden."""
_VISIBLE = str.maketrans({"\n": "\\n", "\r": "\\r", "\ufeff": "\\ufeff"})


def with_quote(violation: Violation, written: bytes) -> Violation:
    text = written[:_MOST_BYTES].decode("utf-8", "backslashreplace").translate(_VISIBLE)
    return violation._replace(message=violation.message + _LEAD + text)


def without_quote(violation: Violation) -> Violation:
    return violation._replace(message=violation.message.partition(_LEAD)[0])


def with_event(violation: Violation, event: Event) -> Violation:
    """Of a binary frame, only what it holds can be read."""
    if event.flaw in FRAME_FLAWS:
        return violation
    is_binary = EVENT_STREAM.looks_like(event.written)
    return with_quote(violation, event.data if is_binary else event.written or event.data)


def with_last_event(violation: Violation, events: list[Event] | None) -> Violation:
    return with_event(violation, events[-1]) if events else violation


def quoting(violations: Iterable[Violation], events: list[Event]) -> Iterator[Violation]:
    """Each violation with the event that its pointer leads into."""
    by_number = {str(event.number): event for event in events}
    for violation in violations:
        number = (violation.received_at or "").removeprefix("/").partition("/")[0]
        yield with_event(violation, by_number[number]) if number in by_number else violation
