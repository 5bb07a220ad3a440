"""The life of each output item in a Responses stream: added, filled, done, and repeated in the final snapshot."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from nyro_conformance.judge.grammar.members import Members, entries
from nyro_conformance.pointers import dig, integer, objects, same_json, string
from nyro_conformance.rules import MUST, SHOULD, Change, Feature, Harm, RuleSet, Side, Violation
from nyro_conformance.transcript import Event, parsed

SDK = "ResponseStreamState in openai for Python; ResponseStream in openai for Node"
DOCS = "OpenAI's reference for Responses streaming events"

RULES = RuleSet(Side.RESPONSE, Feature.STREAM, Harm.BREAKAGE)
ITEM_INDEX = RULES.add(
    "stream.responses.item-index",
    MUST,
    Change.INVALID,
    "Items count up from 0, and an event names an open item of its kind.",
    SDK,
)
ITEM_ID = RULES.add(
    "stream.responses.item-id", MUST, Change.INVALID, "An item has one identity, its own, from added to done.", SDK
)
ITEM_UNCLOSED = RULES.add(
    "stream.responses.item-unclosed", MUST, Change.INVALID, "Clients act on an item when it is done.", DOCS
)
PART_INDEX = RULES.add(
    "stream.responses.part-index", MUST, Change.INVALID, "A message's parts count up from 0, added before use.", SDK
)
STEP_SKIPPED = RULES.add(
    "stream.responses.step-skipped", SHOULD, Change.INVALID, "Each item and part is added, filled and done.", DOCS
)
DELTAS = RULES.add(
    "stream.responses.deltas-disagree", MUST, Change.INVALID, "The deltas add up to what the done events hold.", SDK
)
SNAPSHOT = RULES.add(
    "stream.responses.snapshot", MUST, Change.INVALID, "The final response has the text and calls that were sent.", SDK
)
SNAPSHOT_ITEMS = RULES.add(
    "stream.responses.snapshot-items",
    SHOULD,
    Change.INVALID,
    "The final response lists the same items under the same ids.",
    DOCS,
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


@dataclass
class _Strand:
    """One growing string, as an SDK accumulates it."""

    type: str
    pieces: list[str]
    open: bool = True
    growing: bool = False
    """Deltas have come, and their done event has not."""

    def settle(self, number: int, final: str) -> Iterator[Violation]:
        text = "".join(self.pieces)
        if text and not _agree(text, final, as_json=self.type == "function_call"):
            yield DELTAS(f"Event {number} holds {final[:60]!r}, which is not what was streamed.", received=text)
        # OpenAI itself sends some calls whole.
        elif final and not text and self.type == "output_text":
            yield STEP_SKIPPED(f"Event {number} holds text that no delta carried.")
        self.pieces = [final]


@dataclass
class _Item:
    value: Any
    """As it was added, and later as it was done."""
    done: bool = False
    strands: dict[str, list[_Strand]] = field(default_factory=dict)
    """By the list that holds them."""

    def __post_init__(self) -> None:
        self.strands[""] = [_Strand(self.type, [_text(self.value, "")])]
        for holder in _PART_HOLDERS.values():
            parts = entries(self.value, holder)
            self.strands[holder] = [_Strand(string(part, "type"), [_part_text(part)], False) for part in parts]

    @property
    def type(self) -> str:
        return string(self.value, "type")

    def fill(self, event: Event) -> Iterator[Violation]:
        stem, _, step = event.type.rpartition(".")
        channel, part, number = _CHANNELS.get(stem), dig(event.payload, "part"), event.number
        holder = channel.holder if channel else _PART_HOLDERS[stem]
        kind = channel.part if channel else string(part, "type")
        strands, index = self.strands[holder], (integer(event.payload, f"{holder}_index") or 0) if holder else 0
        # The SDKs index into the parts of a message only.
        misplaced = PART_INDEX if self.type == "message" and holder == "content" else STEP_SKIPPED
        if step == "added":
            if index != len(strands):
                yield misplaced(f"Event {number} adds part {index}, but the next part is {len(strands)}.")
            if index >= len(strands):
                strands.append(_Strand(kind, [_part_text(part)]))
            return
        if not 0 <= index < len(strands):
            # A stray part.done changes nothing in either SDK.
            yield (misplaced if channel else STEP_SKIPPED)(
                f"Event {number} is for part {index}, which was never added."
            )
            if index != len(strands):
                return
            strands.append(_Strand(kind, [], False))
        strand = strands[index]
        if holder and strand.type != kind:
            yield (misplaced if channel else STEP_SKIPPED)(f"Event {number} takes a {strand.type} part for {kind}.")
        elif not channel:
            strand.open = False
            yield from strand.settle(number, _part_text(part))
        elif step == "delta":
            strand.pieces.append(string(event.payload, "delta"))
            strand.growing = True
        else:
            strand.growing = False
            yield from strand.settle(number, string(event.payload, channel.member))

    def finish(self, number: int, final: Any) -> Iterator[Violation]:
        for member in ("type", "id", "call_id", "name") if self.type in _CLIENT_ITEMS else ("type", "id"):
            before = dig(self.value, member)
            # A call may be added before its item id or its name is known.
            if before != dig(final, member) and (before or member == "call_id"):
                yield ITEM_ID(f"Event {number} changes the item's `{member}` from {before!r}.", received=final)
        if self.type in _CLIENT_ITEMS:
            for holder, strands in self.strands.items():
                # An absent list is a missing member, or reasoning that is streamed but not kept.
                if strands and (not holder or type(dig(final, holder)) is list):
                    joined = _Strand(strands[0].type, [piece for strand in strands for piece in strand.pieces])
                    yield from joined.settle(number, _text(final, holder))
                if holder and any(strand.open for strand in strands):
                    yield STEP_SKIPPED(f"Event {number} finishes an item with a part still open.")
                elif any(strand.growing for strand in strands):
                    yield STEP_SKIPPED(f"Event {number} finishes an item whose deltas had no done event.")
        self.value, self.done = final, True


class Output:
    """The items of one response."""

    def __init__(self) -> None:
        self._items: list[_Item] = []
        self._ids: set[str] = set()

    def begin(self, event: Event) -> None:
        self._items = [_Item(item) for item in objects(event.payload, "response", "output")]

    def read(self, event: Event) -> Iterator[Violation]:
        number, index, count = event.number, int(event.payload["output_index"]), len(self._items)
        stem = event.type.rpartition(".")[0]
        if event.type == "response.output_item.added":
            yield from self._add(event, index)
            return
        if not 0 <= index < len(self._items) or self._items[index].done:
            why = "is already done" if 0 <= index < count else "was never added"
            yield ITEM_INDEX(f"Event {number} is a {event.type} for item {index}, which {why}.")
            return
        item, named = self._items[index], string(event.payload, "item_id")
        if stem == "response.output_item":
            yield from item.finish(number, event.payload["item"])
        elif stem in _CHANNELS and _CHANNELS[stem].item != item.type:
            yield ITEM_INDEX(f"Event {number} is a {event.type} for item {index}, which is a {item.type}.")
        elif named and (own := string(item.value, "id")) and named != own:
            yield ITEM_ID(f"Event {number} names another id than {own!r}, that of item {index}.", received=named)
        else:
            yield from item.fill(event)

    def mention(self, event: Event) -> Iterator[Violation]:
        index, named = integer(event.payload, "output_index"), string(event.payload, "item_id")
        if index is not None and not 0 <= index < len(self._items):
            yield ITEM_INDEX(f"Event {event.number} is a {event.type} for item {index}, which was never added.")
        elif index is not None and named and string(self._items[index].value, "id") not in ("", named):
            yield ITEM_ID(f"Event {event.number} names another id than that of item {index}.", received=named)

    def _add(self, event: Event, index: int) -> Iterator[Violation]:
        if index != len(self._items):
            yield ITEM_INDEX(f"Event {event.number} adds item {index}, but the next item is {len(self._items)}.")
        item = _Item(event.payload["item"])
        identity = string(item.value, "call_id" if item.type in _CALL_INPUTS else "id")
        if identity and item.type in _CLIENT_ITEMS and f"{item.type} {identity}" in self._ids:
            yield ITEM_ID(f"Event {event.number} adds an item with the id of an earlier one.", received=identity)
        self._ids.add(f"{item.type} {identity}")
        self._items.append(item)

    def end(self, event: Event) -> Iterator[Violation]:
        number = event.number
        for index, item in enumerate(self._items):
            if not item.done and item.type in _CLIENT_ITEMS:
                # A token limit may strike inside an item.
                level = ITEM_UNCLOSED if event.type == "response.completed" else STEP_SKIPPED
                yield level(f"Event {number} ends the response, but item {index} ({item.type}) was never done.")
                return
        if type(dig(event.payload, "response", "output")) is list:
            yield from _compare(
                number, [item.value for item in self._items], objects(event.payload, "response", "output")
            )


def _compare(number: int, streamed: list[Any], final: list[Any]) -> Iterator[Violation]:
    said, kept = (
        "".join(_text(item, "content") for item in items if string(item, "type") == "message")
        for items in (streamed, final)
    )
    if said != kept:
        yield SNAPSHOT(f"The response in event {number} lacks the streamed text {said[:60]!r}.", received=kept)
    made, listed = (
        sorted(
            (item for item in items if string(item, "type") in _CALL_INPUTS), key=lambda item: string(item, "call_id")
        )
        for items in (streamed, final)
    )
    if len(made) != len(listed):
        yield SNAPSHOT(f"The response in event {number} has {len(listed)} calls, but {len(made)} were streamed.")
    for call, other in zip(made, listed, strict=False):
        same_names = all(call.get(key) in (None, other.get(key)) for key in ("id", "call_id", "name"))
        if not same_names or not _agree(_text(call, ""), _text(other, ""), as_json=True):
            yield SNAPSHOT(f"The response in event {number} has a call that differs from the stream's.", received=other)
    before, after = (
        [(item.get("type"), item.get("id")) for item in items if string(item, "type") in _CLIENT_ITEMS]
        for items in (streamed, final)
    )
    if before != after:
        yield SNAPSHOT_ITEMS(f"The response in event {number} lists other items or ids than were streamed.")
