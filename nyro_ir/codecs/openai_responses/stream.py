"""Writing a Responses stream. `events` reads one."""

from typing import Any

from msgspec.structs import replace

from nyro_ir import carriers
from nyro_ir import deltas as d
from nyro_ir.codecs.openai_responses import errors, response
from nyro_ir.codecs.openai_responses.content import is_part
from nyro_ir.codecs.openai_responses.events import NEXT_SUMMARY
from nyro_ir.codecs.openai_responses.facts import FACTS
from nyro_ir.codecs.openai_responses.items import RAW_REASONING, write_item
from nyro_ir.codecs.shared.answers import with_carrier
from nyro_ir.codecs.shared.ids import digest
from nyro_ir.codecs.shared.stream_writer import StreamWriter
from nyro_ir.codecs.shared.writer import present
from nyro_ir.content import CUSTOM, FUNCTION, SEARCH, ContentBlock, Refusal, ServerToolUse, Text, Thinking, ToolUse
from nyro_ir.errors import AiError, AiErrorKind
from nyro_ir.folding import Draft
from nyro_ir.framing import FrameWriter
from nyro_ir.jsonio import JsonObject
from nyro_ir.node import Hints
from nyro_ir.renames import Renames
from nyro_ir.response import Usage

_BEFORE_ARGUMENTS: dict[str, JsonObject] = {
    FUNCTION: {"arguments": ""},
    CUSTOM: {"input": ""},
    SEARCH: {"arguments": {}},
}
"""How a call is announced. The arguments of a search have no events, and come with the finished item."""
_FAILURE_CODES = {
    AiErrorKind.RATE_LIMIT_ERROR: "rate_limit_exceeded",
    AiErrorKind.CONTEXT_LENGTH_EXCEEDED: "context_length_exceeded",
    AiErrorKind.QUOTA_EXCEEDED: "insufficient_quota",
}


