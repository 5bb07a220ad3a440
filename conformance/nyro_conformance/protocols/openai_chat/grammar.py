"""The grammar of an OpenAI Chat Completions stream."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from nyro_conformance.framing import Event
from nyro_conformance.pointers import dig, integer, objects, string
from nyro_conformance.protocols.facts.validity import Asked, Ending, Grammar
from nyro_conformance.protocols.openai_chat.needed_members import usage_parts
from nyro_conformance.protocols.shared.members import (
    MemberRule,
    Members,
    Part,
    located,
    located_objects,
    optional,
)
from nyro_conformance.protocols.shared.stream_endings import before_done, has_error, looks_like_error
from nyro_conformance.protocols.shared.stream_forms import OPENAI_FORMS, by_meaning
from nyro_conformance.rules import MUST, SHOULD, Change, FaultKind, Feature, Harm, RuleSet, Side, Violation

_SDK = "ChatCompletionStreamState in openai for Python; ChatCompletionStream in openai for Node"
_DOCS = "OpenAI's reference for the chat completion chunk object"

RULES = RuleSet(Side.RESPONSE, Feature.STREAM, Harm.BREAKAGE)
MEMBERS = MemberRule(RULES, "stream.chat", _SDK)
OBJECT = RULES.add(
    "stream.chat.object",
    MUST,
    Change.INVALID,
    "A chunk says that it is one, or the Python SDK's stream() skips it.",
    _SDK,
    title="A Chat chunk has the wrong `object`",
)
ID_CHANGED = RULES.add(
    "stream.chat.id-changed",
    MUST,
    Change.INVALID,
    "Every chunk has the same id. The Go SDK leaves out a chunk that has another.",
    f"{_DOCS}; ChatCompletionAccumulator in openai-go",
    title="The chunks of a Chat stream have different ids",
)
ROLE = RULES.add(
    "stream.chat.role",
    MUST,
    Change.INVALID,
    "A choice is given a role, or the Node SDK throws.",
    _SDK,
    title="A Chat stream never gives the role",
)
ROLE_FIRST = RULES.add(
    "stream.chat.role-first",
    SHOULD,
    Change.INVALID,
    "The role is in the first delta.",
    _DOCS,
    title="A Chat stream gives the role late",
)
ROLE_REPEATED = RULES.add(
    "stream.chat.role-repeated",
    MUST,
    Change.INVALID,
    "The role is sent once. The Python SDK joins repeats into `assistantassistant`, which no next request may hold.",
    _SDK,
    title="A Chat stream repeats the role",
)
CHOICE_INDEX = RULES.add(
    "stream.chat.choice-index",
    MUST,
    Change.INVALID,
    "Choices are numbered from 0 without gaps.",
    _SDK,
    title="The choices of a Chat stream have wrong indexes",
)
CALL_INDEX = RULES.add(
    "stream.chat.call-index",
    MUST,
    Change.INVALID,
    "Calls count up from 0, each with its own index and id.",
    _SDK,
    title="The tool calls of a Chat stream have wrong indexes",
)
CALL_REPEATED = RULES.add(
    "stream.chat.call-repeated",
    MUST,
    Change.INVALID,
    "A call's id and name are sent once; the Python SDK joins repeats.",
    _SDK,
    title="A Chat stream repeats a tool call's id or name",
)
CALL_INCOMPLETE = RULES.add(
    "stream.chat.call-incomplete",
    MUST,
    Change.INVALID,
    "A call is given an id, a type and a name, and each fragment of a function's call has `function`.",
    _SDK,
    title="A tool call in a Chat stream lacks its id, type or name",
)
AFTER_FINISH = RULES.add(
    "stream.chat.after-finish",
    MUST,
    Change.INVALID,
    "No content follows the finish reason of its choice.",
    by_meaning("`finish_reason` in OpenAI's reference says that the model has stopped, and clients act on it"),
    title="Content follows the finish reason in a Chat stream",
)
FINISH_REPEATED = RULES.add(
    "stream.chat.finish-repeated",
    SHOULD,
    Change.INVALID,
    "A choice finishes once.",
    _DOCS,
    title="A Chat stream finishes twice",
)
FINISH_MISSING = RULES.add(
    "stream.chat.finish-missing",
    MUST,
    Change.INVALID,
    "A choice gets a finish reason, or the Node SDK's stream() throws.",
    _SDK,
    title="A Chat stream has no finish reason",
    # A broken answer lacks an error. A finish reason would only hide the break better.
    follows=[FaultKind(Feature.ERROR, Change.LOST)],
)
AFTER_DONE = RULES.add(
    "stream.chat.after-done",
    MUST,
    Change.INVALID,
    "Nothing of the answer follows [DONE], where the SDKs stop.",
    _SDK,
    title="Content follows [DONE] in a Chat stream",
)
DONE_MARKER = RULES.add(
    "stream.chat.done-marker",
    SHOULD,
    Change.INVALID,
    "A finished stream ends with one [DONE].",
    _DOCS,
    title="A Chat stream does not end with one [DONE]",
)

_CHUNK_OBJECT = "chat.completion.chunk"
_CHUNK: Members = {"id": optional(str), "choices": list, "created": optional(float), "model": optional(str)}
_CHOICE: Members = {
    "index": int,
    "delta": dict,
    "delta.content": optional(str),
    "delta.refusal": optional(str),
    "delta.tool_calls": optional(list),
    "finish_reason": optional(str),
}
_CALL: Members = {
    "index": int,
    "id": optional(str),
    "function.name": optional(str),
    "function.arguments": optional(str),
}
_CONTENT = ("content", "refusal", "tool_calls", "function_call", "reasoning_content", "reasoning")


def ending(events: list[Event]) -> Ending:
    read = before_done(events)
    failed = any(map(has_error, read))
    has_done = len(read) < len(events)
    return Ending((has_done and not failed) or any(map(_finishes, read)), failed)


def _finishes(event: Event) -> bool:
    return any(string(choice, "finish_reason") not in ("", "error") for choice in objects(event.payload, "choices"))


def _has_content(choice: Any) -> bool:
    return any(dig(choice, "delta", key) for key in _CONTENT)


def _says_something(event: Event) -> bool:
    return any(_has_content(choice) or choice.get("finish_reason") for choice in objects(event.payload, "choices"))


def _is_chunk(event: Event) -> bool:
    """Azure's filter results are not, and the SDKs pass over them."""
    has_role = any(dig(choice, "delta", "role") for choice in objects(event.payload, "choices"))
    return string(event.payload, "object") == _CHUNK_OBJECT or has_role or _says_something(event)


