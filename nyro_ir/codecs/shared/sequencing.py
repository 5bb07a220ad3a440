"""Stream adapters that every encoder shares: one block at a time, and the client's own tools."""

from collections import deque

from msgspec.structs import replace

from nyro_ir import deltas as d
from nyro_ir.content import ToolUse
from nyro_ir.folding import Draft, block_deltas, fold, is_piece
from nyro_ir.renames import Renames


class Serialiser:
    """Holds a block's deltas back only while an earlier block is open."""

    def __init__(self) -> None:
        self._current: int | None = None
        self._held: dict[int, list[d.AiStreamDelta]] = {}
        self._order: deque[int] = deque()

    def feed(self, delta: d.AiStreamDelta) -> list[d.AiStreamDelta]:
        index = getattr(delta, "index", None)
        if index in self._held:
            self._held[index].append(delta)
            return []
        if type(delta) is d.ItemStart:
            if self._current is not None:
                self._held[delta.index] = [delta]
                self._order.append(delta.index)
                return []
            self._current = delta.index
        elif type(delta) is d.ItemDone and index == self._current:
            return [delta, *self._release()]
        elif type(delta) is d.Done:
            out: list[d.AiStreamDelta] = []
            while self._current is not None:
                out += [d.ItemDone(self._current), *self._release()]
            return [*out, delta]
        return [delta]

    def _release(self) -> list[d.AiStreamDelta]:
        out: list[d.AiStreamDelta] = []
        self._current = None
        while self._order and self._current is None:
            index = self._order.popleft()
            held = self._held.pop(index)
            out += held
            if not any(type(delta) is d.ItemDone for delta in held):
                self._current = index
        return out


class Gatherer:
    """Holds all content back, for a client that expects the answer as one block."""

    def __init__(self, renames: Renames) -> None:
        self._renames = renames
        self._held: list[d.AiStreamDelta] = []

    def feed(self, delta: d.AiStreamDelta) -> list[d.AiStreamDelta]:
        if getattr(delta, "index", None) is not None:
            self._held.append(delta)
            return []
        if type(delta) is not d.Done:
            return [delta]
        whole = self._renames.as_one_block(fold(self._held).content)
        return [*self._held, delta] if whole is None else [d.ItemStart(0, whole), d.ItemDone(0), delta]


class Restorer:
    """Gives calls their client's names. A custom tool's text can be unwrapped only once its JSON is whole."""

    def __init__(self, renames: Renames) -> None:
        self._renames = renames
        self._wrapped: dict[int, Draft] = {}

    def feed(self, delta: d.AiStreamDelta) -> list[d.AiStreamDelta]:
        if type(delta) is d.ItemStart and type(delta.block) is ToolUse:
            if not self._renames.is_wrapped(delta.block):
                return [replace(delta, block=self._renames.restore(delta.block))]
            self._wrapped[delta.index] = Draft(delta.block, delta.choice)
            return []
        if type(delta) is d.Done:
            unfinished = [item for index in list(self._wrapped) for item in self._unwrap(index)]
            return [*unfinished, delta]
        index = getattr(delta, "index", None)
        if index is None or index not in self._wrapped:
            if type(delta) is d.ItemDone and type(delta.block) is ToolUse:
                return [replace(delta, block=self._renames.restore(delta.block))]
            return [delta]
        if is_piece(delta):
            self._wrapped[index].pieces.append(delta.delta)
        elif type(delta) is d.ToolCallArgsDone:
            self._wrapped[index].pieces = [delta.arguments]
        elif type(delta) is d.SignatureDelta:
            self._wrapped[index].sign(delta)
        return self._unwrap(index) if type(delta) is d.ItemDone else []

    def _unwrap(self, index: int) -> list[d.AiStreamDelta]:
        draft = self._wrapped.pop(index)
        call = draft.built()
        assert type(call) is ToolUse
        return [*block_deltas(index, self._renames.restore(call), draft.choice), d.ItemDone(index)]
