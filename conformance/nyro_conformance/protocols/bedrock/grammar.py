"""The grammar of a ConverseStream response."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from nyro_conformance.framing import Event, parsed
from nyro_conformance.framing.event_stream import ERROR, EXCEPTION
from nyro_conformance.pointers import dig, string
from nyro_conformance.protocols.bedrock.needed_members import CALL, USAGE, check_union
from nyro_conformance.protocols.bedrock.unions import kind_of
from nyro_conformance.protocols.facts.validity import Asked, Ending, Grammar
from nyro_conformance.protocols.shared.members import MemberRule, Members, Part, optional
from nyro_conformance.protocols.shared.stream_endings import has_error
from nyro_conformance.rules import MUST, SHOULD, Change, FaultKind, Feature, Harm, RuleSet, Side, Violation

_MODEL = "ConverseStreamOutput in botocore's service model"
_GUIDE = "the order of events in Bedrock's guide Using the Converse API"

RULES = RuleSet(Side.RESPONSE, Feature.STREAM, Harm.BREAKAGE)
MEMBERS = MemberRule(RULES, "stream.bedrock", _MODEL)
ORDER = RULES.add(
    "stream.bedrock.order",
    MUST,
    Change.INVALID,
    "One messageStart, the blocks, one messageStop, metadata.",
    _GUIDE,
    title="The events of a Bedrock stream are out of order",
)
EARLY_METADATA = RULES.add(
    "stream.bedrock.early-metadata",
    SHOULD,
    Change.INVALID,
    "The metadata comes after messageStop.",
    _GUIDE,
    title="The metadata of a Bedrock stream comes before its stop",
)
NO_METADATA = RULES.add(
    "stream.bedrock.metadata-missing",
    MUST,
    Change.INVALID,
    "A whole stream has a metadata event, from which clients take the token counts.",
    _GUIDE,
    title="A Bedrock stream has no metadata event",
    follows=[FaultKind(Feature.USAGE, Change.LOST), FaultKind(Feature.ERROR)],
)
BLOCK_INDEX = RULES.add(
    "stream.bedrock.block-index",
    MUST,
    Change.INVALID,
    "Each block has an index of its own, and a call starts before its input.",
    _GUIDE,
    title="The blocks of a Bedrock stream have wrong indexes, or no start",
)
BLOCK_UNCLOSED = RULES.add(
    "stream.bedrock.block-unclosed",
    MUST,
    Change.INVALID,
    "Clients take a block up when it is stopped.",
    _GUIDE,
    title="A block of a Bedrock stream is never stopped",
)
DELTA_TYPE = RULES.add(
    "stream.bedrock.delta-type",
    MUST,
    Change.INVALID,
    "A delta fits its block.",
    _GUIDE,
    title="A delta of a Bedrock stream does not fit its block",
)
TOOL_INPUT = RULES.add(
    "stream.bedrock.tool-input",
    MUST,
    Change.INVALID,
    "The fragments of a tool's input make one JSON object, unless the request asks for fine-grained streaming.",
    "ToolUseBlockDelta in botocore's service model",
    title="A streamed tool input does not add up to a JSON object",
)


class State(StrEnum):
    NEW = "before messageStart"
    CONTENT = "among the blocks"
    STOPPED = "after messageStop"


NEXT_STATE: dict[State, dict[str, State]] = {
    State.NEW: {"messageStart": State.CONTENT},
    State.CONTENT: {
        "contentBlockStart": State.CONTENT,
        "contentBlockDelta": State.CONTENT,
        "contentBlockStop": State.CONTENT,
        "messageStop": State.STOPPED,
    },
    State.STOPPED: {"metadata": State.STOPPED},
}

EVENTS: dict[str, Members] = {
    "messageStart": {"role": str},
    "contentBlockStart": {"contentBlockIndex": int, "start": dict},
    "contentBlockDelta": {"contentBlockIndex": int, "delta": dict},
    "contentBlockStop": {"contentBlockIndex": int},
    "messageStop": {"stopReason": str},
    "metadata": USAGE,
}
_UNIONS: dict[tuple[str, str], Members] = {
    ("start", "toolUse"): CALL,
    ("delta", "text"): {"text": str},
    ("delta", "toolUse"): {"toolUse.input": str},
    ("delta", "reasoningContent"): {
        "reasoningContent": dict,
        **{f"reasoningContent.{key}": optional(str) for key in ("text", "signature", "redactedContent")},
    },
}
_BLOCK_OF_DELTA = {
    "text": "text",
    "citation": "text",
    "reasoningContent": "reasoningContent",
    "toolUse": "toolUse",
    "toolResult": "toolResult",
    "image": "image",
}
_HAVE_A_START = ("toolUse", "toolResult", "image")
_GOOD_ENDINGS = ("end_turn", "tool_use", "stop_sequence")
"""Any other reason can stop the model in the middle of a tool's input."""


def ending(events: list[Event]) -> Ending:
    finished = any(kind_of(event.payload) == "messageStop" for event in events)
    return Ending(finished, any(event.name in (EXCEPTION, ERROR) for event in events))


