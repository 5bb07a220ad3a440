"""One choice of a Chat stream. The wire has no blocks, so they are told apart by what each delta holds."""

from collections import deque

from nyro_ir import deltas as d
from nyro_ir.codecs.openai_chat import errors, reasoning
from nyro_ir.codecs.openai_chat.content import is_hosted_call, read_call_signature, read_part
from nyro_ir.codecs.openai_chat.message import read_annotation
from nyro_ir.codecs.openai_chat.response import STOPS
from nyro_ir.codecs.shared.failures import mid_stream, says_failure
from nyro_ir.codecs.shared.reading import each, hints, keep, take, take_any, within, wrong_type
from nyro_ir.codecs.shared.stream_reader import StreamReader
from nyro_ir.codecs.shared.writer import present
from nyro_ir.content import TOOL_KINDS, ContentBlock, Opaque, Reasoning, Refusal, Text, Thinking, ToolUse
from nyro_ir.jsonio import JsonObject, dumps_text
from nyro_ir.protocol import CHAT as ME
from nyro_ir.renames import LEGACY_CALL

_UNFINISHED = "null"
"""DashScope's finish reason until there is one."""
_PROSE_KEYS: dict[str, type] = {"content": Text, "refusal": Refusal} | dict.fromkeys(reasoning.TEXT_KEYS, Thinking)


class _Call:
    """A call opens with its first arguments, since its id, name and signature may come in pieces before them."""

    def __init__(self, block: ToolUse) -> None:
        self.block = block
        self.index: int | None = None


