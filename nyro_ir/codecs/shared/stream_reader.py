"""The part of stream decoding that is the same for every protocol: frames, open blocks and the ending."""

from abc import ABC, abstractmethod

from nyro_ir import deltas as d
from nyro_ir.codecs.shared.failures import mid_stream
from nyro_ir.codecs.shared.reading import as_written, wrong_type
from nyro_ir.content import ContentBlock, Refusal, Text, Thinking, ToolUse, parse_arguments
from nyro_ir.errors import AiError, AiErrorKind, cut_stream
from nyro_ir.exceptions import DecodeError
from nyro_ir.folding import block_deltas
from nyro_ir.framing import Frame, FrameParser
from nyro_ir.jsonio import JsonObject, loads
from nyro_ir.response import AiResponse, StopReason, Usage, refine_stop


class StreamReader(ABC):
    def __init__(self, parser: FrameParser) -> None:
        self.out: list[d.AiStreamDelta] = []
        self.ended = False
        self.blocks: dict[int, ContentBlock] = {}
        """The open blocks, as they were opened."""
        self._parser = parser
        self._events = 0
        self._next_index = 0
        self._arguments: dict[int, list[str]] = {}
        self._ended_at: dict[int, int] = {}
        self._kinds: dict[int, set[type]] = {}
        self._head: AiResponse | None = None
        self._usage: Usage | None = None
        self._stop: StopReason | None = None

    @abstractmethod
    def event(self, payload: JsonObject, name: str | None) -> None:
        """Read one event."""

    def end_of_stream(self, *, marked: bool) -> None:
        """At the framing's end mark (marked) or the last byte, when no event has ended the stream."""
        self.fail(cut_stream())

    def feed(self, chunk: bytes | None) -> list[d.AiStreamDelta]:
        """None is the end of the bytes."""
        try:
            if not self.ended:
                for frame in self._parser.close() if chunk is None else self._parser.feed(chunk):
                    self._read(frame)
                    if self.ended:
                        break
        except DecodeError as error:
            # What was read before the fault stays in `out` for the next call.
            error.under(f"/{self._events}")
            self.fail(mid_stream(AiError(AiErrorKind.SERVER_ERROR, f"The stream could not be read: {error}")))
            raise
        if chunk is None and not self.ended:
            self.end_of_stream(marked=False)
        out, self.out = self.out, []
        return out

    def _read(self, frame: Frame) -> None:
        try:
            payload = loads(frame.data)
        except DecodeError:
            if self._parser.is_end_mark(frame):
                self.end_of_stream(marked=True)
            elif not frame.unterminated and not self._parser.is_keep_alive(frame):
                raise
            return
        if type(payload) is not dict:
            if frame.unterminated:
                return
            raise wrong_type("an object", payload)
        try:
            self.event(payload, frame.name)
        except DecodeError as error:
            # The reader has taken the payload apart.
            raise as_written(error, loads(frame.data)) from None
        self._events += 1

    def head(self, response: AiResponse) -> None:
        if self._head is None or response != self._head:
            self._head = response
            self.out.append(d.ResponseLifecycle(response))

    def open(self, block: ContentBlock, choice: int = 0) -> int:
        """Open a block, and send on as deltas whatever it already holds."""
        index = self._next_index
        self._next_index += 1
        self.blocks[index] = block
        self._kinds.setdefault(choice, set()).add(type(block))
        if type(block) is ToolUse:
            self._arguments[index] = []
            if block.input is None and block.arguments is None:
                self.out.append(d.ItemStart(index, block, choice))
                return index
        for delta in block_deltas(index, block, choice):
            self.out.append(delta)
            if type(delta) is d.ToolCallArgsDelta:
                self._arguments[index].append(delta.delta)
        return index

    def piece(self, index: int, text: str) -> None:
        """More of an open block's text or arguments."""
        if not text:
            return
        block = self.blocks[index]
        if type(block) is Text:
            self.out.append(d.TextDelta(index, text))
        elif type(block) is Thinking:
            self.out.append(d.ThinkingDelta(index, text))
        elif type(block) is Refusal:
            self.out.append(d.RefusalDelta(index, text))
        else:
            self._arguments.setdefault(index, []).append(text)
            self.out.append(d.ToolCallArgsDelta(index, text, getattr(block, "id", None) or ""))

    def has_arguments(self, index: int) -> bool:
        return bool(self._arguments.get(index))

    def has_whole_arguments(self, index: int) -> bool:
        pieces = self._arguments.get(index)
        return bool(pieces and pieces[-1].endswith("}") and parse_arguments("".join(pieces)) is not None)

    def end_arguments(self, index: int) -> None:
        """Send a call's whole arguments, unless nothing has come since they were last sent."""
        block, pieces = self.blocks[index], self._arguments.get(index, [])
        if type(block) is ToolUse and self._ended_at.get(index) != len(pieces):
            self._ended_at[index] = len(pieces)
            self.out.append(d.ToolCallArgsDone(index, block.id, block.name, "".join(pieces)))

    def close(self, index: int | None, final: ContentBlock | None = None) -> None:
        if index is None or index not in self.blocks:
            return
        self.end_arguments(index)
        del self.blocks[index]
        self._arguments.pop(index, None)
        self._ended_at.pop(index, None)
        self.out.append(d.ItemDone(index, final))

    def usage(self, usage: Usage) -> None:
        if self._usage is None or usage != self._usage:
            self._usage = usage
            self.out.append(d.UsageDelta(usage))

    def stop(self, reason: StopReason | None, raw: str | None, sequence: str | None = None, choice: int = 0) -> None:
        reason = refine_stop(reason, self._kinds.get(choice, ()))
        if choice == 0:
            self._stop = reason
        self.out.append(d.StopDelta(reason, raw, sequence, choice))

    def done(self) -> None:
        for index in list(self.blocks):
            self.close(index)
        self.out.append(d.Done(self._usage, self._stop))
        self.ended = True

    def fail(self, error: AiError) -> None:
        self.out.append(d.StreamError(error))
        self.ended = True
