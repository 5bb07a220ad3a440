"""Anthropic streams."""

from typing import Any

from msgspec.structs import replace

from nyro_ir import carriers
from nyro_ir import deltas as d
from nyro_ir.codecs.anthropic import errors, response
from nyro_ir.codecs.anthropic.content import read_block, read_citation, write_block, write_citation
from nyro_ir.codecs.anthropic.facts import FACTS
from nyro_ir.codecs.shared.answers import with_carrier
from nyro_ir.codecs.shared.citations import links
from nyro_ir.codecs.shared.failures import mid_stream
from nyro_ir.codecs.shared.reading import keep, need, take, within
from nyro_ir.codecs.shared.stream_reader import StreamReader
from nyro_ir.codecs.shared.stream_writer import StreamWriter
from nyro_ir.codecs.shared.writer import present
from nyro_ir.content import (
    CUSTOM,
    FUNCTION,
    Citation,
    ContentBlock,
    Opaque,
    Refusal,
    ServerToolUse,
    Text,
    Thinking,
    ToolUse,
)
from nyro_ir.errors import AiError
from nyro_ir.exceptions import DecodeError
from nyro_ir.folding import Draft
from nyro_ir.framing import FrameParser
from nyro_ir.jsonio import JsonObject, copy, dumps, dumps_text
from nyro_ir.protocol import ANTHROPIC as ME
from nyro_ir.response import AiResponse, Usage
from nyro_ir.vendor import VendorExtensions

_PIECES: dict[str, tuple[str, tuple[type, ...]]] = {
    "text_delta": ("text", (Text,)),
    "thinking_delta": ("thinking", (Thinking,)),
    "input_json_delta": ("partial_json", (ToolUse, ServerToolUse)),
}
_DELTAS = {*_PIECES, "signature_delta", "citations_delta"}
_BLOCK_DELTA = b'{"type":"content_block_delta","index":%d,"delta":%b}'
_ONLY_AT_START = ("cache_creation", "service_tier", "inference_geo")
_IN_DELTA = ("container", "stop_details")
"""Late keys of the message that `message_delta` puts beside the stop reason. Others stand beside `delta`."""


