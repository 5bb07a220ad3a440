"""Reading Bedrock streams. Text and reasoning have no start event, and open with their first delta."""

from binascii import a2b_base64, b2a_base64

from nyro_ir import deltas as d
from nyro_ir.codecs.bedrock import errors, response
from nyro_ir.codecs.bedrock.citations import read_citation
from nyro_ir.codecs.bedrock.content import read_block
from nyro_ir.codecs.shared.failures import mid_stream
from nyro_ir.codecs.shared.reading import need, take, within
from nyro_ir.codecs.shared.stream_reader import StreamReader
from nyro_ir.content import ContentBlock, ServerToolUse, Text, Thinking, ToolUse
from nyro_ir.errors import cut_stream
from nyro_ir.exceptions import DecodeError
from nyro_ir.framing import FrameParser
from nyro_ir.framing.event_stream import EXCEPTION
from nyro_ir.jsonio import JsonObject
from nyro_ir.protocol import BEDROCK as ME
from nyro_ir.response import AiResponse
from nyro_ir.vendor import VendorExtensions

INDEX = "contentBlockIndex"
_PADDING = "p"


class _Slot:
    """What has come for one `contentBlockIndex`."""

    __slots__ = ("index", "pieces", "wire")

    def __init__(self, index: int | None = None, wire: JsonObject | None = None) -> None:
        self.index = index
        self.wire = wire or {}
        """A block that the IR has no deltas for. It is put together here, and read when it is whole."""
        self.pieces: list[str] = []
        """Of a signature, or of bytes in base64."""


