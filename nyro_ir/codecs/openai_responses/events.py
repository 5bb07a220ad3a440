"""Reading a Responses stream."""

from msgspec.structs import replace

from nyro_ir import deltas as d
from nyro_ir.carriers import opaque_value
from nyro_ir.codecs.openai_responses import errors, response
from nyro_ir.codecs.openai_responses.content import read_annotation, read_output_part
from nyro_ir.codecs.openai_responses.items import RAW_REASONING, SUMMARY_JOINER, read_item
from nyro_ir.codecs.shared.failures import mid_stream
from nyro_ir.codecs.shared.reading import each, hints, need, take, within, wrong_type
from nyro_ir.codecs.shared.stream_reader import StreamReader
from nyro_ir.content import (
    CUSTOM,
    Citation,
    ContentBlock,
    Reasoning,
    Refusal,
    Text,
    Thinking,
    ToolUse,
)
from nyro_ir.errors import AiError, AiErrorKind
from nyro_ir.exceptions import DecodeError
from nyro_ir.folding import Draft
from nyro_ir.framing import FrameParser
from nyro_ir.jsonio import JsonObject, copy, dumps
from nyro_ir.protocol import RESPONSES as ME
from nyro_ir.response import AiResponse, Usage

NEXT_SUMMARY = "response.reasoning_summary_part.added"
_LIFECYCLE = ("response.created", "response.in_progress", "response.queued")
_ENDINGS = ("response.completed", "response.incomplete", "response.failed")
_PROSE: dict[str, type[Text | Refusal]] = {"output_text": Text, "text": Text, "refusal": Refusal}
_THOUGHTS = ("reasoning_summary_text", "reasoning_text")
_ARGUMENTS = ("function_call_arguments", "custom_tool_call_input")
_STREAMED = (*_PROSE, *_THOUGHTS, *_ARGUMENTS)
_PIECE_EVENTS = {f"{prefix}{subject}.delta": subject for prefix in ("response.", "") for subject in _STREAMED}
_TOOL_EVENTS = tuple(
    f"response.{tool}_" for tool in ("web_search", "file_search", "code_interpreter", "mcp", "image_generation")
)
_PLACE_KEYS = ("sequence_number", "output_index", "item_id")


class _Item:
    """An output item. A message has a block for each of its parts; any other item has one, under the key 0."""

    def __init__(self, wire: JsonObject) -> None:
        self.wire = wire
        self.indexes: dict[int, int] = {}
        self.done = False
        self.thought_key: tuple[str, int] | None = None


