"""Streams as the four event types.

A delta that no event type expresses, such as reasoning, is carried in the `extra` of a `content_delta` whose text is
empty. So it leaves as soon as it arrives, and a reader that joins the texts need not know of it.
"""

from itertools import count
from typing import Any

import msgspec
from msgspec.structs import replace

from nyro_ir import deltas as d
from nyro_ir.content import ContentBlock, Text, ToolUse
from nyro_ir.errors import cut_stream
from nyro_ir.exceptions import DecodeError
from nyro_ir.folding import Draft
from nyro_ir.jsonform import typed
from nyro_ir.jsonio import JsonObject, dumps_text
from nyro_ir.opentrans.messages import flat_usage, full_usage
from nyro_ir.opentrans.model import ContentPart, EventType, PartType, StreamEvent
from nyro_ir.opentrans.parts import block_of, part_of
from nyro_ir.renames import Renames
from nyro_ir.response import AiResponse, StopReason
from nyro_ir.streams import StreamDecoder, StreamEncoder

FAILED = "error"
_DELTA, _INDEX = "delta", "index"
_ANY_DELTA: Any = d.AiStreamDelta
_ANY_BLOCK: Any = ContentBlock


class StreamNormalizer:
    """Bytes in, cut anywhere; events out. The first is `response_start` and the last is `response_stop`."""

    def __init__(self, protocol: str) -> None:
        self._decoder = StreamDecoder(protocol)
        self._sequence = count()
        self._started = False
        self._id = self._model = ""
        self._shown: dict[int, ContentBlock] = {}
        """The open texts and calls of the first choice."""

    def feed(self, chunk: bytes) -> list[StreamEvent]:
        return self._events(self._decoder.feed(chunk))

    def close(self) -> list[StreamEvent]:
        return self._events(self._decoder.close())

    def _events(self, deltas: list[d.AiStreamDelta]) -> list[StreamEvent]:
        events = []
        for delta in deltas:
            if not self._started and not isinstance(delta, d.ResponseLifecycle):
                events.append(self._head(AiResponse()))
            # The whole arguments only repeat the pieces, and would undo an edit of them.
            if not (isinstance(delta, d.ToolCallArgsDone) and delta.index in self._shown):
                events.append(self._event(delta))
        return events

    def _event(self, delta: d.AiStreamDelta) -> StreamEvent:
        shown = self._shown.get(getattr(delta, _INDEX, -1))
        match delta:
            case d.ResponseLifecycle():
                return self._head(delta.response)
            case d.TextDelta() if shown is not None:
                return self._content(ContentPart(PartType.TEXT, delta.delta), {_INDEX: delta.index})
            case d.ToolCallArgsDelta() if isinstance(shown, ToolUse):
                part = ContentPart(PartType.TOOL_CALL, call_id=shown.id, arguments=delta.delta)
                return self._content(part, {_INDEX: delta.index})
            case d.ItemStart(choice=0) if (opening := part_of(msgspec.to_builtins(delta.block))) is not None:
                return self._opening(delta, opening)
            case d.ItemDone() if shown is not None:
                del self._shown[delta.index]
                if delta.block is not None:
                    # Only its unknown keys and spelling are new; the rest is added up again from what is marshalled.
                    delta = replace(delta, block=_spelt_like(Text(""), delta.block))
            case d.UsageDelta():
                return self._new(EventType.USAGE, {}, usage=flat_usage(delta.usage))
            case d.Done():
                reason = str(delta.stop_reason or "")
                return self._new(EventType.RESPONSE_STOP, _in_extra(replace(delta, usage=None)), stop_reason=reason)
            case d.StreamError():
                return self._new(EventType.RESPONSE_STOP, _in_extra(delta), stop_reason=FAILED)
        return self._content(ContentPart(PartType.TEXT), _in_extra(delta))

    def _opening(self, start: d.ItemStart, part: ContentPart) -> StreamEvent:
        if isinstance(start.block, Text | ToolUse):
            self._shown[start.index] = start.block
        if isinstance(start.block, ToolUse):
            part.arguments = ""
        return self._content(part, {_INDEX: start.index})

    def _head(self, head: AiResponse) -> StreamEvent:
        """A later head keeps its id and model only where they are news, so that an edit of the first one lasts."""
        first, self._started = not self._started, True
        new_id = None if (first and head.id) or self._id else head.id
        new_model = None if first or head.model == self._model else head.model
        self._id, self._model = self._id or head.id or "", head.model or self._model
        extra = _in_extra(d.ResponseLifecycle(replace(head, id=new_id, model=new_model)))
        return self._new(EventType.RESPONSE_START, extra) if first else self._content(ContentPart(PartType.TEXT), extra)

    def _content(self, part: ContentPart, extra: JsonObject) -> StreamEvent:
        return self._new(EventType.CONTENT_DELTA, extra, delta=part)

    def _new(self, kind: EventType, extra: JsonObject, **fields: Any) -> StreamEvent:
        return StreamEvent(kind, self._id, self._model, sequence=next(self._sequence), extra=extra, **fields)