class Reader(StreamReader):
    def __init__(self, parser: FrameParser) -> None:
        super().__init__(parser)
        self._slots: dict[int | None, _Slot] = {}
        self._latest: int | None = None
        self._awaited = {"messageStop", "metadata"}

    def event(self, payload: JsonObject, name: str | None) -> None:
        payload.pop(_PADDING, None)
        if self._head is None:
            self.head(AiResponse(vendor=VendorExtensions(ME)))
        if name == "contentBlockDelta":
            self._delta(take(payload, INDEX, int), need(payload, "delta", dict))
        elif name == "contentBlockStart":
            self._start(take(payload, INDEX, int), take(payload, "start", dict) or {})
        elif name == "contentBlockStop":
            self._stop_block(take(payload, INDEX, int))
        elif name == "messageStop" or name == "metadata":
            self._ending(payload, name)
        elif name is None:
            raise DecodeError("the frame has no :event-type")
        elif name.startswith(EXCEPTION):
            self.fail(mid_stream(errors.read_exception(200, payload, name.removeprefix(EXCEPTION))))
        elif name != "messageStart":
            self.out.append(d.ForeignEvent(ME, name, payload))

    def end_of_stream(self, *, marked: bool) -> None:
        error = cut_stream()
        if cut := self._parser.describe_cut():
            error.message += f" {cut}"
        self.fail(error)

    def _ending(self, payload: JsonObject, name: str) -> None:
        """The answer is whole only with both its stop reason and its usage."""
        self._awaited.discard(name)
        word, counts = take(payload, "stopReason", str), take(payload, "usage", dict)
        if payload:
            self.head(response.read_head(payload, AiResponse(vendor=VendorExtensions(ME))))
        if "messageStop" not in self._awaited:
            for position in list(self._slots):
                self._stop_block(position)
        if word:
            self.stop(response.STOPS.reason(word), word)
        if counts:
            self.usage(within(counts, response.read_usage, "usage"))
        if not self._awaited:
            self.done()

    def _start(self, position: int | None, start: JsonObject) -> None:
        self._make_room(position)
        if type(start.get("toolResult")) is dict:
            start["toolResult"]["content"] = []
            self._slots[position] = _Slot(wire=start)
        elif type(start.get("image")) is dict:
            start["image"]["source"] = {}
            self._slots[position] = _Slot(wire=start)
        elif any(start.values()):
            self._slots[position] = _Slot(self.open(within(start, _read_models_block, "start")))

    def _delta(self, position: int | None, delta: JsonObject) -> None:
        if (text := take(delta, "text", str, "delta")) is not None:
            self.piece(self._opened(position, Text), text)
        if (call := take(delta, "toolUse", dict, "delta")) is not None:
            self._arguments_piece(position, take(call, "input", str, "delta/toolUse") or "")
        if (reasoning := take(delta, "reasoningContent", dict, "delta")) is not None:
            self._reasoning(position, reasoning)
        if (cited := take(delta, "citation", dict, "delta")) is not None:
            citation = within(cited, read_citation, "delta/citation")
            self.out.append(d.CitationDelta(self._opened(position, Text), citation))
        if (parts := take(delta, "toolResult", list, "delta")) is not None:
            self._started_as(position, "toolResult").wire["toolResult"]["content"] += parts
        if (image := take(delta, "image", dict, "delta")) is not None:
            self._image(self._started_as(position, "image"), image)
        if any(value is not None for value in delta.values()):
            slot = self._slots.get(position)
            if slot is not None and slot.index is not None:
                self.out.append(d.ForeignEvent(ME, "contentBlockDelta", delta, slot.index))

    def _opened(self, position: int | None, kind: type[Text | Thinking]) -> int:
        """The index of the open block of this kind. Some hosts go on to another kind under the same index."""
        slot = self._slots.get(position)
        if slot is not None and slot.index is not None and type(self.blocks[slot.index]) is kind:
            return slot.index
        self._make_room(position)
        index = self.open(Text("") if kind is Text else Thinking("", issuer=ME))
        self._slots[position] = _Slot(index)
        return index

    def _started_as(self, position: int | None, key: str) -> _Slot:
        slot = self._slots.get(position)
        if slot is None or _kind_of(slot.wire) != key:
            raise DecodeError(f"a delta came for a {key} block that is not open", f"/{INDEX}")
        return slot

    def _arguments_piece(self, position: int | None, text: str) -> None:
        slot = self._slots.get(position)
        if slot is None or slot.index is None or type(self.blocks[slot.index]) not in (ToolUse, ServerToolUse):
            raise DecodeError("arguments came for a call that is not open", f"/{INDEX}")
        self.piece(slot.index, text)

    def _reasoning(self, position: int | None, delta: JsonObject) -> None:
        at = "delta/reasoningContent"
        if (text := take(delta, "text", str, at)) is not None:
            self.piece(self._opened(position, Thinking), text)
        if signature := take(delta, "signature", str, at):
            index = self._opened(position, Thinking)
            pieces = self._slots[position].pieces
            pieces.append(signature)
            if len(pieces) == 1:
                self.out.append(d.SignatureDelta(index, signature, ME))
        if (data := take(delta, "redactedContent", str, at)) is not None:
            if position not in self._slots or _kind_of(self._slots[position].wire) != "reasoningContent":
                self._make_room(position)
                self._slots[position] = _Slot(wire={"reasoningContent": {}})
            self._slots[position].pieces.append(data)

    def _image(self, slot: _Slot, delta: JsonObject) -> None:
        source = take(delta, "source", dict, "delta/image") or {}
        if (data := take(source, "bytes", str, "delta/image/source")) is not None:
            slot.pieces.append(data)
        slot.wire["image"]["source"] |= source
        slot.wire["image"] |= {key: value for key, value in delta.items() if value is not None}

    def _make_room(self, position: int | None) -> None:
        """Before a new block. One that is being put together is whole by now, and must keep its place in the order."""
        latest = self._slots.get(self._latest)
        if latest is not None and latest.index is None:
            self._stop_block(self._latest)
        self._stop_block(position)
        self._latest = position

    def _stop_block(self, position: int | None) -> None:
        slot = self._slots.pop(position, None)
        if slot is None:
            return
        if slot.index is not None:
            if len(slot.pieces) > 1:
                self.out.append(d.SignatureDelta(slot.index, "".join(slot.pieces), ME))
            self.close(slot.index)
            return
        if _kind_of(slot.wire) == "reasoningContent":
            slot.wire["reasoningContent"]["redactedContent"] = _joined(slot.pieces)
        elif slot.pieces:
            slot.wire["image"]["source"]["bytes"] = _joined(slot.pieces)
        self.close(self.open(_read_models_block(slot.wire)))


def _kind_of(wire: JsonObject) -> str | None:
    return next((key for key in ("toolResult", "image", "reasoningContent") if type(wire.get(key)) is dict), None)


def _read_models_block(wire: JsonObject) -> ContentBlock:
    block = read_block(wire, from_model=True)
    if block.hints is not None:
        # No start event has the input, but the body that the stream folds to must.
        block.hints.omitted.pop("toolUse/input", None)
    return block


def _joined(pieces: list[str]) -> str:
    """Each piece is base64 of its own, with its own padding."""
    if len(pieces) == 1:
        return pieces[0]
    try:
        return b2a_base64(b"".join(map(a2b_base64, pieces)), newline=False).decode()
    except ValueError:
        raise DecodeError("the block's bytes are not base64") from None
