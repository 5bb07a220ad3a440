"""The life of each output item in a Responses stream: added, filled, done, and repeated in the final snapshot."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from nyro_conformance.framing import Event, parsed
from nyro_conformance.pointers import dig, integer, objects, same_json, string
from nyro_conformance.protocols.shared.members import (
    Members,
    entries,
)
from nyro_conformance.protocols.shared.stream_forms import by_meaning
from nyro_conformance.rules import MUST, SHOULD, Change, Feature, Harm, Rule, RuleSet, Side, Violation

SDK = "ResponseStreamState in openai for Python; ResponseStream in openai for Node"
DOCS = "OpenAI's reference for Responses streaming events"

RULES = RuleSet(Side.RESPONSE, Feature.STREAM, Harm.BREAKAGE)
ITEM_INDEX = RULES.add(
    "stream.responses.item-index",
    MUST,
    Change.INVALID,
    "Items count up from 0, and an event names an open item of its kind.",
    SDK,
    title="The items of a Responses stream have wrong indexes",
)
ITEM_ID = RULES.add(
    "stream.responses.item-id",
    MUST,
    Change.INVALID,
    "An item has one identity, its own, from added to done.",
    SDK,
    title="An item of a Responses stream changes or shares its id",
)
ITEM_UNCLOSED = RULES.add(
    "stream.responses.item-unclosed",
    MUST,
    Change.INVALID,
    "Clients act on an item when it is done.",
    by_meaning("process_responses_event in Codex takes a finished item from response.output_item.done"),
    title="An item of a Responses stream is never done",
)
AFTER_DONE = RULES.add(
    "stream.responses.after-item-done",
    MUST,
    Change.INVALID,
    "An item is done once, and no delta follows that.",
    by_meaning("process_responses_event in Codex takes a finished item from each response.output_item.done"),
    title="A Responses stream goes on with an item that is done",
)
PART_INDEX = RULES.add(
    "stream.responses.part-index",
    MUST,
    Change.INVALID,
    "A message's parts count up from 0, added before use.",
    SDK,
    title="The parts of a streamed message have wrong indexes",
)
STEP_SKIPPED = RULES.add(
    "stream.responses.step-skipped",
    SHOULD,
    Change.INVALID,
    "Each item and part is added, filled and done.",
    DOCS,
    title="A Responses stream skips an `added` or a `done` event",
)
DELTAS = RULES.add(
    "stream.responses.deltas-disagree",
    MUST,
    Change.INVALID,
    "The deltas add up to what the done events hold.",
    by_meaning("a client that joins the deltas and one that takes the done events get different answers"),
    title="The deltas of a Responses stream disagree with its `done` events",
)
SNAPSHOT = RULES.add(
    "stream.responses.snapshot",
    MUST,
    Change.INVALID,
    "The final response has the text and calls that were sent.",
    SDK,
    title="The final response lacks what was streamed",
)
SNAPSHOT_ITEMS = RULES.add(
    "stream.responses.snapshot-items",
    SHOULD,
    Change.INVALID,
    "The final response lists the same items under the same ids.",
    DOCS,
    title="The final response lists other items than were streamed",
)


class _Channel(NamedTuple):
    """A string within an item that grows by deltas."""

    item: str
    member: str
    holder: str = ""
    """The item's list of parts, unless the item holds the string itself."""
    part: str = ""


_CHANNELS = {
    "response.output_text": _Channel("message", "text", "content", "output_text"),
    "response.refusal": _Channel("message", "refusal", "content", "refusal"),
    "response.reasoning_text": _Channel("reasoning", "text", "content", "reasoning_text"),
    "response.reasoning_summary_text": _Channel("reasoning", "text", "summary", "summary_text"),
    "response.function_call_arguments": _Channel("function_call", "arguments"),
    "response.custom_tool_call_input": _Channel("custom_tool_call", "input"),
}
_PART_HOLDERS = {"response.content_part": "content", "response.reasoning_summary_part": "summary"}
_CALL_INPUTS = {channel.item: channel.member for channel in _CHANNELS.values() if not channel.holder}
# Hosted tools are left out: OpenAI itself does not always finish them.
_CLIENT_ITEMS = {channel.item for channel in _CHANNELS.values()}


