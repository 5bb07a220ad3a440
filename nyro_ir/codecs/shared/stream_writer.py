"""The part of stream encoding that is the same for every protocol."""

from abc import ABC, abstractmethod
from collections import defaultdict
from typing import ClassVar

from msgspec.structs import replace

from nyro_ir import deltas as d
from nyro_ir.codecs.shared.answers import CallIds
from nyro_ir.codecs.shared.sequencing import Gatherer, Restorer, Serialiser
from nyro_ir.codecs.shared.writer import Writer
from nyro_ir.content import CUSTOM, Citation, Refusal, ToolUse
from nyro_ir.errors import AiError, cut_stream
from nyro_ir.facts import Facts
from nyro_ir.folding import Draft, block_deltas, implied_block, is_piece, update_head, update_stop, update_usage
from nyro_ir.framing import FrameWriter
from nyro_ir.jsonio import JsonObject, dumps
from nyro_ir.renames import Renames
from nyro_ir.response import AiResponse


class StreamWriter(ABC):
    """A stop reason waits for `Done`, so that a stream which fails after it never looks finished.

    A failure passes on the usage so far, which is billed all the same, and to its own protocol the stop reason too.
    """

    facts: ClassVar[Facts]

    def __init__(self, frames: FrameWriter, renames: Renames | None, *, include_usage: bool) -> None:
        self.frames = frames
        self.out: list[bytes] = []
        self.head = AiResponse()
        """The answer so far. Its content has only the calls and refusals, which decide the stop reason."""
        self.choices = defaultdict(AiResponse, {0: self.head})
        self.writer = Writer(None, self.facts, answering=True)
        self.writer.renames = self._renames = renames or Renames()
        self.include_usage = include_usage
        self.fallback_id: str | None = None
        """For a translated answer that has no id."""
        self.begun = False
        self._ended = False
        self._drafts: dict[int, Draft] = {}
        self._started: set[int] = set()
        self._hidden: set[int] = set()
        self._ids = CallIds(self.writer, None)
        self._restorer = Restorer(renames) if renames else None
        self._gatherer = Gatherer(renames) if renames and renames.answer_as else None
        self._serialiser = None if self.facts.overlapping_blocks else Serialiser()

    def begin(self) -> None:  # noqa: B027
        """Before the first content."""

    def head_changed(self) -> None:  # noqa: B027
        """For a protocol that repeats the head in every event."""

    @abstractmethod
    def start(self, draft: Draft) -> None: ...

    @abstractmethod
    def piece(self, draft: Draft, text: str) -> None: ...

    def cite(self, draft: Draft, citation: Citation) -> None:  # noqa: B027
        """For a protocol that sends citations before their block ends."""

    @abstractmethod
    def end(self, draft: Draft) -> None: ...

    @abstractmethod
    def replay(self, delta: d.ExtraDelta | d.ForeignEvent | d.ServerToolEvent, draft: Draft | None) -> None:
        """An event that came from this same protocol."""

    @abstractmethod
    def finish(self) -> None: ...

    @abstractmethod
    def fail(self, error: AiError) -> None: ...

    def send(self, payload: JsonObject, name: str | None = None) -> None:
        """Write one event."""
        self.out.append(self.frames.write(dumps(payload), name))

    def feed(self, delta: d.AiStreamDelta) -> bytes:
        if self._ended:
            return b""
        if is_piece(delta):
            if draft := self._drafts.get(delta.index):
                # Its block is open on the wire, so no adapter would hold it back.
                if delta.delta:
                    draft.pieces.append(delta.delta)
                    self.piece(draft, delta.delta)
            else:
                if delta.index not in self._started:
                    self._admit(d.ItemStart(delta.index, implied_block(delta)))
                self._admit(delta)
        elif type(delta) is d.ItemStart and type(delta.block) is not ToolUse:
            # Text that came with the opening leaves as a piece, as all other text does.
            for item in block_deltas(delta.index, delta.block, delta.choice):
                self._admit(item)
        else:
            self._admit(delta)
        written = b"".join(self.out)
        self.out.clear()
        return written

    def close(self) -> bytes:
        return b"" if self._ended else self.feed(d.StreamError(cut_stream()))

    def _admit(self, delta: d.AiStreamDelta) -> None:
        if type(delta) is d.ItemStart:
            self._started.add(delta.index)
            if delta.choice and not self.facts.holds.alternatives:
                self._hidden.add(delta.index)
        if self._hidden and getattr(delta, "index", None) in self._hidden:
            return
        for gathered in self._gatherer.feed(delta) if self._gatherer else (delta,):
            self._adapt(gathered)

    def _adapt(self, delta: d.AiStreamDelta) -> None:
        for restored in self._restorer.feed(delta) if self._restorer else (delta,):
            if self._serialiser is None:
                self._write(restored)
                continue
            for item in self._serialiser.feed(restored):
                self._write(item)

    def _write(self, delta: d.AiStreamDelta) -> None:
        if type(delta) is d.ItemStart:
            self._start(delta)
        elif type(delta) is d.UsageDelta:
            self.head.usage = update_usage(self.head.usage, delta.usage)
        elif type(delta) is d.ResponseLifecycle:
            self._update_head(delta.response)
        elif type(delta) is d.StopDelta:
            if delta.choice == 0 or self.facts.holds.alternatives:
                update_stop(self.choices[delta.choice], delta)
        elif type(delta) is d.Done:
            self._done(delta)
        elif type(delta) is d.StreamError:
            self._ended = True
            self.fail(delta.error)
            self.out.append(self.frames.close())
        elif type(delta) is d.ExtraDelta or type(delta) is d.ForeignEvent or type(delta) is d.ServerToolEvent:
            self._replay_if_native(delta)
        elif draft := self._drafts.get(getattr(delta, "index", -1)):
            self._continue(draft, delta)

    def _replay_if_native(self, delta: d.ExtraDelta | d.ForeignEvent | d.ServerToolEvent) -> None:
        # A server tool's event names no origin, so it is of the stream's protocol.
        if getattr(delta, "origin", self.writer.source) == self.writer.target:
            self._begin()
            self.replay(delta, self._drafts.get(getattr(delta, "index", -1)))

    def _continue(self, draft: Draft, delta: d.AiStreamDelta) -> None:
        if type(delta) is d.ItemDone:
            self._end(delta.index, delta)
        elif is_piece(delta):
            self._add(draft, delta.delta)
        elif type(delta) is d.SignatureDelta:
            draft.sign(delta)
        elif type(delta) is d.CitationDelta:
            draft.citations.append(delta.citation)
            self.cite(draft, delta.citation)
        elif type(delta) is d.ToolCallArgsDone and not draft.pieces:
            self._add(draft, delta.arguments)

    def _update_head(self, update: AiResponse) -> None:
        if self.begun and not self.writer.exact:
            # The client has been sent an id that was made up, and an SDK refuses one that changes.
            update = replace(update, id=None)
        update_head(self.head, update)
        if not self.begun:
            self.writer = Writer(self.head.vendor.protocol, self.facts, answering=True)
            if not self.writer.exact and not self.head.id:
                self.head.id = self.fallback_id
            self.writer.renames = self._renames
            self._ids = CallIds(self.writer, self.head.id)
        self.head_changed()

    def _begin(self) -> None:
        if not self.begun:
            self.begun = True
            self.begin()

    def _start(self, delta: d.ItemStart) -> None:
        self._begin()
        block, arguments = delta.block, ""
        if type(block) is ToolUse:
            if block.input is not None or block.arguments:
                arguments = str(block.input) if block.kind == CUSTOM else block.arguments_text()
            block = replace(self._ids.distinct(block), input=None, arguments=None)
        if type(block) in (ToolUse, Refusal):
            self.choices[delta.choice].content.append(block)
        draft = self._drafts[delta.index] = Draft(block, delta.choice)
        self.start(draft)
        self._add(draft, arguments)

    def _add(self, draft: Draft, text: str) -> None:
        if text:
            draft.pieces.append(text)
            self.piece(draft, text)

    def _end(self, index: int, delta: d.ItemDone | None) -> None:
        draft = self._drafts.pop(index)
        block, final = draft.block, delta.block if delta else None
        if type(block) is ToolUse:
            if not draft.pieces and block.kind != CUSTOM and not self.writer.exact:
                self._add(draft, "{}")
            final = replace(final, id=block.id) if type(final) is ToolUse else None
        draft.final = final
        self.end(draft)

    def _done(self, delta: d.Done) -> None:
        self._begin()
        for index in list(self._drafts):
            self._end(index, None)
        self.head.stop_reason = self.head.stop_reason or delta.stop_reason
        if delta.usage is not None:
            self.head.usage = update_usage(self.head.usage, delta.usage)
        self._ended = True
        self.finish()
        self.out.append(self.frames.close())
