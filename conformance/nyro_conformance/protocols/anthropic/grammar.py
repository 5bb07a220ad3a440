"""The grammar of an Anthropic Messages stream."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum

from nyro_conformance.framing import Event, Form, parsed
from nyro_conformance.pointers import dig, objects, string
from nyro_conformance.protocols.anthropic import strict_members
from nyro_conformance.protocols.anthropic.needed_members import INPUT_COUNTS, OPENING_BLOCKS, block_parts
from nyro_conformance.protocols.facts.validity import Asked, Ending, Grammar
from nyro_conformance.protocols.shared.members import (
    MemberRule,
    Members,
    Part,
    entries,
    optional,
    typed,
)
from nyro_conformance.protocols.shared.stream_endings import looks_like_error
from nyro_conformance.protocols.shared.stream_forms import BOM, NO_DATA
from nyro_conformance.rules import MUST, SHOULD, Change, FaultKind, Feature, Harm, RuleSet, Side, Violation

_SDK = "the stream reader and accumulate_event in anthropic; MessageStream in @anthropic-ai/sdk"
_DOCS = "Anthropic's guide Streaming Messages"

RULES = RuleSet(Side.RESPONSE, Feature.STREAM, Harm.BREAKAGE)
MEMBERS = MemberRule(RULES, "stream.anthropic", _SDK)
EVENT_NAME = RULES.add(
    "stream.anthropic.event-name",
    MUST,
    Change.INVALID,
    "An event has a name, or the SDKs skip it.",
    _SDK,
    title="An Anthropic event has no name",
)
EVENT_MISNAMED = RULES.add(
    "stream.anthropic.event-misnamed",
    SHOULD,
    Change.INVALID,
    "An event is named for its type.",
    _DOCS,
    title="An Anthropic event is not named for its type",
)
DONE = RULES.add(
    "stream.anthropic.done-marker",
    SHOULD,
    Change.INVALID,
    "Only Chat streams end with [DONE].",
    _DOCS,
    title="An Anthropic stream ends with [DONE]",
)
ORDER = RULES.add(
    "stream.anthropic.order",
    MUST,
    Change.INVALID,
    "One message_start, the blocks, message_delta, one message_stop.",
    _SDK,
    title="The events of an Anthropic stream are out of order",
)
LATE_STOP = RULES.add(
    "stream.anthropic.late-stop",
    SHOULD,
    Change.INVALID,
    "Blocks stop before message_delta, and message_stop is sent once.",
    _DOCS,
    title="A stop event of an Anthropic stream is late or repeated",
)
BLOCK_INDEX = RULES.add(
    "stream.anthropic.block-index",
    MUST,
    Change.INVALID,
    "Blocks count up from 0, and a delta or a stop names an open block.",
    _SDK,
    title="The blocks of an Anthropic stream have wrong indexes",
)
BLOCK_UNCLOSED = RULES.add(
    "stream.anthropic.block-unclosed",
    MUST,
    Change.INVALID,
    "The SDKs hand a block over when it is stopped.",
    _SDK,
    title="A block of an Anthropic stream is never stopped",
)
BLOCK_OVERLAP = RULES.add(
    "stream.anthropic.block-overlap",
    MUST,
    Change.INVALID,
    "A block stops before the next one starts: at each stop the Node SDK hands over the newest block.",
    _SDK,
    title="The blocks of an Anthropic stream overlap",
    # A block that is never stopped, or stopped under another index, stays open too.
    follows=[FaultKind(Feature.STREAM, Change.INVALID)],
)
DELTA_TYPE = RULES.add(
    "stream.anthropic.delta-type",
    MUST,
    Change.INVALID,
    "A delta fits its block, or the SDKs discard it.",
    _SDK,
    title="A delta of an Anthropic stream does not fit its block",
)
TOOL_INPUT = RULES.add(
    "stream.anthropic.tool-input",
    MUST,
    Change.INVALID,
    "The fragments of a tool's input make one JSON object, unless the request asks for fine-grained streaming.",
    f"{_SDK}; Anthropic's guide Fine-grained tool streaming",
    title="A streamed tool input does not add up to a JSON object",
)
STOP_REASON = RULES.add(
    "stream.anthropic.stop-reason",
    MUST,
    Change.INVALID,
    "The last message_delta gives the stop reason.",
    _SDK,
    title="An Anthropic stream gives no stop reason",
)


class State(StrEnum):
    NEW = "before message_start"
    CONTENT = "among the blocks"
    STOPPING = "after message_delta"
    DONE = "after message_stop"


NEXT_STATE: dict[State, dict[str, State]] = {
    State.NEW: {"message_start": State.CONTENT},
    State.CONTENT: {
        "content_block_start": State.CONTENT,
        "content_block_delta": State.CONTENT,
        "content_block_stop": State.CONTENT,
        "message_delta": State.STOPPING,
        # message_start may already hold the whole message.
        "message_stop": State.DONE,
    },
    State.STOPPING: {"message_delta": State.STOPPING, "message_stop": State.DONE},
    State.DONE: {},
}

# The SDKs take these, though they are out of turn.
_LATE_STOPS = {(State.STOPPING, "content_block_stop"), (State.DONE, "message_stop")}

_EVENTS: dict[str, Members] = {
    "message_start": {"message.role": str, "message.content": list, "message.usage": dict},
    "content_block_start": {"index": int, "content_block": dict},
    "content_block_delta": {"index": int, "delta": dict},
    "content_block_stop": {"index": int},
    "message_delta": {"delta": dict, "usage.output_tokens": int, **INPUT_COUNTS},
    "message_stop": {},
}
_OPENING: Members = {
    "id": optional(str),
    "type": optional(str),
    "model": optional(str),
    "usage.output_tokens": optional(int),
    **INPUT_COUNTS,
}
# For each delta: the member that it carries, and the blocks that take it.
_DELTAS = {
    "text_delta": ("text", ("text",)),
    "citations_delta": ("citation", ("text",)),
    "thinking_delta": ("thinking", ("thinking",)),
    "signature_delta": ("signature", ("thinking",)),
    "input_json_delta": ("partial_json", ("tool_use", "server_tool_use", "mcp_tool_use")),
}
_DELTA_SHAPES: dict[str, Members] = {
    kind: {key: dict if key == "citation" else str} for kind, (key, _) in _DELTAS.items()
}
_KNOWN_BLOCKS = {"redacted_thinking"}.union(*(blocks for _, blocks in _DELTAS.values()))
# These can stop the model in the middle of a tool's input.
_INTERRUPTIONS = ("max_tokens", "model_context_window_exceeded", "refusal")


def ending(events: list[Event]) -> Ending:
    finished = any(event.type == "message_stop" for event in events)
    # The SDKs go by the event's name, and skip an event that has none.
    return Ending(finished, any(event.name == "error" for event in events))


def _is_error(event: Event) -> bool:
    return event.name == "error" or looks_like_error(event)


def _is_skipped(event: Event) -> bool:
    if not event.name:
        # An object with no name is skipped too, but it was meant to be read.
        return type(event.payload) is not dict and not event.is_done and event.flaw is None
    return event.name == "ping" or (not event.data.strip() and event.name != "error")


def check_events(events: list[Event]) -> Iterator[Violation]:
    misnamed = [event for event in events if event.type in _EVENTS and event.name != event.type]
    if first := next((event for event in misnamed if not event.name), None):
        yield EVENT_NAME(f"Event {first.number}, a {first.type}, has no `event:` line.", received_at=first.pointer)
    elif first := next(iter(misnamed), None):
        message = f"Event {first.number}, a {first.type}, is named {first.name!r}."
        yield EVENT_MISNAMED(message, received_at=first.pointer)
    for event in events:
        if event.is_done:
            yield DONE(f"Event {event.number} is [DONE].", received_at=event.pointer)
        elif event.type or event.name in _EVENTS:
            yield from MEMBERS.check(f"event {event.number}", _parts(event))
            yield from strict_members.check_event(event)


def _parts(event: Event) -> Iterator[Part]:
    pointer, payload = event.pointer, event.payload
    yield typed("event", pointer, payload, _EVENTS)
    if event.type == "message_start":
        if type(dig(payload, "message", "usage")) is dict:
            yield Part("the message", f"{pointer}/message", payload["message"], _OPENING)
        yield from block_parts(f"{pointer}/message", dig(payload, "message"))
    elif event.type == "content_block_start" and type(block := dig(payload, "content_block")) is dict:
        yield typed("block", f"{pointer}/content_block", block, OPENING_BLOCKS)
    elif event.type == "content_block_delta" and type(delta := dig(payload, "delta")) is dict:
        yield typed("delta", f"{pointer}/delta", delta, _DELTA_SHAPES)


@dataclass
class _Block:
    type: str
    is_eager: bool
    fragments: list[str] = field(default_factory=list)


class _Blocks:
    def __init__(self, count: int, asked: Asked, *, inputs_are_whole: bool) -> None:
        self._count = count
        self._asked = asked
        self._inputs_are_whole = inputs_are_whole
        self.open: dict[int, _Block] = {}

    def read(self, event: Event, index: int) -> Iterator[Violation]:
        if event.type == "content_block_start":
            yield from self._start(event, index)
        elif index not in self.open:
            why = "has already stopped" if 0 <= index < self._count else "was never started"
            message = f"Event {event.number} is a {event.type} for block {index}, which {why}."
            yield BLOCK_INDEX(message, received_at=f"{event.pointer}/index")
        elif event.type == "content_block_delta":
            yield from self._extend(event, self.open[index])
        else:
            block = self.open.pop(index)
            text = "".join(block.fragments)
            if text and self._inputs_are_whole and not block.is_eager and type(parsed(text)) is not dict:
                message = f"Event {event.number} stops block {index}, whose input is not a JSON object."
                yield TOOL_INPUT(message, received=text, received_at=event.pointer)

    def _start(self, event: Event, index: int) -> Iterator[Violation]:
        opening = f"Event {event.number} starts block {index}"
        if index != self._count:
            yield BLOCK_INDEX(f"{opening}, but the next block is {self._count}.", received_at=f"{event.pointer}/index")
        if self.open:
            yield BLOCK_OVERLAP(f"{opening} while another is open.", received_at=event.pointer)
        block = event.payload["content_block"]
        self.open[index] = _Block(string(block, "type"), _is_eager(string(block, "name"), self._asked))
        self._count += 1

    @staticmethod
    def _extend(event: Event, block: _Block) -> Iterator[Violation]:
        kind = string(event.payload, "delta", "type")
        if kind not in _DELTAS or block.type not in _KNOWN_BLOCKS:
            return
        key, takers = _DELTAS[kind]
        if block.type in takers:
            block.fragments.append(string(event.payload, "delta", "partial_json"))
        elif carried := dig(event.payload, "delta", key):
            message = f"Event {event.number} puts a {kind} in a {block.type} block."
            yield DELTA_TYPE(message, received=carried, received_at=f"{event.pointer}/delta/{key}")


def _is_eager(tool_name: str, asked: Asked) -> bool:
    """Whether the tool's input is streamed as the model writes it, with no check that it is JSON."""
    for tool in objects(asked.body, "tools"):
        if tool.get("name") == tool_name and tool.get("eager_input_streaming") is not None:
            return tool["eager_input_streaming"] is True
    return "fine-grained-tool-streaming" in asked.headers.get("anthropic-beta", "")


