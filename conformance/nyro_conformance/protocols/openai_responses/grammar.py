"""The grammar of an OpenAI Responses stream: its envelope. `item_grammar` follows what is inside."""

import re
from collections.abc import Iterator
from enum import StrEnum
from itertools import pairwise

from nyro_conformance.framing import Event
from nyro_conformance.pointers import dig, integer, string
from nyro_conformance.protocols.facts.validity import Asked, Ending, Grammar
from nyro_conformance.protocols.openai_responses import strict_members
from nyro_conformance.protocols.openai_responses.item_grammar import DOCS, ITEM_EVENTS, SDK, Output
from nyro_conformance.protocols.openai_responses.item_status import check_items
from nyro_conformance.protocols.openai_responses.needed_members import content_part, item_parts, output_parts
from nyro_conformance.protocols.shared.members import (
    MemberRule,
    Members,
    Part,
    optional,
)
from nyro_conformance.protocols.shared.stream_endings import before_done, looks_like_error
from nyro_conformance.protocols.shared.stream_forms import OPENAI_FORMS
from nyro_conformance.rules import MUST, SHOULD, Change, FaultKind, Feature, Harm, RuleSet, Side, Violation

RULES = RuleSet(Side.RESPONSE, Feature.STREAM, Harm.BREAKAGE)
MEMBERS = MemberRule(RULES, "stream.responses", f"{SDK}; ResponseCompleted and process_responses_event in Codex")
EVENT_NAME = RULES.add(
    "stream.responses.event-name",
    SHOULD,
    Change.INVALID,
    "An event is named for its type.",
    DOCS,
    title="A Responses event is not named for its type",
)
SEQUENCE = RULES.add(
    "stream.responses.sequence-number",
    SHOULD,
    Change.INVALID,
    "Sequence numbers rise.",
    DOCS,
    title="The sequence numbers of a Responses stream do not rise",
    # An event that is repeated or out of place takes its number with it.
    follows=[FaultKind(Feature.STREAM, Change.INVALID)],
)
ORDER = RULES.add(
    "stream.responses.order",
    MUST,
    Change.INVALID,
    "One response.created comes first, and one terminal event last.",
    SDK,
    title="A Responses stream does not open or close in order",
)
RESPONSE_ID = RULES.add(
    "stream.responses.response-id",
    MUST,
    Change.INVALID,
    "The response keeps its id, or the Python SDK raises.",
    SDK,
    title="A response changes its id in mid-stream",
)
REPEATED = RULES.add(
    "stream.responses.lifecycle-repeated",
    SHOULD,
    Change.INVALID,
    "response.created and the terminal event are each sent once.",
    DOCS,
    title="A Responses stream opens or closes twice",
)
FOREIGN = RULES.add(
    "stream.responses.foreign-event",
    MUST,
    Change.INVALID,
    "An event's type is `response.*`, `error` or `keepalive`. The Node SDK's stream() throws on others, such as ping.",
    SDK,
    title="A Responses stream has an event of another protocol",
)
STATUS = RULES.add(
    "stream.responses.status",
    SHOULD,
    Change.INVALID,
    "A terminal event is named for the response's status.",
    DOCS,
    title="The last event of a Responses stream disagrees with its status",
)


class State(StrEnum):
    NEW = "before response.created"
    OPEN = "in an open response"
    ENDED = "after the terminal event"
    CLOSED = "after [DONE]"


_ITEM, _DONE, _KEEPALIVE = "an item's event", "[DONE]", "keepalive"
NEXT_STATE: dict[State, dict[str, State]] = {
    State.NEW: {"response.created": State.OPEN, _DONE: State.CLOSED},
    State.OPEN: {
        "response.queued": State.OPEN,
        "response.in_progress": State.OPEN,
        _ITEM: State.OPEN,
        "response.completed": State.ENDED,
        "response.incomplete": State.ENDED,
        _DONE: State.CLOSED,
    },
    State.ENDED: {_DONE: State.CLOSED},
    State.CLOSED: {_DONE: State.CLOSED},
}

_SNAPSHOT: Members = {
    "response": dict,
    "response.id": str,
    "response.status": optional(str),
    "response.output": optional(list),
}
_LIFECYCLE: dict[str, Members] = {
    # The Node SDK appends the items to this list.
    "response.created": {**_SNAPSHOT, "response.output": list},
    "response.queued": _SNAPSHOT,
    "response.in_progress": _SNAPSHOT,
    "response.completed": _SNAPSHOT,
    "response.incomplete": _SNAPSHOT,
}
_EVENTS = _LIFECYCLE | ITEM_EVENTS
_STATUSES = {None, "queued", "in_progress", "completed", "incomplete", "failed", "cancelled"}
_PROGRESS = re.compile(
    r"response\.(output_text\.annotation|(web_search|file_search|code_interpreter|image_generation|mcp)_call\w*)\.\w+"
)
"""Events that add nothing which a client must accumulate, and still name an item."""


def ending(events: list[Event]) -> Ending:
    read = before_done(events)
    finished = any(event.type in ("response.completed", "response.incomplete") for event in read)
    return Ending(finished, any(map(_is_error, read)))