def _shape(holder: str, member: str, kind: type) -> Members:
    # No SDK follows a summary by its index.
    index = {"content_index": int} if holder == "content" else {}
    return {"output_index": int, "item_id": str, member: kind, **index}


ITEM_EVENTS: dict[str, Members] = {
    **{f"response.output_item.{step}": {"output_index": int, "item": dict} for step in ("added", "done")},
    **{
        f"{stem}.{step}": _shape(holder, "part", dict)
        for stem, holder in _PART_HOLDERS.items()
        for step in ("added", "done")
    },
    **{f"{stem}.delta": _shape(channel.holder, "delta", str) for stem, channel in _CHANNELS.items()},
    **{f"{stem}.done": _shape(channel.holder, channel.member, str) for stem, channel in _CHANNELS.items()},
}


def _part_text(part: Any) -> str:
    return string(part, "text") or string(part, "refusal")


def _text(item: Any, holder: str) -> str:
    if holder:
        return "".join(map(_part_text, entries(item, holder)))
    return string(item, _CALL_INPUTS.get(string(item, "type"), ""))


def _agree(one: str, other: str, *, as_json: bool) -> bool:
    if one == other or not as_json:
        return one == other
    value = parsed(one or "{}")
    return value is not None and same_json(value, parsed(other or "{}"))


def _at(event: Event, rule: Rule, predicate: str) -> Violation:
    return rule(f"Event {event.number} {predicate}.", received_at=event.pointer)


@dataclass
class _GrowingText:
    """A string as an SDK accumulates it."""

    type: str
    pieces: list[str]
    open: bool = True
    growing: bool = False
    """Deltas have come, and their done event has not."""

    def settle(self, event: Event, final: str) -> Iterator[Violation]:
        text = "".join(self.pieces)
        if text and not _agree(text, final, as_json=self.type == "function_call"):
            message = f"Event {event.number} holds {final[:60]!r}, but the deltas before it add up to {text[:60]!r}."
            yield DELTAS(message, received=final, received_at=event.pointer)
        self.pieces = [final]