def check_events(events: list[Event]) -> Iterator[Violation]:
    first_id = ""
    for event in filter(_is_chunk, before_done(events)):
        if (kind := dig(event.payload, "object")) != _CHUNK_OBJECT:
            message = f"The `object` of event {event.number} is not {_CHUNK_OBJECT}."
            yield OBJECT(message, received=kind, received_at=f"{event.pointer}/object")
        yield from MEMBERS.check(f"event {event.number}", _parts(event))
        chunk_id = string(event.payload, "id")
        first_id = first_id or chunk_id
        if chunk_id and chunk_id != first_id:
            message = f"Event {event.number} has another id than the first chunk."
            yield ID_CHANGED(message, received=chunk_id, received_at=f"{event.pointer}/id")


def _parts(event: Event) -> Iterator[Part]:
    yield Part("the chunk", event.pointer, event.payload, _CHUNK)
    yield from usage_parts(event.pointer, event.payload)
    for pointer, choice in located(event.payload, "choices", event.pointer):
        yield Part("a choice", pointer, choice, _CHOICE)
        for place, call in located(choice, "delta/tool_calls", pointer):
            yield Part("a tool call", place, call, _CALL)


@dataclass
class _Call:
    opened_by: int
    """The number of the event."""
    pointer: str
    id: str = ""
    type: str = ""
    name: str = ""
    has_arguments: bool = False

    def is_named_again(self, name: str) -> bool:
        """A name may come in pieces, but not once the arguments have begun."""
        return bool(name and self.name) and (name == self.name or self.has_arguments)

    def close(self) -> Iterator[Violation]:
        # A call of a new type may keep its name elsewhere.
        named = self.name or self.type not in ("", "function", "custom")
        for member, value in (("id", self.id), ("name", named), ("type", self.type)):
            if not value:
                message = f"The call that event {self.opened_by} opens never gets its {member}."
                yield CALL_INCOMPLETE(message, received_at=self.pointer)