def _is_error(event: Event) -> bool:
    """The SDKs raise by the type of the message. In a plain event they hand an exception over as data."""
    return event.name in (EXCEPTION, ERROR) or kind_of(event.payload).endswith("Exception") or has_error(event)


def check_events(events: list[Event]) -> Iterator[Violation]:
    for event in events:
        kind = kind_of(event.payload)
        if kind not in EVENTS:
            continue
        place, pointer, content = f"event {event.number}", f"{event.pointer}/{kind}", event.payload[kind]
        yield from MEMBERS.check(place, [Part(f"the {kind} event", pointer, content, EVENTS[kind])])
        for key in ("start", "delta"):
            if type(union := dig(content, key)) is dict:
                yield from check_union(f"{pointer}/{key}", union)
                members = _UNIONS.get((key, kind_of(union)), {})
                yield from MEMBERS.check(place, [Part(f"the {key}", f"{pointer}/{key}", union, members)])


@dataclass
class _Block:
    kind: str
    fragments: list[str] = field(default_factory=list)


class _Blocks:
    """Indexes need not count up from 0: some models skip one."""

    def __init__(self, *, inputs_are_whole: bool) -> None:
        self._inputs_are_whole = inputs_are_whole
        self._stopped: set[int] = set()
        self.open: dict[int, _Block] = {}

    def read(self, event: Event, kind: str) -> Iterator[Violation]:
        content = event.payload[kind]
        index, index_at = int(content["contentBlockIndex"]), f"{event.pointer}/{kind}/contentBlockIndex"
        subject = f"Event {event.number} is a {kind} for block {index}"
        if index in self._stopped:
            yield BLOCK_INDEX(f"{subject}, which has already stopped.", received_at=index_at)
        elif kind == "contentBlockStop":
            yield from self._stop(event, index)
        elif kind == "contentBlockStart" and index in self.open:
            yield BLOCK_INDEX(f"{subject}, which has already begun.", received_at=index_at)
        elif kind == "contentBlockStart":
            self.open[index] = _Block(kind_of(content["start"]))
        elif index not in self.open and kind_of(content["delta"]) in _HAVE_A_START:
            yield BLOCK_INDEX(f"{subject}, which was never started.", received_at=index_at)
        else:
            yield from self._extend(event, index, content["delta"])

    def _extend(self, event: Event, index: int, delta: Any) -> Iterator[Violation]:
        wanted = _BLOCK_OF_DELTA.get(kind_of(delta))
        if wanted is None:
            return
        block = self.open.setdefault(index, _Block(wanted))
        block.fragments.append(string(delta, "toolUse", "input"))
        if block.kind != wanted and block.kind in _BLOCK_OF_DELTA and delta[kind_of(delta)]:
            message = f"Event {event.number} puts a {kind_of(delta)} delta in a {block.kind} block."
            yield DELTA_TYPE(message, received=delta, received_at=f"{event.pointer}/contentBlockDelta/delta")

    def _stop(self, event: Event, index: int) -> Iterator[Violation]:
        """An empty text may have no event but its stop."""
        self._stopped.add(index)
        text = "".join(self.open.pop(index, _Block("text")).fragments)
        if text and self._inputs_are_whole and type(parsed(text)) is not dict:
            message = f"Event {event.number} stops block {index}, whose input is not a JSON object."
            yield TOOL_INPUT(message, received=text, received_at=event.pointer)


def _is_fine_grained(asked: Asked) -> bool:
    """Claude then streams a tool's input as it writes it, with no check that it is JSON."""
    return "fine-grained-tool-streaming" in str(dig(asked.body, "additionalModelRequestFields", "anthropic_beta"))


def check_order(events: list[Event], whole: bool, asked: Asked) -> Iterator[Violation]:
    ends_well = any(string(event.payload, "messageStop", "stopReason") in _GOOD_ENDINGS for event in events)
    blocks = _Blocks(inputs_are_whole=whole and ends_well and not _is_fine_grained(asked))
    state = State.NEW
    for event in events:
        kind = kind_of(event.payload)
        if kind not in EVENTS:
            continue
        if kind == "metadata" and state != State.STOPPED:
            yield EARLY_METADATA(f"Event {event.number} is the metadata, {state}.", received_at=event.pointer)
            continue
        if kind not in NEXT_STATE[state]:
            message = f"Event {event.number} is a {kind} {state}, where {' or '.join(NEXT_STATE[state])} may come."
            yield ORDER(message, received_at=event.pointer)
            return
        state = NEXT_STATE[state][kind]
        if kind.startswith("contentBlock"):
            yield from blocks.read(event, kind)
        elif kind == "messageStop" and whole and blocks.open:
            message = f"Event {event.number} ends the message with block {min(blocks.open)} open."
            yield BLOCK_UNCLOSED(message, received_at=event.pointer)
    if whole and not any(kind_of(event.payload) == "metadata" for event in events):
        yield NO_METADATA(
            f"Event {events[-1].number} is the last, and no metadata came.", received_at=events[-1].pointer
        )


GRAMMAR = Grammar(
    ending=ending,
    is_error=_is_error,
    is_skipped=lambda event: False,
    stops_at_done=False,
    form_rules={},
    standalone=frozenset(),
    sends_bare_errors=False,
    check_events=check_events,
    check_order=check_order,
)