class EventWriter(StreamWriter):
    """Items are written one at a time, so the open one is always the last of `_output`."""

    facts = FACTS

    def __init__(self, frames: FrameWriter, renames: Renames | None, *, include_usage: bool) -> None:
        super().__init__(frames, renames, include_usage=include_usage)
        self._sequence = 0
        self._output: list[JsonObject] = []
        self._positions: dict[str | None, int] = {}
        self._message: JsonObject | None = None
        """A message stays open after a part, since another may follow."""
        self._cut_call: JsonObject | None = None
        """A call whose arguments do not parse stays open, since only what follows shows whether it was cut."""
        self._thoughts: list[list[str]] = []
        self._skip_joiner = False

    def begin(self) -> None:
        snapshot = response.write_head(replace(self.head, usage=Usage()), "in_progress", [], self.writer)
        self._event("response.created", response=snapshot)
        self._event("response.in_progress", response=snapshot)

    def start(self, draft: Draft) -> None:
        block = draft.block
        if type(block) is ToolUse:
            for carrier in with_carrier(block, self.writer)[:-1]:
                self._whole(carrier)
            empty = _BEFORE_ARGUMENTS[block.kind]
            call = write_item(block, self._new_id(), self.writer) or {}
            self._add_item(draft, call | empty | {"status": "in_progress"})
        elif not is_part(block) and type(block) is not Thinking:
            item = write_item(block, self._new_id(), self.writer)
            # The API may give its own tool another call id when the item is done, which the SDKs refuse.
            if item is not None and not (type(block) is ServerToolUse and "call_id" in item):
                self._add_item(draft, item)
        elif self.writer.exact and is_part(block):
            self._open_part(draft)

    def piece(self, draft: Draft, text: str) -> None:
        block = draft.block
        if type(block) is Text or type(block) is Refusal:
            if draft.position is None:
                self._open_part(draft)
            if type(block) is Text:
                self._item_event("output_text.delta", content_index=draft.position, delta=text, logprobs=[])
            else:
                self._item_event("refusal.delta", content_index=draft.position, delta=text)
        elif type(block) is Thinking:
            self._think(draft, text)
        elif type(block) is ToolUse and block.kind != SEARCH:
            subject = "custom_tool_call_input" if block.kind == CUSTOM else "function_call_arguments"
            self._item_event(f"{subject}.delta", delta=text)

    def end(self, draft: Draft) -> None:
        block = draft.built()
        if is_part(block):
            self._close_part(draft, block)
            if carrier := carriers.stand_in(block, FACTS):
                self._whole(carrier)
        elif type(block) is Thinking and draft.position is None:
            # No text came to open it.
            if block.signature or self.writer.exact:
                self._whole(block)
        elif type(block) is Thinking:
            # The finished item has its text in the parts in which it was streamed.
            sizes = [sum(map(len, pieces)) for pieces in self._thoughts]
            self._close_item(replace(block, hints=replace(block.hints or Hints(), sizes=sizes)))
        else:
            if type(block) is ServerToolUse:
                self._add_late(draft, block)
            if draft.position is not None:
                self._close_item(block)

    def _close_item(self, block: ContentBlock) -> None:
        item = write_item(block, self._new_id(), self.writer)
        if item is None:
            return
        if "id" in self._output[-1]:
            item = item | {"id": self._output[-1]["id"]}
        if type(block) is Thinking:
            self._close_thought(block)
        elif type(block) is ToolUse and block.kind == CUSTOM:
            self._item_event("custom_tool_call_input.done", input=item.get("input") or "")
        elif type(block) is ToolUse and block.kind != SEARCH:
            self._item_event("function_call_arguments.done", name=block.name, arguments=item.get("arguments") or "")
        if response.is_cut_call(item) and not self.writer.exact:
            self._cut_call = item
        else:
            self._item_done(item)

    def replay(self, delta: d.ExtraDelta | d.ForeignEvent | d.ServerToolEvent, draft: Draft | None) -> None:
        if type(delta) is d.ServerToolEvent:
            if draft is not None and type(draft.block) is ServerToolUse:
                self._add_late(draft, draft.block)
            position = len(self._output) - 1 if draft is not None else self._positions.get(delta.item_id)
            place = present({"output_index": position, "item_id": delta.item_id})
            self._emit({"type": delta.event_type, **place, **delta.payload})
        elif type(delta) is d.ForeignEvent and delta.event_type != NEXT_SUMMARY:
            self._emit({"type": delta.event_type, **delta.payload})
        elif draft is not None and draft.position is not None:
            self._close_thought(draft.block)
            self._open_thought(draft.block)
            self._skip_joiner = True

    def finish(self) -> None:
        word = response.status_word(self.head, self.writer) or "completed"
        self._close_open_item("completed" if word == "completed" else "incomplete")
        snapshot = response.write_head(self.head, word, self._output, self.writer)
        self._event("response.completed" if word == "completed" else "response.incomplete", response=snapshot)

    def fail(self, error: AiError) -> None:
        if not self.begun:
            self.begin()
        detail = errors.write(errors.with_type(error))[1]["error"]
        code = detail.get("code")
        flat = {"code": None if code is None else str(code), "message": error.message, "param": detail.get("param")}
        # The SDKs' types have the fields flat, and their stream readers raise only on a nested `error`.
        self._emit({"type": "error", **flat, "error": detail})
        snapshot = response.write_head(self.head, "failed", self._output, self.writer)
        snapshot["error"] = {"code": _failure_code(error), "message": error.message}
        self._event("response.failed", response=snapshot)

    def _open_part(self, draft: Draft) -> None:
        item, part = response.write_message_part(draft.block, self._new_id(), self.writer)
        if item is not None and (self._message is None or response.starts_message(draft.block, self.writer)):
            self._add_item(draft, item | {"content": [], "status": "in_progress"})
            self._message = self._output[-1]
        draft.position = None
        if self._message is not None and part is not None:
            draft.position = len(self._message["content"])
            empty = {"annotations": [], **part} if type(draft.block) is Text else part
            self._item_event("content_part.added", content_index=draft.position, part=empty)

    def _close_part(self, draft: Draft, block: ContentBlock) -> None:
        _, part = response.write_message_part(block, None, self.writer)
        if draft.position is None or part is None or self._message is None:
            return
        if type(block) is Text:
            for number, annotation in enumerate(part.setdefault("annotations", [])):
                place = {"content_index": draft.position, "annotation_index": number}
                self._item_event("output_text.annotation.added", **place, annotation=annotation)
            logprobs = _without_bytes(part.get("logprobs") or [])
            self._item_event("output_text.done", content_index=draft.position, text=block.text, logprobs=logprobs)
        elif type(block) is Refusal:
            self._item_event("refusal.done", content_index=draft.position, refusal=block.refusal)
        self._item_event("content_part.done", content_index=draft.position, part=part)
        self._message["content"].append(part)

    def _close_open_item(self, status: str = "completed") -> None:
        if item := self._message or self._cut_call:
            self._item_done(item | {"status": status})
            self._message = self._cut_call = None

    def _think(self, draft: Draft, text: str) -> None:
        if draft.position is None:
            item = write_item(draft.block, self._new_id(), self.writer) or {}
            item.pop("encrypted_content", None)
            self._add_item(draft, item | ({"content": []} if self._is_raw(draft.block) else {}))
            self._thoughts = []
            self._open_thought(draft.block)
        if self._skip_joiner:
            self._skip_joiner = False
            return
        self._thoughts[-1].append(text)
        if self._is_raw(draft.block):
            self._item_event("reasoning_text.delta", content_index=len(self._thoughts) - 1, delta=text)
        else:
            self._item_event("reasoning_summary_text.delta", summary_index=len(self._thoughts) - 1, delta=text)

    def _open_thought(self, block: ContentBlock) -> None:
        number = len(self._thoughts)
        self._thoughts.append([])
        if self._is_raw(block):
            self._item_event("content_part.added", content_index=number, part={"type": "reasoning_text", "text": ""})
        else:
            self._item_event(
                "reasoning_summary_part.added", summary_index=number, part={"type": "summary_text", "text": ""}
            )

    def _close_thought(self, block: ContentBlock) -> None:
        number, text = len(self._thoughts) - 1, "".join(self._thoughts[-1])
        if self._is_raw(block):
            self._item_event("reasoning_text.done", content_index=number, text=text)
            self._item_event("content_part.done", content_index=number, part={"type": "reasoning_text", "text": text})
        else:
            self._item_event("reasoning_summary_text.done", summary_index=number, text=text)
            self._item_event(
                "reasoning_summary_part.done", summary_index=number, part={"type": "summary_text", "text": text}
            )

    def _is_raw(self, block: ContentBlock) -> bool:
        return self.writer.spelt(block, RAW_REASONING)

    def _whole(self, block: ContentBlock) -> None:
        item = write_item(block, self._new_id(), self.writer) or {}
        self._add_item(Draft(block), item)
        self._item_done(item)

    def _add_late(self, draft: Draft, block: ContentBlock) -> None:
        if draft.position is None and (item := write_item(block, self._new_id(), self.writer)) is not None:
            self._add_item(draft, item | ({"status": "in_progress"} if "status" in item else {}))

    def _add_item(self, draft: Draft, item: JsonObject) -> None:
        self._close_open_item()
        draft.position = len(self._output)
        self._output.append(item)
        self._note_position(item)
        self._event("response.output_item.added", output_index=draft.position, item=item)

    def _item_done(self, item: JsonObject) -> None:
        self._output[-1] = item
        self._note_position(item)
        self._event("response.output_item.done", output_index=len(self._output) - 1, item=item)

    def _note_position(self, item: JsonObject) -> None:
        if type(item_id := item.get("id")) is str or item_id is None:
            self._positions.setdefault(item_id, len(self._output) - 1)

    def _new_id(self) -> str:
        return f"{digest(self.head.id or '')}n{len(self._output)}"

    def _item_event(self, kind: str, **fields: Any) -> None:
        """An event about the open item."""
        item_id, position = self._output[-1].get("id"), len(self._output) - 1
        self._emit({"type": f"response.{kind}", "item_id": item_id, "output_index": position, **fields})

    def _event(self, kind: str, **fields: Any) -> None:
        self._emit({"type": kind, **fields})

    def _emit(self, event: JsonObject) -> None:
        event["sequence_number"] = self._sequence
        self._sequence += 1
        self.send(event, event["type"])


def _without_bytes(logprobs: Any) -> Any:
    """A part has each token's bytes, and an event about its text does not."""
    if type(logprobs) is list:
        return [_without_bytes(item) for item in logprobs]
    if type(logprobs) is dict:
        return {key: _without_bytes(value) for key, value in logprobs.items() if key != "bytes"}
    return logprobs


def _failure_code(error: AiError) -> str:
    """Codex compacts, waits or gives up by this code, and retries at any that it does not know."""
    return _FAILURE_CODES.get(error.root_kind, "server_error" if error.is_retryable else "invalid_prompt")