@dataclass
class _Choice:
    opened_by: int
    """The number of the event."""
    pointer: str
    has_role: bool = False
    finished: bool = False
    calls: list[_Call] = field(default_factory=list)
    call_ids: set[str] = field(default_factory=set)

    def read(self, number: int, pointer: str, choice: Any) -> Iterator[Violation]:
        if string(choice, "delta", "role"):
            if self.has_role:
                yield ROLE_REPEATED(f"Event {number} repeats the role.", received_at=f"{pointer}/delta/role")
            elif number != self.opened_by:
                yield ROLE_FIRST(f"Event {number} is late with the role.", received_at=f"{pointer}/delta/role")
            self.has_role = True
        if self.finished and _has_content(choice):
            message = f"Event {number} adds content after the finish reason."
            yield AFTER_FINISH(message, received=choice["delta"], received_at=f"{pointer}/delta")
        for place, fragment in located_objects(choice, "delta/tool_calls", pointer):
            yield from self._read_call(number, place, fragment)
        if string(choice, "finish_reason"):
            if self.finished:
                message = f"Event {number} gives a second finish reason."
                yield FINISH_REPEATED(message, received_at=f"{pointer}/finish_reason")
            self.finished = True

    def _read_call(self, number: int, pointer: str, fragment: Any) -> Iterator[Violation]:
        index = int(fragment["index"])
        if not 0 <= index <= len(self.calls):
            message = f"Event {number} opens call {index}, but the next call is {len(self.calls)}."
            yield CALL_INDEX(message, received_at=f"{pointer}/index")
            return
        if index == len(self.calls):
            self.calls.append(_Call(number, pointer))
        call = self.calls[index]
        call_id = string(fragment, "id")
        name = string(fragment, "function", "name") or string(fragment, "custom", "name")
        if call_id and call.id and call_id != call.id:
            message = f"Event {number} puts a second call at index {index}."
            yield CALL_INDEX(message, received=fragment, received_at=pointer)
        elif call_id and call.id:
            message = f"Event {number} sends the id of call {index} again."
            yield CALL_REPEATED(message, received=fragment, received_at=pointer)
        elif call_id and call_id in self.call_ids:
            message = f"Event {number} gives call {index} the id of an earlier call."
            yield CALL_INDEX(message, received=call_id, received_at=f"{pointer}/id")
        elif call.is_named_again(name):
            yield CALL_REPEATED(f"Event {number} names call {index} again.", received=fragment, received_at=pointer)
        self.call_ids.add(call_id)
        call.id = call.id or call_id
        call.type = call.type or string(fragment, "type")
        if call.type == "function" and type(fragment.get("function")) is not dict:
            message = f"Event {number} has a fragment of call {index} with no `function`."
            yield CALL_INCOMPLETE(message, received=fragment, received_at=pointer)
        call.name += name
        call.has_arguments |= bool(dig(fragment, "function", "arguments"))

    def close(self) -> Iterator[Violation]:
        subject = f"The choice that event {self.opened_by} opens"
        if not self.has_role:
            yield ROLE(f"{subject} is never given a role.", received_at=self.pointer)
        if not self.finished:
            yield FINISH_MISSING(f"{subject} never gets a finish reason.", received_at=self.pointer)
        for call in self.calls:
            yield from call.close()


def check_order(events: list[Event], whole: bool, _: Asked) -> Iterator[Violation]:
    read = before_done(events)
    choices: dict[int, _Choice] = {}
    for event in filter(_is_chunk, read):
        for pointer, choice in located_objects(event.payload, "choices", event.pointer):
            state = choices.setdefault(integer(choice, "index") or 0, _Choice(event.number, pointer))
            yield from state.read(event.number, pointer, choice)
    yield from map(_late_event, events[len(read) + 1 :])
    if not whole:
        return
    for index, state in choices.items():
        # Several choices may open in any order, so a gap shows only at the end.
        if not 0 <= index < len(choices):
            message = f"Event {state.opened_by} opens choice {index} in a stream of {len(choices)}."
            yield CHOICE_INDEX(message, received_at=f"{state.pointer}/index")
        yield from state.close()
    if len(read) == len(events):
        yield DONE_MARKER(f"No [DONE] follows event {events[-1].number}.", received_at=events[-1].pointer)


def _late_event(event: Event) -> Violation:
    message = f"Event {event.number} comes after [DONE]."
    if _says_something(event) or dig(event.payload, "usage"):
        return AFTER_DONE(message, received=event.payload, received_at=event.pointer)
    return DONE_MARKER(message, received_at=event.pointer)


GRAMMAR = Grammar(
    ending=ending,
    is_error=looks_like_error,
    is_skipped=lambda event: False,
    stops_at_done=True,
    form_rules=OPENAI_FORMS,
    standalone=frozenset({ROLE_REPEATED, FINISH_MISSING}),
    sends_bare_errors=False,
    check_events=check_events,
    check_order=check_order,
)