def _is_error(event: Event) -> bool:
    return event.type == "response.failed" or looks_like_error(event)


def check_events(events: list[Event]) -> Iterator[Violation]:
    events = before_done(events)
    for event in events:
        if event.type and not event.type.startswith("response.") and event.type != _KEEPALIVE:
            message = f"Event {event.number} is a {event.type}, which is no event of this protocol."
            yield FOREIGN(message, received_at=f"{event.pointer}/type")
        yield from MEMBERS.check(f"event {event.number}", _parts(event))
        yield from strict_members.check_event(event)
        if event.type in ("response.completed", "response.incomplete"):
            yield from check_items(f"{event.pointer}/response", dig(event.payload, "response"))
    yield from strict_members.check_deltas(events)
    known = [event for event in _without_repeats(events) if event.type in _EVENTS or _PROGRESS.fullmatch(event.type)]
    if misnamed := next((event for event in known if event.name != event.type), None):
        how = f"is named {misnamed.name!r}" if misnamed.name else "has no `event:` line"
        yield EVENT_NAME(f"Event {misnamed.number}, a {misnamed.type}, {how}.", received_at=misnamed.pointer)
    last = -1
    for event in known:
        number = integer(event.payload, "sequence_number")
        if number is None:
            continue
        if number <= last:
            message = f"Event {event.number} has the sequence number {number}, after {last}."
            yield SEQUENCE(message, received_at=f"{event.pointer}/sequence_number")
            return
        last = number


def _parts(event: Event) -> Iterator[Part]:
    pointer, payload = event.pointer, event.payload
    if event.type not in _EVENTS:
        yield Part("the event", pointer, payload, {"type": str})
        return
    yield Part("the event", pointer, payload, _EVENTS[event.type])
    yield from output_parts(f"{pointer}/response", dig(payload, "response"))
    if type(item := dig(payload, "item")) is dict:
        yield from item_parts(f"{pointer}/item", item)
    if type(part := dig(payload, "part")) is dict:
        yield content_part(f"{pointer}/part", part)


def _symbol(event: Event) -> str | None:
    """The event as `NEXT_STATE` names it, or None if it may come in any state."""
    if event.is_done:
        return _DONE
    if event.type in ITEM_EVENTS:
        return _ITEM
    return event.type if event.type in _LIFECYCLE else None


def _is_repeat(earlier: Event, event: Event) -> bool:
    """The same response straight after itself changes nothing in an SDK."""
    is_once_only = event.type in ("response.created", "response.completed", "response.incomplete")
    return (
        is_once_only
        and event.type == earlier.type
        and dig(event.payload, "response") == dig(earlier.payload, "response")
    )


def _check_repeats(events: list[Event]) -> Iterator[Violation]:
    for earlier, event in pairwise(events):
        if _is_repeat(earlier, event):
            yield REPEATED(f"Event {event.number} is a second {event.type}.", received_at=event.pointer)


def _without_repeats(events: list[Event]) -> list[Event]:
    return events[:1] + [event for earlier, event in pairwise(events) if not _is_repeat(earlier, event)]


def check_order(events: list[Event], whole: bool, _: Asked) -> Iterator[Violation]:
    state, response_id, output = State.NEW, "", Output()
    yield from _check_repeats(events)
    for event in _without_repeats(events):
        symbol = _symbol(event)
        # The SDKs' helpers take nothing before response.created, not even a keepalive.
        if symbol is None and state != State.NEW:
            if _PROGRESS.fullmatch(event.type):
                yield from output.mention(event)
            continue
        if symbol is None or symbol not in NEXT_STATE[state]:
            legal = " or ".join(name for name in NEXT_STATE[state] if name != _DONE) or "nothing"
            message = f"Event {event.number} is a {event.type} {state}, where {legal} may come."
            yield ORDER(message, received_at=event.pointer)
            return
        state = NEXT_STATE[state][symbol]
        if symbol == _ITEM:
            yield from output.read(event)
        elif symbol == "response.created":
            response_id = string(event.payload, "response", "id")
            output.begin(event)
        elif symbol != _DONE:
            yield from _check_id(event, response_id)
            if state == State.ENDED and whole:
                yield from _check_status(event)
                yield from output.end(event)


def _check_id(event: Event, first_id: str) -> Iterator[Violation]:
    response_id = string(event.payload, "response", "id")
    if first_id and response_id not in ("", first_id):
        message = f"Event {event.number} changes the response's id."
        yield RESPONSE_ID(message, received=response_id, received_at=f"{event.pointer}/response/id")


def _check_status(event: Event) -> Iterator[Violation]:
    status = dig(event.payload, "response", "status")
    if status in _STATUSES and status != event.type.removeprefix("response."):
        message = f"Event {event.number} is a {event.type} with another status."
        yield STATUS(message, received=status, received_at=f"{event.pointer}/response/status")


GRAMMAR = Grammar(
    ending=ending,
    is_error=_is_error,
    is_skipped=lambda event: False,
    stops_at_done=True,
    form_rules=OPENAI_FORMS,
    standalone=frozenset(),
    sends_bare_errors=False,
    check_events=check_events,
    check_order=check_order,
)