class Reader(StreamReader):
    def __init__(self, parser: FrameParser) -> None:
        super().__init__(parser)
        self._by_id: dict[str, _Item] = {}
        self._by_position: dict[int | None, _Item] = {}
        self._drafts: dict[int, Draft] = {}
        self._opening = b""

    def event(self, payload: JsonObject, name: str | None) -> None:
        kind = take(payload, "type", str) or name or ""
        if kind in _PIECE_EVENTS:
            self._more(self._index(_PIECE_EVENTS[kind], payload), take(payload, "delta", str) or "")
            return
        subject, _, phase = kind.removeprefix("response.").rpartition(".")
        if phase == "done" and subject in _STREAMED:
            self._whole_text(subject, payload)
        elif subject == "output_item":
            wire, position = need(payload, "item", dict), take(payload, "output_index", int)
            read = self._added if phase == "added" else self._done
            within(wire, lambda item: read(item, position), "item")
        elif subject == "content_part":
            self._content_part(payload, done=phase == "done")
        elif subject == "output_text.annotation":
            self._annotation(payload)
        elif kind in _LIFECYCLE or kind in _ENDINGS:
            within(need(payload, "response", dict), lambda body: self._snapshot(kind, body), "response")
        elif kind in ("error", "response.error") or (not kind and "error" in payload):
            payload.pop("sequence_number", None)
            self.fail(errors.with_type(mid_stream(errors.read(200, {"error": payload.get("error") or payload}))))
        elif subject != "reasoning_summary_part":
            self._other(kind, payload)

    def _whole_text(self, subject: str, payload: JsonObject) -> None:
        """The event that repeats all that the deltas of one text or call have said."""
        whole = ""
        for key in ("text", "refusal", "arguments", "input"):
            if whole := take(payload, key, str) or "":
                break
        if subject in _ARGUMENTS:
            index = self._index(subject, payload)
            self._catch_up(index, whole)
            if index is not None and whole:
                self.end_arguments(index)
        elif whole and subject in _PROSE:
            self._catch_up(self._index(subject, payload), whole)

    def _annotation(self, payload: JsonObject) -> None:
        index = self._index("output_text", payload)
        if index is not None:
            self._cite(index, within(need(payload, "annotation", dict), read_annotation, "annotation"))

    def _snapshot(self, kind: str, body: JsonObject) -> None:
        output = take(body, "output", list) or []
        if kind not in _ENDINGS:
            # `response.in_progress` nearly always repeats `response.created`.
            earlier, self._opening = self._opening, dumps(body)
            if earlier == self._opening:
                return
        if kind in _ENDINGS and not body.get("status"):
            body["status"] = kind.removeprefix("response.")
        whole = response.read_head(body, AiResponse())
        self.head(replace(whole, stop_reason=None, raw_stop_reason=None, usage=Usage(), error=None))
        if kind not in _ENDINGS:
            return
        if whole.error is None and kind != "response.failed":
            self._finish_items(output)
        if whole.usage != Usage():
            self.usage(whole.usage)
        if whole.error is not None or kind == "response.failed":
            self.fail(errors.with_type(mid_stream(whole.error or AiError(AiErrorKind.SERVER_ERROR))))
        else:
            self.stop(whole.stop_reason, whole.raw_stop_reason)
            self.done()

    def _finish_items(self, output: list[object]) -> None:
        """The final snapshot stands in for events that never came: for all items, or for the end of one."""
        nothing_streamed = not self._by_position

        def finish(wire: JsonObject) -> None:
            item = self._by_id.get(wire["id"]) if type(wire.get("id")) is str else None
            if nothing_streamed or (item is not None and not item.done):
                self._done(wire, -1 - len(self._by_position))

        each(output, finish, "output")

    def _added(self, wire: JsonObject, position: int | None) -> _Item:
        item = self._by_position[position] = _Item(copy(wire))
        if type(wire.get("id")) not in (str, type(None)):
            raise wrong_type("a string", wire["id"], "id")
        if wire.get("id") is not None:
            self._by_id[wire["id"]] = item
        kind = wire.get("type")
        if kind in ("function_call", "custom_tool_call"):
            wire.pop("status", None)
            key = "arguments" if kind == "function_call" else "input"
            call = read_item(wire | {key: ""})
            assert type(call) is ToolUse
            self._begin(item, 0, replace(call, input=None, arguments=None))
        elif kind not in ("message", "reasoning"):
            self._begin(item, 0, read_item(wire))
        return item

    def _done(self, wire: JsonObject, position: int | None) -> _Item:
        item = self._find(wire.get("id"), position)
        if item is None or (item.done and item.wire.get("id") != wire.get("id")):
            item = self._added(copy(wire), position)
        if not item.done:
            item.done = True
            for key, block in enumerate(response.read_output(wire)):
                self._end(item, key, block)
            for index in item.indexes.values():
                self.close(index)
        return item

    def _content_part(self, payload: JsonObject, *, done: bool) -> None:
        part, key = need(payload, "part", dict), take(payload, "content_index", int) or 0
        item = self._item(payload, "message")
        if item.wire.get("type") != "message" or item.done:
            return
        block = within(part, read_output_part, "part")
        if done:
            self._end(item, key, self._in_message(item, key, block))
        elif key not in item.indexes and (type(block) is Text or type(block) is Refusal):
            self._begin(item, key, self._in_message(item, key, type(block)("")))

    def _index(self, subject: str, payload: JsonObject) -> int | None:
        """The open block that a delta belongs to, opened here if nothing announced it."""
        if subject in _ARGUMENTS:
            item = self._find(payload.get("item_id"), take(payload, "output_index", int))
            if item is None or 0 not in item.indexes:
                raise DecodeError("arguments came for a call that was never added", "/item_id")
            index = item.indexes[0]
        elif subject in _THOUGHTS:
            return self._thought(self._item(payload, "reasoning"), subject, payload)
        else:
            item, key = self._item(payload, "message"), take(payload, "content_index", int) or 0
            index = item.indexes.get(key, -1)
            if index < 0 or (index in self.blocks and type(self.blocks[index]) is not _PROSE[subject]):
                index = self._begin(item, key, self._in_message(item, key, _PROSE[subject]("")))
        return index if index in self.blocks else None

    def _thought(self, item: _Item, subject: str, payload: JsonObject) -> int | None:
        key = subject, take(payload, "summary_index", int) or take(payload, "content_index", int) or 0
        if item.thought_key is None:
            item_id = item.wire.get("id")
            block = Thinking("", item_id if type(item_id) is str else None, issuer=ME)
            if subject == "reasoning_text":
                hints(block, ME).forms.append(RAW_REASONING)
            self._begin(item, 0, block)
        elif key[0] != item.thought_key[0] or item.indexes[0] not in self.blocks:
            return None
        elif key != item.thought_key:
            self.out.append(d.ForeignEvent(ME, NEXT_SUMMARY, {}, item.indexes[0]))
            self._more(item.indexes[0], SUMMARY_JOINER)
        item.thought_key = key
        return item.indexes[0]

    def _other(self, kind: str, payload: JsonObject) -> None:
        item_id = payload.get("item_id")
        item = self._find(item_id, take(payload, "output_index", int))
        rest = {key: value for key, value in payload.items() if key not in _PLACE_KEYS}
        index = item.indexes[0] if item is not None and item.indexes.get(0) in self.blocks else None
        if index is not None or kind.startswith(_TOOL_EVENTS):
            self.out.append(d.ServerToolEvent(kind, item_id if type(item_id) is str else None, rest, index))
        else:
            self.out.append(d.ForeignEvent(ME, kind, rest))

    def _find(self, item_id: object, position: int | None) -> _Item | None:
        # Some hosts change an item's id from event to event.
        item = self._by_id.get(item_id) if type(item_id) is str else None
        return item or (self._by_position.get(position) if position is not None or item_id is None else None)

    def _item(self, payload: JsonObject, kind: str) -> _Item:
        item_id, position = take(payload, "item_id", str), take(payload, "output_index", int)
        item = self._find(item_id, position)
        if item is None or (item.done and item.wire.get("id") != item_id):
            item = self._added({"type": kind, "id": item_id}, position)
        return item

    def _in_message(self, item: _Item, key: int, block: ContentBlock) -> ContentBlock:
        if key == 0:
            rest = {name: value for name, value in item.wire.items() if name not in ("content", "status")}
            response.open_message(block, rest)
        return block

    def _begin(self, item: _Item, key: int, block: ContentBlock) -> int:
        self.close(item.indexes.get(key))
        index = item.indexes[key] = self.open(block)
        self._drafts[index] = Draft(block)
        return index

    def _more(self, index: int | None, text: str) -> None:
        if index is not None and text:
            self._drafts[index].pieces.append(text)
            self.piece(index, text)

    def _cite(self, index: int, citation: Citation) -> None:
        self._drafts[index].citations.append(citation)
        self.out.append(d.CitationDelta(index, citation))

    def _catch_up(self, index: int | None, whole: str) -> None:
        """Send on what a closing event holds beyond the deltas."""
        if index is not None:
            sent = "".join(self._drafts[index].pieces)
            if whole.startswith(sent):
                self._more(index, whole[len(sent) :])

    def _end(self, item: _Item, key: int, final: ContentBlock) -> None:
        index = item.indexes.get(key)
        if index is None:
            item.indexes[key] = self.open(final)
            self.close(item.indexes[key], final)
            return
        if index not in self.blocks:
            return
        draft = self._drafts[index]
        if isinstance(final, Reasoning) and type(draft.block) is Thinking:
            self._catch_up(index, final.thinking if type(final) is Thinking else "")
            if signature := opaque_value(final):
                draft.sign(delta := d.SignatureDelta(index, signature, ME))
                self.out.append(delta)
        elif type(final) is Text and type(draft.block) is Text:
            self._catch_up(index, final.text)
            for citation in final.citations[len(draft.citations) :]:
                self._cite(index, citation)
        elif type(final) is Refusal and type(draft.block) is Refusal:
            self._catch_up(index, final.refusal)
        elif type(final) is ToolUse and type(draft.block) is ToolUse:
            self._catch_up(index, final.input if final.kind is CUSTOM else final.arguments_text())
        elif type(final) is type(draft.block):
            self.close(index, final)
            return
        else:
            # What a client has seen of the block cannot be taken back, so the other one follows it.
            self.close(index)
            self.close(self.open(final), final)
            return
        # What was streamed is what a client has seen, so it wins where the closing event disagrees.
        built = replace(self._drafts.pop(index).built(), extra=final.extra, origin=ME)
        self.close(index, replace(built, hints=final.hints) if type(final) is Text else built)
