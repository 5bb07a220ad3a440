"""The members of a response that the AI SDK and Codex need, beyond those that OpenAI's SDKs do."""

from collections.abc import Iterator
from typing import Any

from nyro_conformance.framing import Event
from nyro_conformance.pointers import dig, integer, objects, string
from nyro_conformance.protocols.shared.members import Members, Part, located_objects
from nyro_conformance.protocols.shared.strict_members import AI_SDK, AI_SDK_OPTIONAL, CODEX, NO_DELTA, check_strictly
from nyro_conformance.rules import Violation

_CALLS = ("function_call", "custom_tool_call")
_EVENTS: dict[str, Members] = {
    "response.created": {"response.created_at": float, "response.model": str},
    "response.reasoning_summary_part.added": {"summary_index": int},
    "response.reasoning_summary_text.delta": {"summary_index": int},
    "response.reasoning_summary_part.done": {"summary_index": int},
}
_DETAILS = {"input_tokens_details": "cached_tokens", "output_tokens_details": "reasoning_tokens"}


def check_body(body: Any) -> Iterator[Violation]:
    yield from check_strictly(AI_SDK, "the answer", _text_parts(body))
    for pointer, item in located_objects(body, "output"):
        yield from check_strictly(AI_SDK_OPTIONAL, "the answer", _call_parts(pointer, item, "id"))


def _call_parts(pointer: str, item: Any, member: str) -> Iterator[Part]:
    if (kind := string(item, "type")) in _CALLS:
        yield Part(f"the {kind} item", pointer, item, {member: str})


def _text_parts(body: Any) -> Iterator[Part]:
    for pointer, item in located_objects(body, "output"):
        if string(item, "type") == "message":
            for place, part in located_objects(item, "content", pointer):
                if part.get("type") == "output_text":
                    yield Part("the output_text part", place, part, {"annotations": list})


def check_event(event: Event) -> Iterator[Violation]:
    place = f"event {event.number}"
    if event.type in _EVENTS:
        yield from check_strictly(AI_SDK, place, [Part("the event", event.pointer, event.payload, _EVENTS[event.type])])
    elif event.type == "response.output_item.done":
        calls = _call_parts(f"{event.pointer}/item", dig(event.payload, "item"), "status")
        yield from check_strictly(AI_SDK_OPTIONAL, place, calls)
    elif event.type == "response.completed":
        yield from check_strictly(CODEX, place, _usage_parts(event))


def check_deltas(events: list[Event]) -> Iterator[Violation]:
    """A delta counts for an item if it has the item's place or its id. The grammar reports one that lacks the other."""
    deltas = [event.payload for event in events if event.type == "response.output_text.delta"]
    places, ids = {integer(one, "output_index") for one in deltas}, {string(one, "item_id") for one in deltas}
    for event in events:
        if event.type != "response.output_item.done" or string(event.payload, "item", "type") != "message":
            continue
        has_deltas = integer(event.payload, "output_index") in places or string(event.payload, "item", "id") in ids
        if not has_deltas and any(part.get("text") for part in objects(event.payload, "item", "content")):
            message = f"Event {event.number} finishes a message whose text no delta carried."
            yield NO_DELTA(message, received=event.payload["item"], received_at=f"{event.pointer}/item")


def _usage_parts(event: Event) -> Iterator[Part]:
    """The counts may be left out, and so may each object of details. One that is there must be whole."""
    usage = dig(event.payload, "response", "usage")
    if type(usage) is dict:
        details = {f"{holder}.{count}": int for holder, count in _DETAILS.items() if type(usage.get(holder)) is dict}
        yield Part("the usage", f"{event.pointer}/response/usage", usage, {"total_tokens": int, **details})