@dataclass
class _Item:
    value: Any
    """As it was added, and later as it was done."""
    done: bool = False
    texts: dict[str, list[_GrowingText]] = field(default_factory=dict)
    """By the list of parts that holds them, and under "" the one that the item holds itself."""

    def __post_init__(self) -> None:
        self.texts[""] = [_GrowingText(self.type, [_text(self.value, "")])]
        for holder in _PART_HOLDERS.values():
            parts = entries(self.value, holder)
            self.texts[holder] = [_GrowingText(string(part, "type"), [_part_text(part)], False) for part in parts]

    @property
    def type(self) -> str:
        return string(self.value, "type")

    def fill(self, event: Event) -> Iterator[Violation]:
        stem, _, step = event.type.rpartition(".")
        if stem in _CHANNELS:
            yield from self._read_channel(event, _CHANNELS[stem], step)
        elif step == "added":
            yield from self._add_part(event, _PART_HOLDERS[stem])
        else:
            yield from self._finish_part(event, _PART_HOLDERS[stem])

    def _rule_for_misplaced(self, holder: str) -> Rule:
        """The SDKs index into the parts of a message only."""
        return PART_INDEX if self.type == "message" and holder == "content" else STEP_SKIPPED

    def _add_part(self, event: Event, holder: str) -> Iterator[Violation]:
        texts, index, part = self.texts[holder], _part_index(event, holder), event.payload["part"]
        if index != len(texts):
            yield _at(event, self._rule_for_misplaced(holder), f"adds part {index}, but the next part is {len(texts)}")
        if index >= len(texts):
            texts.append(_GrowingText(string(part, "type"), [_part_text(part)]))

    def _finish_part(self, event: Event, holder: str) -> Iterator[Violation]:
        part = event.payload["part"]
        # A stray part.done changes nothing in either SDK.
        text = yield from self._find_text(event, holder, string(part, "type"), STEP_SKIPPED)
        if text is not None:
            text.open = False
            yield from text.settle(event, _part_text(part))

    def _read_channel(self, event: Event, channel: _Channel, step: str) -> Iterator[Violation]:
        text = yield from self._find_text(event, channel.holder, channel.part, self._rule_for_misplaced(channel.holder))
        if text is None:
            return
        text.growing = step == "delta"
        if text.growing:
            text.pieces.append(string(event.payload, "delta"))
        else:
            yield from text.settle(event, string(event.payload, channel.member))

    def _find_text(
        self, event: Event, holder: str, kind: str, misplaced: Rule
    ) -> Generator[Violation, None, _GrowingText | None]:
        """Returns the text that an event is for. The next part is made up if it was never added."""
        texts, index = self.texts[holder], _part_index(event, holder)
        if not 0 <= index < len(texts):
            yield _at(event, misplaced, f"is for part {index}, which was never added")
            if index != len(texts):
                return None
            texts.append(_GrowingText(kind, [], open=False))
        if holder and texts[index].type != kind:
            yield _at(event, misplaced, f"takes a {texts[index].type} part for {kind}")
            return None
        return texts[index]

    def finish(self, event: Event) -> Iterator[Violation]:
        final = event.payload["item"]
        identity = ("type", "id", "call_id", "name") if self.type in _CLIENT_ITEMS else ("type", "id")
        for member in identity:
            before = dig(self.value, member)
            # A call may be added before its item id or its name is known.
            if before != dig(final, member) and (before or member == "call_id"):
                message = f"Event {event.number} changes the item's `{member}` from {before!r}."
                yield ITEM_ID(message, received=final, received_at=f"{event.pointer}/item")
        if self.type in _CLIENT_ITEMS:
            for holder in self.texts:
                yield from self._finish_texts(event, holder)
        self.value, self.done = final, True

    def _finish_texts(self, event: Event, holder: str) -> Iterator[Violation]:
        texts, final = self.texts[holder], event.payload["item"]
        # An absent list is a missing member, or reasoning that is streamed but not kept.
        if texts and (not holder or type(dig(final, holder)) is list):
            joined = _GrowingText(texts[0].type, [piece for text in texts for piece in text.pieces])
            yield from joined.settle(event, _text(final, holder))
        if holder and any(text.open for text in texts):
            yield _at(event, STEP_SKIPPED, "finishes an item with a part still open")
        elif any(text.growing for text in texts):
            yield _at(event, STEP_SKIPPED, "finishes an item whose deltas had no done event")


def _part_index(event: Event, holder: str) -> int:
    if not holder:
        return 0
    return integer(event.payload, f"{holder}_index") or 0


class Output:
    """The items of one response."""

    def __init__(self) -> None:
        self._items: list[_Item] = []
        self._ids: set[tuple[str, str]] = set()

    def begin(self, event: Event) -> None:
        self._items = [_Item(item) for item in objects(event.payload, "response", "output")]

    def read(self, event: Event) -> Iterator[Violation]:
        index, count = int(event.payload["output_index"]), len(self._items)
        stem = event.type.rpartition(".")[0]
        if event.type == "response.output_item.added":
            yield from self._add(event, index)
            return
        if not 0 <= index < count:
            yield _at(event, ITEM_INDEX, f"is a {event.type} for item {index}, which was never added")
            return
        item = self._items[index]
        if item.done:
            is_inner_done = event.type.endswith(".done") and stem != "response.output_item"
            rule = STEP_SKIPPED if is_inner_done else AFTER_DONE
            yield _at(event, rule, f"is a {event.type} for item {index}, which is already done")
            return
        named, item_id = string(event.payload, "item_id"), string(item.value, "id")
        if stem == "response.output_item":
            yield from item.finish(event)
        elif stem in _CHANNELS and _CHANNELS[stem].item != item.type:
            yield _report_other_kind(event, index, item)
        elif named and named != item_id:
            added_as = f"the id {item_id!r}" if item_id else "no id"
            message = f"Event {event.number} names {named!r}, but item {index} was added with {added_as}."
            yield ITEM_ID(message, received=named, received_at=f"{event.pointer}/item_id")
        else:
            yield from item.fill(event)

    def mention(self, event: Event) -> Iterator[Violation]:
        index, named = integer(event.payload, "output_index"), string(event.payload, "item_id")
        if index is None:
            return
        if not 0 <= index < len(self._items):
            yield _at(event, ITEM_INDEX, f"is a {event.type} for item {index}, which was never added")
        elif named and string(self._items[index].value, "id") not in ("", named):
            message = f"Event {event.number} names another id than that of item {index}."
            yield ITEM_ID(message, received=named, received_at=f"{event.pointer}/item_id")

    def _add(self, event: Event, index: int) -> Iterator[Violation]:
        if index != len(self._items):
            yield _at(event, ITEM_INDEX, f"adds item {index}, but the next item is {len(self._items)}")
        item = _Item(event.payload["item"])
        key = "call_id" if item.type in _CALL_INPUTS else "id"
        identity = string(item.value, key)
        if identity and item.type in _CLIENT_ITEMS and (item.type, identity) in self._ids:
            message = f"Event {event.number} adds an item with the id of an earlier one."
            yield ITEM_ID(message, received=identity, received_at=f"{event.pointer}/item/{key}")
        self._ids.add((item.type, identity))
        self._items.append(item)

    def end(self, event: Event) -> Iterator[Violation]:
        for index, item in enumerate(self._items):
            if not item.done and item.type in _CLIENT_ITEMS:
                # A token limit may strike inside an item.
                broken = ITEM_UNCLOSED if event.type == "response.completed" else STEP_SKIPPED
                yield _at(event, broken, f"ends the response, but item {index} ({item.type}) was never done")
                return
        if type(dig(event.payload, "response", "output")) is list:
            yield from _compare_snapshot(event, [item.value for item in self._items])