class Reader(StreamReader):
    def __init__(self, parser: FrameParser) -> None:
        super().__init__(parser)
        self._indexes: dict[int | None, int] = {}
        self._inputs: dict[int, Any] = {}
        self._opaque: dict[int, JsonObject] = {}
        self._counts: JsonObject = {}
        self._last_kind: str | None = None

    def event(self, payload: JsonObject, name: str | None) -> None:
        kind = take(payload, "type", str) or name
        # A lone ping says nothing. More in a row are all that keeps a client from timing out in a pause.
        is_lone_ping = kind == "ping" and (self._last_kind != "ping" or not self._counts)
        self._last_kind = kind
        if kind == "content_block_delta":
            self._delta(take(payload, "index", int), need(payload, "delta", dict))
        elif kind == "content_block_start":
            self._start(
                take(payload, "index", int), within(need(payload, "content_block", dict), read_block, "content_block")
            )
        elif kind == "content_block_stop":
            self._stop_block(self._indexes.pop(take(payload, "index", int), None))
        elif kind == "message_start":
            self._message(need(payload, "message", dict))
        elif kind == "message_delta":
            self._message_delta(payload)
        elif kind == "message_stop":
            for index in list(self.blocks):
                self._stop_block(index)
            self.done()
        elif kind == "error" or (kind is None and "error" in payload):
            self.fail(mid_stream(errors.read(200, {"type": "error", **payload})))
        elif not is_lone_ping:
            self.out.append(d.ForeignEvent(ME, kind or "", payload))

    def _message(self, wire: JsonObject) -> None:
        counts = take(wire, "usage", dict, "message")
        wire["content"] = wire.get("content") or []
        whole = within(wire, response.read, "message")
        self.head(replace(whole, content=[], stop_reason=None, raw_stop_reason=None, stop_sequence=None))
        self._count(counts)
        for block in whole.content:
            self.close(self.open(block))
        if whole.stop_reason is not None:
            self.stop(whole.stop_reason, whole.raw_stop_reason, whole.stop_sequence)

    def _message_delta(self, payload: JsonObject) -> None:
        delta = take(payload, "delta", dict) or {}
        word, sequence = take(delta, "stop_reason", str, "delta"), take(delta, "stop_sequence", str, "delta")
        self._count(take(payload, "usage", dict))
        if late := present(delta | payload):
            self.head(keep(AiResponse(vendor=VendorExtensions(ME)), late, ME))
        if word:
            self.stop(response.STOPS.reason(word), word, sequence)

    def _count(self, counts: JsonObject | None) -> None:
        if counts:
            # The whole prompt is a sum of fields that need not all be sent again.
            self._counts |= present(counts)
            self.usage(within(copy(self._counts), response.read_usage, "usage"))

    def _start(self, position: int | None, block: ContentBlock) -> int:
        self._stop_block(self._indexes.get(position))
        first_input = None
        if type(block) is ToolUse:
            first_input, block.input = block.input, None
        index = self._indexes[position] = self.open(block)
        if type(block) is ToolUse:
            self._inputs[index] = first_input
        return index

    def _delta(self, position: int | None, delta: JsonObject) -> None:
        kind, index = need(delta, "type", str, "delta"), self._indexes.get(position)
        block = None if index is None else self.blocks[index]
        if index is not None and (type(block) is Opaque or kind not in _DELTAS):
            self._unknown_delta(index, kind, delta)
        elif kind in _PIECES:
            key, takers = _PIECES[kind]
            text = take(delta, key, str, "delta") or ""
            if index is None or type(block) not in takers:
                if kind == "input_json_delta":
                    raise DecodeError("arguments came for a call that is not open", "/index")
                index = self._start(position, Text("") if kind == "text_delta" else Thinking("", issuer=ME))
            self.piece(index, text)
        elif index is not None and kind == "signature_delta":
            if signature := take(delta, "signature", str, "delta"):
                self.out.append(d.SignatureDelta(index, signature, ME))
        elif index is not None:
            citation = within(need(delta, "citation", dict, "delta"), read_citation, "delta/citation")
            self.out.append(d.CitationDelta(index, citation))

    def _unknown_delta(self, index: int, kind: str, delta: JsonObject) -> None:
        self.out.append(d.ForeignEvent(ME, kind, delta, index))
        block = self.blocks[index]
        if type(block) is Opaque:
            # A delta that is named for its block, such as compaction_delta, gives that block's fields.
            data = self._opaque.setdefault(index, dict(block.data))
            if kind == f"{data['type']}_delta":
                data |= delta

    def _stop_block(self, index: int | None) -> None:
        if index is None:
            return
        if index in self._inputs and not self.has_arguments(index):
            self.piece(index, dumps_text(self._inputs[index] or {}))
        self._inputs.pop(index, None)
        data = self._opaque.pop(index, None)
        self.close(index, None if data is None else Opaque(data, issuer=ME))


