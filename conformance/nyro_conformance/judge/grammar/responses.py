"""The grammar of an OpenAI Responses stream: its envelope. `items` follows what is inside."""

import re
from collections.abc import Iterator
from enum import StrEnum

from nyro_conformance.judge.grammar.items import DOCS, ITEM_EVENTS, SDK, Output
from nyro_conformance.judge.grammar.members import MemberRule, Members, Part, optional
from nyro_conformance.judge.grammar.shapes import responses_contents, responses_item, responses_part
from nyro_conformance.pointers import dig, integer, string
from nyro_conformance.rules import MUST, SHOULD, Change, Feature, Harm, RuleSet, Side, Violation
from nyro_conformance.transcript import Event

RULES = RuleSet(Side.RESPONSE, Feature.STREAM, Harm.BREAKAGE)
MEMBERS = MemberRule(RULES, "stream.responses", SDK)
EVENT_NAME = RULES.add("stream.responses.event-name", SHOULD, Change.INVALID, "An event is named for its type.", DOCS)
SEQUENCE = RULES.add("stream.responses.sequence-number", SHOULD, Change.INVALID, "Sequence numbers rise.", DOCS)
ORDER = RULES.add(
    "stream.responses.order",
    MUST,
    Change.INVALID,
    "One response.created comes first, and one terminal event last.",
    SDK,
)
RESPONSE_ID = RULES.add(
    "stream.responses.response-id", MUST, Change.INVALID, "The response keeps its id, or the Python SDK raises.", SDK
)
STATUS = RULES.add(
    "stream.responses.status", SHOULD, Change.INVALID, "A terminal event is named for the response's status.", DOCS
)


class State(StrEnum):
    NEW = "before response.created"
    OPEN = "in an open response"
    ENDED = "after the terminal event"
    CLOSED = "after [DONE]"


_ITEM, _DONE = "an item's event", "[DONE]"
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


def check_events(events: list[Event]) -> Iterator[Violation]:
    events = [event for event in events if not event.is_done]
    for event in events:
        yield from MEMBERS.check(f"event {event.number}", _parts(event))
    known = [event for event in events if event.type in _EVENTS or _PROGRESS.fullmatch(event.type)]
    if misnamed := next((event for event in known if event.name != event.type), None):
        how = f"is named {misnamed.name!r}" if misnamed.name else "has no `event:` line"
        yield EVENT_NAME(f"Event {misnamed.number}, a {misnamed.type}, {how}.")
    last = -1
    for event in known:
        number = integer(event.payload, "sequence_number")
        if number is not None and number <= last:
            yield SEQUENCE(f"Event {event.number} has the sequence number {number}, after {last}.")
            return
        last = last if number is None else number


def _parts(event: Event) -> Iterator[Part]:
    if event.type not in _EVENTS:
        if event.name in _EVENTS:
            yield Part("the event", event.payload, {"type": str})
        return
    yield Part("the event", event.payload, _EVENTS[event.type])
    yield from responses_contents(dig(event.payload, "response"))
    if type(item := dig(event.payload, "item")) is dict:
        yield from responses_item(item)
    if type(part := dig(event.payload, "part")) is dict:
        yield responses_part(part)


def check_order(events: list[Event], whole: bool) -> Iterator[Violation]:
    state, response_id, output = State.NEW, "", Output()
    for event in events:
        symbol = _DONE if event.is_done else _ITEM if event.type in ITEM_EVENTS else event.type
        if not event.is_done and event.type not in _EVENTS:
            if _PROGRESS.fullmatch(event.type):
                yield from output.mention(event)
            if not event.type and event.name in _EVENTS:
                return
            continue
        if symbol not in NEXT_STATE[state]:
            legal = " or ".join(name for name in NEXT_STATE[state] if name != _DONE) or "nothing"
            yield ORDER(f"Event {event.number} is a {event.type} {state}, where {legal} may come.")
            return
        state = NEXT_STATE[state][symbol]
        response = dig(event.payload, "response")
        if symbol == _ITEM:
            yield from output.read(event)
        elif symbol == "response.created":
            response_id = string(response, "id")
            output.begin(event)
        elif type(response) is dict:
            if response_id and string(response, "id") not in ("", response_id):
                yield RESPONSE_ID(f"Event {event.number} changes the response's id.", received=response.get("id"))
            if state == State.ENDED and whole:
                if response.get("status") in _STATUSES - {event.type.removeprefix("response.")}:
                    yield STATUS(
                        f"Event {event.number} is a {event.type} with another status.", received=response.get("status")
                    )
                yield from output.end(event)