def check_order(events: list[Event], whole: bool, asked: Asked) -> Iterator[Violation]:
    reason = _stop_reason(events)
    state, blocks = State.NEW, _Blocks(0, asked, inputs_are_whole=False)
    for event in events:
        if event.type not in _EVENTS:
            continue
        if (state, event.type) in _LATE_STOPS:
            yield LATE_STOP(f"Event {event.number} is a {event.type} {state}.", received_at=event.pointer)
            if state == State.STOPPING:
                yield from blocks.read(event, int(event.payload["index"]))
            continue
        if event.type not in NEXT_STATE[state]:
            legal = " or ".join(NEXT_STATE[state]) or "nothing"
            message = f"Event {event.number} is a {event.type} {state}, where {legal} may come."
            yield ORDER(message, received_at=event.pointer)
            return
        state = NEXT_STATE[state][event.type]
        if event.type == "message_start":
            count = len(entries(event.payload, "message", "content"))
            blocks = _Blocks(count, asked, inputs_are_whole=whole and reason not in _INTERRUPTIONS)
        elif state == State.CONTENT:
            yield from blocks.read(event, int(event.payload["index"]))
        elif state == State.DONE and whole:
            yield from _check_end(event, blocks, reason)


def _check_end(event: Event, blocks: _Blocks, stop_reason: str) -> Iterator[Violation]:
    if blocks.open:
        message = f"Event {event.number} ends the message with block {min(blocks.open)} open."
        yield BLOCK_UNCLOSED(message, received_at=event.pointer)
    if not stop_reason:
        message = f"Event {event.number} ends a message that is left with no stop reason."
        yield STOP_REASON(message, received_at=event.pointer)


def _stop_reason(events: list[Event]) -> str:
    """The SDKs let each message_delta overwrite it, even with null."""
    holders = {"message_start": "message", "message_delta": "delta"}
    last = next((event for event in reversed(events) if event.type in holders), None)
    return string(last.payload, holders[last.type], "stop_reason") if last else ""


GRAMMAR = Grammar(
    ending=ending,
    is_error=_is_error,
    is_skipped=_is_skipped,
    stops_at_done=False,
    form_rules={Form.BOM_ON_NAME: BOM, Form.BOM_ON_DATA: BOM, Form.ERROR_ALONE: NO_DATA},
    standalone=frozenset({BLOCK_OVERLAP}),
    sends_bare_errors=False,
    check_events=check_events,
    check_order=check_order,
)