class EventWriter(StreamWriter):
    facts = FACTS
    _blocks = 0
    _early: frozenset[str] = frozenset()
    _first_usage = Usage()

    def begin(self) -> None:
        head, writer = self.head, self.writer
        message = response.write_head(head, writer)
        message |= {"content": [], "stop_reason": None, "stop_sequence": None}
        message["usage"] = {"input_tokens": 0, "output_tokens": 0} | response.write_usage(head.usage, writer)
        self._early, self._first_usage = frozenset(head.extra), head.usage
        self._event("message_start", message=writer.finish(message, head))

    def start(self, draft: Draft) -> None:
        block = draft.block
        if type(block) is ToolUse:
            for item in with_carrier(block, self.writer)[:-1]:
                self._whole(item)
            self._open(draft, replace(block, input={}, kind=FUNCTION))
        elif self.writer.exact or type(block) not in (Text, Thinking, Refusal):
            self._open(draft, block)

    def piece(self, draft: Draft, text: str) -> None:
        block = draft.block
        if type(block) is Text or type(block) is Refusal:
            self._delta(draft, {"type": "text_delta", "text": text})
        elif type(block) is Thinking:
            self._delta(draft, {"type": "thinking_delta", "thinking": text})
        elif draft.position is not None and getattr(block, "kind", None) != CUSTOM:
            self._delta(draft, {"type": "input_json_delta", "partial_json": text})

    def cite(self, draft: Draft, citation: Citation) -> None:
        for link in links(Text("", [citation]), self.writer):
            self._delta(draft, {"type": "citations_delta", "citation": write_citation(link, self.writer)})

    def end(self, draft: Draft) -> None:
        block = draft.block
        if type(block) is Thinking and (draft.position is not None or block.signature):
            if signature := carriers.for_client(block, FACTS):
                self._delta(draft, {"type": "signature_delta", "signature": signature})
        elif type(block) is ToolUse and block.kind == CUSTOM:
            wrapped = write_block(draft.built(), self.writer) or {}
            self._delta(draft, {"type": "input_json_delta", "partial_json": dumps_text(wrapped["input"])})
        if draft.position is not None:
            self._event("content_block_stop", index=draft.position)
        if type(block) is Text and (carrier := carriers.stand_in(block, FACTS)):
            self._whole(carrier)

    def replay(self, delta: d.ExtraDelta | d.ForeignEvent | d.ServerToolEvent, draft: Draft | None) -> None:
        if type(delta) is d.ForeignEvent and draft is not None:
            self._delta(draft, {"type": delta.event_type, **delta.payload})
        elif type(delta) is d.ForeignEvent:
            self.send({"type": delta.event_type, **delta.payload}, delta.event_type)

    def finish(self) -> None:
        head, writer = self.head, self.writer
        delta = {"stop_reason": response.STOPS.write(head, writer) or "end_turn", "stop_sequence": head.stop_sequence}
        late = {}
        if writer.exact:
            late = {key: value for key, value in head.extra.items() if key in _IN_DELTA or key not in self._early}
            delta |= {key: late.pop(key) for key in _IN_DELTA if key in late}
        usage = self._later_usage()
        self.send({"type": "message_delta", "delta": delta, "usage": usage, **late}, "message_delta")
        self._event("message_stop")

    def fail(self, error: AiError) -> None:
        head, writer = self.head, self.writer
        if head.usage.total_tokens is not None:
            self._begin()
        stop = response.STOPS.write(head, writer) if writer.exact else None
        unfinished = [draft for draft in self._drafts.values() if draft.position is not None]
        # Closing a call that was cut off would make it look whole.
        only_prose = all(isinstance(draft.block, Text | Thinking | Refusal) for draft in unfinished)
        if only_prose and (stop or head.usage != self._first_usage):
            self._begin()
            for draft in unfinished:
                self._event("content_block_stop", index=draft.position)
            usage = self._later_usage()
            delta = {"stop_reason": stop, "stop_sequence": head.stop_sequence if stop else None}
            self._event("message_delta", delta=delta, usage=usage)
        self.send(errors.write(error)[1], "error")

    def _later_usage(self) -> JsonObject:
        """`message_delta` repeats the counts, and has no place for the rest of what `message_start` told."""
        usage = {"output_tokens": 0} | response.write_usage(self.head.usage, self.writer)
        for key in _ONLY_AT_START:
            if usage.get(key) == self._first_usage.extra.get(key):
                usage.pop(key, None)
        return usage

    def _open(self, draft: Draft, block: ContentBlock) -> None:
        if type(block) is Thinking:
            block = replace(block, signature=None, issuer=None)
        wire = write_block(block, self.writer, from_model=True)
        if wire is not None:
            draft.position = self._blocks
            self._blocks += 1
            self._event("content_block_start", index=draft.position, content_block=wire)

    def _delta(self, draft: Draft, delta: JsonObject) -> None:
        if draft.position is None:
            # Another protocol's text opens with its first piece, so that an empty one is never shown.
            self._open(draft, draft.block)
        self.out.append(self.frames.write(_BLOCK_DELTA % (draft.position, dumps(delta)), "content_block_delta"))

    def _whole(self, block: ContentBlock) -> None:
        draft = Draft(block)
        self._open(draft, block)
        self._event("content_block_stop", index=draft.position)

    def _event(self, kind: str, **fields: Any) -> None:
        self.send({"type": kind, **fields}, kind)