def _in_extra(delta: d.AiStreamDelta) -> JsonObject:
    return {_DELTA: msgspec.to_builtins(delta)}


class StreamMarshaller:
    """Events in, bytes out. Closing before `response_stop` writes an error."""

    def __init__(self, protocol: str, *, renames: Renames | None = None) -> None:
        self._encoder = StreamEncoder(protocol, renames=renames)
        self._started = self._stopped = False
        self._drafts: dict[int, Draft] = {}
        # Blocks of the caller's own events count down, clear of the decoder's and of -1, which is no block.
        self._new_indexes = count(-2, -1)
        self._open_text: int | None = None
        self._calls: dict[str, int] = {}

    def feed(self, event: StreamEvent) -> bytes:
        return b"".join(map(self._encoder.feed, self._deltas(event)))

    def close(self) -> bytes:
        return (self._encoder.feed(d.Done()) if self._stopped else b"") + self._encoder.close()

    def _deltas(self, event: StreamEvent) -> list[d.AiStreamDelta]:
        if event.type not in tuple(EventType):
            raise DecodeError(f"{event.type!r} is not one of the event types: {', '.join(EventType)}", "/type")
        carried = typed(event.extra[_DELTA], _ANY_DELTA) if _DELTA in event.extra else None
        deltas: list[d.AiStreamDelta] = []
        if not self._started:
            self._started, head = True, AiResponse()
            if isinstance(carried, d.ResponseLifecycle):
                head, carried = carried.response, None
            deltas.append(d.ResponseLifecycle(replace(head, id=event.id or head.id, model=event.model or None)))
        if event.usage is not None:
            deltas.append(d.UsageDelta(full_usage(event.usage)))
        if event.delta is not None and (carried is None or event.delta != ContentPart(PartType.TEXT)):
            deltas += self._content(event.delta, event.extra.get(_INDEX))
        if event.type == EventType.RESPONSE_STOP:
            return deltas + self._stop(event.stop_reason, carried)
        return deltas if carried is None else [*deltas, self._followed(carried)]

    def _stop(self, word: str, ending: d.AiStreamDelta | None) -> list[d.AiStreamDelta]:
        if word == FAILED or isinstance(ending, d.StreamError):
            return [ending if isinstance(ending, d.StreamError) else d.StreamError(cut_stream())]
        reason = typed(word, StopReason) if word else None
        if not isinstance(ending, d.Done):
            # The caller's own usage event may still follow.
            self._stopped = True
            return [d.StopDelta(reason)]
        return [ending] if reason == ending.stop_reason else [d.StopDelta(reason), d.Done()]

    def _followed(self, delta: d.AiStreamDelta) -> d.AiStreamDelta:
        """Keep a text or call's draft up to date, and close it with what was really sent."""
        draft = self._drafts.get(getattr(delta, _INDEX, -1))
        if draft is not None and isinstance(delta, d.CitationDelta):
            draft.citations.append(delta.citation)
        elif draft is not None and isinstance(delta, d.SignatureDelta):
            draft.sign(delta)
        elif draft is not None and isinstance(delta, d.ItemDone):
            del self._drafts[delta.index]
            self._open_text = None if self._open_text == delta.index else self._open_text
            if delta.block is not None:
                return replace(delta, block=_spelt_like(draft.built(), delta.block))
        return delta

    def _index_for(self, part: ContentPart) -> int:
        """The block that a caller's part continues, or else a new one."""
        if part.type == PartType.TEXT and self._open_text is not None:
            return self._open_text
        starts_a_call = part.name and not part.call_id
        if part.type == PartType.TOOL_CALL and part.call_id in self._calls and not starts_a_call:
            return self._calls[part.call_id]
        return next(self._new_indexes)

    def _content(self, part: ContentPart, index: int | None) -> list[d.AiStreamDelta]:
        is_text, is_call = part.type == PartType.TEXT, part.type == PartType.TOOL_CALL
        deltas: list[d.AiStreamDelta] = []
        if index is None:
            index = self._index_for(part)
        if index not in self._drafts:
            if self._open_text is not None and self._open_text < 0:
                deltas.append(self._followed(d.ItemDone(self._open_text)))
            block = typed(block_of(replace(part, text="", arguments=None)), _ANY_BLOCK)
            self._drafts[index] = Draft(block)
            deltas.append(d.ItemStart(index, block))
        if is_text:
            self._open_text = index
            self._drafts[index].pieces.append(part.text)
            deltas.append(d.TextDelta(index, part.text))
        elif is_call:
            # A piece that names no call continues the last one.
            self._calls[part.call_id] = self._calls[""] = index
            given = "" if part.arguments is None else part.arguments
            self._drafts[index].pieces.append(text := given if isinstance(given, str) else dumps_text(given))
            deltas.append(d.ToolCallArgsDelta(index, text, part.call_id))
        elif index < 0:
            deltas.append(self._followed(d.ItemDone(index)))
        return deltas


def _spelt_like(block: ContentBlock, final: ContentBlock) -> ContentBlock:
    hints = final.hints if type(block) is type(final) else block.hints
    return replace(block, extra=final.extra, origin=final.origin, hints=hints)