class ChoiceReader:
    def __init__(self, stream: StreamReader, number: int) -> None:
        self.stopped: str | None = None
        self._stream = stream
        self._number = number
        self._has_deltas = False
        self._prose: int | None = None
        """The open text, reasoning or refusal."""
        self._calls: dict[int | None, _Call] = {}
        self._last: _Call | None = None
        self._waiting: deque[_Call] = deque()
        self._unrepeated: list[str] = []
        """Reasoning that has come in a text key, and may come again in the details."""

    def read(self, wire: JsonObject) -> None:
        delta, word = take(wire, "delta", dict), take(wire, "finish_reason", str)
        # Perplexity repeats all that it has said so far here, and a host that cannot stream sends nothing else.
        message = take(wire, "message", dict)
        if delta:
            self._has_deltas = True
            within(delta, self._delta, "delta")
        elif message and not self._has_deltas:
            self._has_deltas, delta = True, message
            within(message, self._delta, "message")
        rest = present(wire)
        if delta and (unknown := present(delta)):
            rest["message"] = unknown
        failure = rest.pop("error", None)
        if rest:
            self._stream.out.append(d.ExtraDelta(ME, rest, self._number))
        if says_failure(failure) or word == "error":
            self._stream.fail(mid_stream(errors.read(200, {"error": failure or {"type": "server_error"}})))
        elif word and word not in (self.stopped, _UNFINISHED):
            self.open_waiting_calls()
            self.stopped = word
            self._stream.stop(STOPS.reason(word), word, choice=self._number)

    def extends_prose(self, wire: JsonObject) -> bool:
        """Read a choice that says nothing but more of the open block, as most do. Any other is left untouched."""
        delta = wire.get("delta")
        if self._prose is None or self._waiting or type(delta) is not dict:
            return False
        for key in wire:
            if wire[key] is not None and key != "delta" and key != "index":
                return False
        kind, text = type(self._stream.blocks[self._prose]), ""
        for key, value in delta.items():
            if value is not None and key != "role":
                if text or type(value) is not str or _PROSE_KEYS.get(key) is not kind:
                    return False
                text = value
        if kind is Thinking:
            self._unrepeated.append(text)
        self._stream.piece(self._prose, text)
        return True

    def open_waiting_calls(self, until: _Call | None = None) -> None:
        while self._waiting and (until is None or until.index is None):
            self._close_prose()
            call = self._waiting.popleft()
            call.index = self._stream.open(call.block, self._number)

    def _delta(self, delta: JsonObject) -> None:
        delta.pop("role", None)
        content = take_any(delta, "content")
        if delta and not reasoning.KEYS.isdisjoint(delta):
            self._reasoning(delta)
        if type(content) is str:
            self._write(Text, content)
        elif type(content) is list:
            for block in each(content, read_part, "content"):
                self._part(block)
        elif content is not None:
            raise wrong_type("a string or an array", content, "content")
        if not delta:
            return
        if annotations := take(delta, "annotations", list):
            for citation in each(annotations, read_annotation, "annotations"):
                self._stream.out.append(d.CitationDelta(self._open(Text), citation))
        self._write(Refusal, take(delta, "refusal", str) or "")
        legacy = take(delta, LEGACY_CALL, dict)
        if legacy and any(legacy.values()):
            self._call({"index": -1, "function": legacy})
        each(take(delta, "tool_calls", list) or [], self._call, "tool_calls")

    def _part(self, block: ContentBlock) -> None:
        if type(block) is Text:
            self._write(Text, block.text)
        elif type(block) is Thinking:
            self._write(Thinking, block.thinking)
        else:
            self._whole(block)

    def _reasoning(self, delta: JsonObject) -> None:
        texts = {key: delta.pop(key) for key in reasoning.TEXT_KEYS if type(delta.get(key)) is str}
        if key := next((key for key, text in texts.items() if text), None):
            index = self._open(Thinking, key)
            self._stream.piece(index, texts[key])
            self._unrepeated.append(texts[key])
        if delta.get(reasoning.DETAILS) == []:
            del delta[reasoning.DETAILS]
        for detail in reasoning.read_details(delta):
            self._detail(detail)

    def _detail(self, detail: Reasoning) -> None:
        if type(detail) is not Thinking:
            self._whole(detail)
            return
        if detail.thinking:
            if not "".join(self._unrepeated).endswith(detail.thinking):
                self._write(Thinking, detail.thinking)
            self._unrepeated.clear()
        if detail.signature:
            self._stream.out.append(d.SignatureDelta(self._open(Thinking), detail.signature, ME))
            self._close_prose()

    def _call(self, wire: JsonObject) -> None:
        if is_hosted_call(wire):
            wire.pop("index", None)
            self._whole(Opaque(wire, call=True, issuer=ME))
            return
        position, call_id = take(wire, "index", int), take(wire, "id", str)
        # Only a call's first piece has its type.
        is_custom = wire.pop("type", None) == "custom" or (wire.get("custom") and not wire.get("function"))
        key = "custom" if is_custom else "function"
        inner = take(wire, key, dict) or {}
        name, text = take(inner, "name", str, key), inner.get("input" if key == "custom" else "arguments")
        call = self._calls.get(position) or (self._last if position is None and not name else None)
        if call is None and not (name or call_id or text):
            return
        if call is None or (name and self._is_another(call, call_id, text)):
            call = self._calls[position] = _Call(ToolUse("", "", kind=TOOL_KINDS[key]))
            self._waiting.append(call)
            if position == -1:
                hints(call.block, ME).forms.append(LEGACY_CALL)
        self._last = call
        if call.index is None:
            block = call.block
            block.id = block.id or call_id or ""
            # Some hosts cut the name into pieces, and others repeat it whole.
            if name and name != block.name:
                block.name += name
            read_call_signature(wire, block)
            keep(block, present(wire), ME)
        if text or type(text) is dict:
            self.open_waiting_calls(until=call)
            assert call.index is not None
            self._stream.piece(call.index, text if type(text) is str else dumps_text(text))

    def _is_another(self, call: _Call, call_id: str | None, text: object) -> bool:
        """Some hosts number every call 0, or not at all. A new id shows the next, or else new whole arguments."""
        if call_id and call.block.id:
            return call_id != call.block.id
        opens = type(text) is dict or (type(text) is str and text.startswith("{"))
        return opens and call.index is not None and self._stream.has_whole_arguments(call.index)

    def _write(self, kind: type[Text | Thinking | Refusal], text: str) -> None:
        if text:
            self._stream.piece(self._open(kind), text)

    def _open(self, kind: type[Text | Thinking | Refusal], form: str | None = None) -> int:
        if self._waiting:
            self.open_waiting_calls()
        if self._prose is None or type(self._stream.blocks[self._prose]) is not kind:
            self._close_prose()
            block = kind("", issuer=ME if kind is Thinking else None)
            if form is not None:
                hints(block, ME).forms.append(form)
            self._prose = self._stream.open(block, self._number)
        return self._prose

    def _whole(self, block: ContentBlock) -> None:
        self.open_waiting_calls()
        self._close_prose()
        self._stream.close(self._stream.open(block, self._number))

    def _close_prose(self) -> None:
        self._stream.close(self._prose)
        self._prose = None
