"""The grammar of an OpenAI Chat Completions stream."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from nyro_conformance.judge.grammar.members import MemberRule, Members, Part, entries, optional
from nyro_conformance.judge.grammar.shapes import chat_usage
from nyro_conformance.pointers import dig, integer, objects, string
from nyro_conformance.rules import MUST, SHOULD, Change, Feature, Harm, RuleSet, Side, Violation
from nyro_conformance.transcript import Event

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
)
ID_CHANGED = RULES.add("stream.chat.id-changed", SHOULD, Change.INVALID, "Every chunk has the same id.", _DOCS)
ROLE = RULES.add("stream.chat.role", MUST, Change.INVALID, "A choice is given a role, or the Node SDK throws.", _SDK)
ROLE_ONCE = RULES.add(
    "stream.chat.role-first",
    SHOULD,
    Change.INVALID,
    "The role is in the first delta only; the Python SDK joins repeats.",
    _SDK,
)
CHOICE_INDEX = RULES.add(
    "stream.chat.choice-index", MUST, Change.INVALID, "Choices are numbered from 0 without gaps.", _SDK
)
CALL_INDEX = RULES.add(
    "stream.chat.call-index", MUST, Change.INVALID, "Calls count up from 0, each with its own index and id.", _SDK
)
CALL_REPEATED = RULES.add(
    "stream.chat.call-repeated",
    MUST,
    Change.INVALID,
    "A call's id and name are sent once; the Python SDK joins repeats.",
    _SDK,
)
CALL_INCOMPLETE = RULES.add(
    "stream.chat.call-incomplete", MUST, Change.INVALID, "A call is given an id, a type and a name.", _SDK
)
AFTER_FINISH = RULES.add(
    "stream.chat.after-finish", MUST, Change.INVALID, "No content follows the finish reason of its choice.", _SDK
)
FINISH_REPEATED = RULES.add("stream.chat.finish-repeated", SHOULD, Change.INVALID, "A choice finishes once.", _DOCS)
FINISH_MISSING = RULES.add(
    "stream.chat.finish-missing",
    SHOULD,
    Change.INVALID,
    "A choice gets a finish reason, or the Node SDK's stream() throws.",
    _SDK,
)
AFTER_DONE = RULES.add(
    "stream.chat.after-done", MUST, Change.INVALID, "Nothing of the answer follows [DONE], where the SDKs stop.", _SDK
)
DONE_MARKER = RULES.add(
    "stream.chat.done-marker", SHOULD, Change.INVALID, "A finished stream ends with one [DONE].", _DOCS
)

_CHUNK_OBJECT = "chat.completion.chunk"
_CHUNK: Members = {"id": str, "choices": list, "created": optional(float), "model": optional(str)}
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


def _has_content(choice: Any) -> bool:
    return any(dig(choice, "delta", key) for key in _CONTENT)


def _says_something(event: Event) -> bool:
    return any(_has_content(choice) or choice.get("finish_reason") for choice in objects(event.payload, "choices"))


def _is_chunk(event: Event) -> bool:
    """Azure's filter results and other people's keep-alives are not, and the SDKs pass over them."""
    has_role = any(dig(choice, "delta", "role") for choice in objects(event.payload, "choices"))
    return string(event.payload, "object") == _CHUNK_OBJECT or has_role or _says_something(event)


def check_events(events: list[Event]) -> Iterator[Violation]:
    first_id = ""
    for event in filter(_is_chunk, events):
        if (kind := dig(event.payload, "object")) != _CHUNK_OBJECT:
            yield OBJECT(f"The `object` of event {event.number} is not {_CHUNK_OBJECT}.", received=kind)
        yield from MEMBERS.check(f"event {event.number}", _parts(event.payload))
        chunk_id = string(event.payload, "id")
        first_id = first_id or chunk_id
        if chunk_id and chunk_id != first_id:
            yield ID_CHANGED(f"Event {event.number} has another id than the first chunk.", received=chunk_id)


def _parts(chunk: Any) -> Iterator[Part]:
    yield Part("the chunk", chunk, _CHUNK)
    yield from chat_usage(chunk)
    for choice in entries(chunk, "choices"):
        yield Part("a choice", choice, _CHOICE)
        yield from (Part("a tool call", call, _CALL) for call in entries(choice, "delta", "tool_calls"))


@dataclass
class _Call:
    opened_at: int
    id: str = ""
    type: str = ""
    name: str = ""
    has_arguments: bool = False


@dataclass
class _Choice:
    opened_at: int
    has_role: bool = False
    finished: bool = False
    calls: list[_Call] = field(default_factory=list)
    call_ids: set[str] = field(default_factory=set)

    def read(self, number: int, choice: Any) -> Iterator[Violation]:
        if string(choice, "delta", "role"):
            if number != self.opened_at:
                yield ROLE_ONCE(f"Event {number} {'repeats' if self.has_role else 'is late with'} the role.")
            self.has_role = True
        if self.finished and _has_content(choice):
            yield AFTER_FINISH(f"Event {number} adds content after the finish reason.", received=choice["delta"])
        for fragment in objects(choice, "delta", "tool_calls"):
            if (index := integer(fragment, "index")) is not None:
                yield from self._read_call(number, index, fragment)
        if string(choice, "finish_reason"):
            if self.finished:
                yield FINISH_REPEATED(f"Event {number} gives a second finish reason.")
            self.finished = True

    def _read_call(self, number: int, index: int, fragment: Any) -> Iterator[Violation]:
        if not 0 <= index <= len(self.calls):
            yield CALL_INDEX(f"Event {number} opens call {index}, but the next call is {len(self.calls)}.")
            return
        if index == len(self.calls):
            self.calls.append(_Call(number))
        call = self.calls[index]
        call_id, name = (
            string(fragment, "id"),
            string(fragment, "function", "name") or string(fragment, "custom", "name"),
        )
        if call_id and call.id and call_id != call.id:
            yield CALL_INDEX(f"Event {number} puts a second call at index {index}.", received=fragment)
        elif call_id and not call.id and call_id in self.call_ids:
            yield CALL_INDEX(f"Event {number} gives call {index} the id of an earlier call.", received=call_id)
        elif call_id and call.id:
            yield CALL_REPEATED(f"Event {number} sends the id of call {index} again.", received=fragment)
        # A name may come in pieces, but not once the arguments have begun.
        elif name and call.name and (name == call.name or call.has_arguments):
            yield CALL_REPEATED(f"Event {number} names call {index} again.", received=fragment)
        self.call_ids.add(call_id)
        call.id, call.type = call.id or call_id, call.type or string(fragment, "type")
        call.name += name
        call.has_arguments |= bool(dig(fragment, "function", "arguments"))

    def close(self) -> Iterator[Violation]:
        if not self.has_role:
            yield ROLE(f"The choice that event {self.opened_at} opens is never given a role.")
        if not self.finished:
            yield FINISH_MISSING(f"The choice that event {self.opened_at} opens never gets a finish reason.")
        for call in self.calls:
            # A call of a new type may keep its name elsewhere.
            named = call.name or call.type not in ("", "function", "custom")
            for member, value in (("id", call.id), ("name", named), ("type", call.type)):
                if not value:
                    yield CALL_INCOMPLETE(f"The call that event {call.opened_at} opens never gets its {member}.")


def check_order(events: list[Event], whole: bool) -> Iterator[Violation]:
    choices: dict[int, _Choice] = {}
    done = False
    for event in events:
        if done and (_says_something(event) or dig(event.payload, "usage")):
            yield AFTER_DONE(f"Event {event.number} comes after [DONE].", received=event.payload)
        elif done:
            yield DONE_MARKER(f"Event {event.number} comes after [DONE].")
        elif event.is_done:
            done = True
        elif _is_chunk(event):
            for choice in objects(event.payload, "choices"):
                index = integer(choice, "index") or 0
                yield from choices.setdefault(index, _Choice(event.number)).read(event.number, choice)
    if not whole:
        return
    for index, state in choices.items():
        # Several choices may open in any order, so a gap shows only at the end.
        if not 0 <= index < len(choices):
            yield CHOICE_INDEX(f"Event {state.opened_at} opens choice {index} in a stream of {len(choices)}.")
        yield from state.close()
    if not done:
        yield DONE_MARKER(f"No [DONE] follows event {events[-1].number}.")