def _report_other_kind(event: Event, index: int, item: _Item) -> Violation:
    stem = event.type.rpartition(".")[0]
    own_stem = next((name for name, channel in _CHANNELS.items() if channel.item == item.type), "")
    is_meant_for_it = string(event.payload, "item_id") == string(item.value, "id")
    if not (is_meant_for_it and item.type in _CALL_INPUTS and not _CHANNELS[stem].holder):
        return _at(event, ITEM_INDEX, f"is a {event.type} for item {index}, which is a {item.type}")
    violation = _at(event, ITEM_INDEX, f"is a {event.type}, but a {item.type} is filled by {own_stem} events")
    return violation.about("call-kind", "A streamed call is filled by the events of another kind of call")


def _compare_snapshot(event: Event, streamed: list[Any]) -> Iterator[Violation]:
    subject, pointer = f"The response in event {event.number}", f"{event.pointer}/response/output"
    final = objects(event.payload, "response", "output")
    said, kept = _message_text(streamed), _message_text(final)
    if said != kept:
        yield SNAPSHOT(f"{subject} lacks the streamed text {said[:60]!r}.", received=final, received_at=pointer)
    made, listed = _call_positions(streamed), _call_positions(final)
    if len(made) != len(listed):
        yield SNAPSHOT(f"{subject} has {len(listed)} calls, but {len(made)} were streamed.", received_at=pointer)
    for before, after in zip(made, listed, strict=False):
        if not _is_same_call(streamed[before], final[after]):
            message = f"{subject} has a call that differs from the stream's."
            yield SNAPSHOT(message, received=final[after], received_at=f"{pointer}/{after}")
    if _identities(streamed) != _identities(final):
        yield SNAPSHOT_ITEMS(f"{subject} lists other items or ids than were streamed.", received_at=pointer)


def _message_text(items: list[Any]) -> str:
    return "".join(_text(item, "content") for item in items if string(item, "type") == "message")


def _call_positions(items: list[Any]) -> list[int]:
    """In the order of their call ids."""
    positions = [position for position, item in enumerate(items) if string(item, "type") in _CALL_INPUTS]
    return sorted(positions, key=lambda position: string(items[position], "call_id"))


def _is_same_call(streamed: Any, final: Any) -> bool:
    same_names = all(streamed.get(key) in (None, final.get(key)) for key in ("id", "call_id", "name"))
    return same_names and _agree(_text(streamed, ""), _text(final, ""), as_json=True)


def _identities(items: list[Any]) -> list[tuple[Any, Any]]:
    return [(item.get("type"), item.get("id")) for item in items if string(item, "type") in _CLIENT_ITEMS]
