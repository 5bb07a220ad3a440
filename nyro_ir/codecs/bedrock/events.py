"""Writing Bedrock streams."""

from msgspec.structs import replace

from nyro_ir import carriers
from nyro_ir import deltas as d
from nyro_ir.codecs.bedrock import errors, response
from nyro_ir.codecs.bedrock.citations import write_citation
from nyro_ir.codecs.bedrock.content import write_block
from nyro_ir.codecs.bedrock.facts import FACTS
from nyro_ir.codecs.bedrock.stream import INDEX
from nyro_ir.codecs.shared.answers import object_input, with_carrier
from nyro_ir.codecs.shared.citations import links
from nyro_ir.codecs.shared.stream_writer import StreamWriter
from nyro_ir.content import (
    CUSTOM,
    FUNCTION,
    Citation,
    ContentBlock,
    Image,
    Opaque,
    RedactedThinking,
    Refusal,
    ServerToolResult,
    ServerToolUse,
    Text,
    Thinking,
    ToolUse,
)
from nyro_ir.errors import AiError
from nyro_ir.folding import Draft
from nyro_ir.framing.event_stream import EXCEPTION
from nyro_ir.jsonio import JsonObject, dumps_text

_BESIDE_STOP = "additionalModelResponseFields"


class EventWriter(StreamWriter):
    facts = FACTS
    _blocks = 0

    def begin(self) -> None:
        self.send({"role": "assistant"}, "messageStart")

    def start(self, draft: Draft) -> None:
        block = draft.block
        if type(block) is ToolUse:
            for carrier in with_carrier(block, self.writer)[:-1]:
                self._whole(carrier)
            block = replace(block, kind=FUNCTION)
        if not isinstance(block, Text | Thinking | Refusal) and (wire := write_block(block, self.writer)):
            self._open(draft, wire)

    def _open(self, draft: Draft, wire: JsonObject) -> None:
        """A start event names the block, and all that it holds follows as deltas."""
        block = draft.block
        if type(block) is RedactedThinking:
            self._delta(draft, wire)
        elif isinstance(block, ToolUse | ServerToolUse):
            wire["toolUse"].pop("input", None)
            self._start_event(draft, wire)
            if block.input is not None:
                self._delta(draft, {"toolUse": {"input": dumps_text(block.input)}})
        elif type(block) is ServerToolResult:
            content = wire["toolResult"].pop("content", None)
            self._start_event(draft, wire)
            self._delta(draft, {"toolResult": content or []})
        elif type(block) is Image and "image" in wire:
            late = {key: wire["image"].pop(key) for key in ("source", "error") if key in wire["image"]}
            self._start_event(draft, wire)
            self._delta(draft, {"image": late})
        elif type(block) is Opaque:
            self._start_event(draft, wire)

    def piece(self, draft: Draft, text: str) -> None:
        block = draft.block
        if type(block) is Text or type(block) is Refusal:
            self._delta(draft, {"text": text})
        elif type(block) is Thinking:
            self._delta(draft, {"reasoningContent": {"text": text}})
        elif draft.position is not None and getattr(block, "kind", None) != CUSTOM:
            self._delta(draft, {"toolUse": {"input": text}})

    def cite(self, draft: Draft, citation: Citation) -> None:
        for link in links(Text("", [citation]), self.writer):
            self._delta(draft, {"citation": write_citation(link, self.writer)})

    def end(self, draft: Draft) -> None:
        block = draft.block
        is_unopened = draft.position is None and isinstance(block, Text | Thinking)
        if is_unopened and (self.writer.exact or (type(block) is Thinking and block.signature)):
            self.piece(draft, "")
        if type(block) is Thinking and draft.position is not None:
            if signature := carriers.for_client(block, FACTS):
                self._delta(draft, {"reasoningContent": {"signature": signature}})
        elif type(block) is ToolUse and block.kind == CUSTOM:
            wrapped = object_input(replace(block, input="".join(draft.pieces)), self.writer)
            self._delta(draft, {"toolUse": {"input": dumps_text(wrapped)}})
        if draft.position is not None:
            self.send({INDEX: draft.position}, "contentBlockStop")
        if type(block) is Text and (carrier := carriers.stand_in(block, FACTS)):
            self._whole(carrier)

    def replay(self, delta: d.ExtraDelta | d.ForeignEvent | d.ServerToolEvent, draft: Draft | None) -> None:
        if type(delta) is d.ForeignEvent and draft is not None:
            self._delta(draft, delta.payload)
        elif type(delta) is d.ForeignEvent:
            self.send(delta.payload, delta.event_type)

    def finish(self) -> None:
        head, writer = self.head, self.writer
        counts = {"inputTokens": 0, "outputTokens": 0, "totalTokens": 0}
        usage = response.write_usage(head.usage, writer) or counts
        metadata = response.write_head({"usage": usage}, head, writer)
        stop = {"stopReason": response.STOPS.write(head, writer) or "end_turn"}
        if _BESIDE_STOP in metadata:
            stop[_BESIDE_STOP] = metadata.pop(_BESIDE_STOP)
        self.send(stop, "messageStop")
        self.send(metadata, "metadata")

    def fail(self, error: AiError) -> None:
        """The counts so far cannot be told: their only place is after `messageStop`, and ends the stream."""
        name, payload = errors.write_exception(error)
        self.send(payload, EXCEPTION + name)

    def _start_event(self, draft: Draft, start: JsonObject) -> None:
        self.send({INDEX: self._position(draft), "start": start}, "contentBlockStart")

    def _delta(self, draft: Draft, delta: JsonObject) -> None:
        self.send({INDEX: self._position(draft), "delta": delta}, "contentBlockDelta")

    def _position(self, draft: Draft) -> int:
        if draft.position is None:
            draft.position = self._blocks
            self._blocks += 1
        return draft.position

    def _whole(self, block: ContentBlock) -> None:
        draft = Draft(block)
        self.start(draft)
        self.end(draft)
