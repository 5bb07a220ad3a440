"""Chat streams."""

from typing import Any

from msgspec.structs import replace

from nyro_ir import carriers
from nyro_ir import deltas as d
from nyro_ir.codecs.openai_chat import errors, reasoning, response
from nyro_ir.codecs.openai_chat.chunks import ChoiceReader
from nyro_ir.codecs.openai_chat.content import write_call
from nyro_ir.codecs.openai_chat.facts import FACTS
from nyro_ir.codecs.openai_chat.message import write_annotations
from nyro_ir.codecs.shared.failures import mid_stream, says_failure
from nyro_ir.codecs.shared.reading import each, keep, take, within
from nyro_ir.codecs.shared.stream_reader import StreamReader
from nyro_ir.codecs.shared.stream_writer import StreamWriter
from nyro_ir.codecs.shared.writer import present
from nyro_ir.content import (
    CUSTOM,
    Opaque,
    Reasoning,
    RedactedThinking,
    Refusal,
    Text,
    Thinking,
    ToolUse,
)
from nyro_ir.errors import AiError
from nyro_ir.folding import Draft
from nyro_ir.framing import FrameParser, FrameWriter
from nyro_ir.framing.sse import END_MARK
from nyro_ir.jsonio import JsonObject, copy, dumps
from nyro_ir.protocol import CHAT as ME
from nyro_ir.renames import LEGACY_CALL, Renames
from nyro_ir.response import AiResponse, StopReason
from nyro_ir.vendor import VendorExtensions

_PLAIN_CHUNK = b'%b,"choices":[{"index":%d,"delta":%b,"finish_reason":null}]}'


class Reader(StreamReader):
    def __init__(self, parser: FrameParser) -> None:
        super().__init__(parser)
        self._choices: dict[int, ChoiceReader] = {}
        self._rest: JsonObject | None = None

    def event(self, payload: JsonObject, name: str | None) -> None:
        failure = payload.pop("error", None)
        if name == "error" and not failure:
            failure, payload = payload, {}
        choices = take(payload, "choices", list) or []
        # Padding, which differs in every chunk.
        payload.pop("obfuscation", None)
        payload.pop("object", None)
        if failure is None and payload == self._rest and "x_groq" not in payload and self._extends_prose(choices):
            return
        counts = take(payload, "usage", dict) or _usage_elsewhere(payload, choices)
        if payload != self._rest:
            self._rest = dict(payload)
            head = AiResponse(vendor=VendorExtensions(ME))
            response.ROWS.read(payload, head)
            self.head(keep(head, present(payload), ME))
        if says_failure(failure):
            # A router marks its choices as failed too, and only the error beside them says why.
            for choice in choices:
                if type(choice) is dict and choice.get("finish_reason") == "error":
                    del choice["finish_reason"]
        each(choices, self._choice, "choices")
        if counts:
            self.usage(within(counts, response.read_usage, "usage"))
        if says_failure(failure):
            self.fail(mid_stream(errors.read(200, {"error": failure})))

    def _extends_prose(self, choices: list[Any]) -> bool:
        if len(choices) != 1 or type(wire := choices[0]) is not dict or type(number := wire.get("index")) is not int:
            return False
        return number in self._choices and self._choices[number].extends_prose(wire)

    def _choice(self, wire: JsonObject) -> None:
        number = take(wire, "index", int) or 0
        if number not in self._choices:
            self._choices[number] = ChoiceReader(self, number)
        self._choices[number].read(wire)

    def end_of_stream(self, *, marked: bool) -> None:
        if not marked and not (self._choices and all(choice.stopped for choice in self._choices.values())):
            return super().end_of_stream(marked=marked)
        for number, choice in (self._choices or {0: ChoiceReader(self, 0)}).items():
            choice.open_waiting_calls()
            if not choice.stopped:
                self.stop(StopReason.END_TURN, None, choice=number)
        return self.done()


def _usage_elsewhere(payload: JsonObject, choices: list[object]) -> JsonObject | None:
    """Groq has the counts in an object of its own, and Moonshot in the choice. They stay there too."""
    for holder in (payload.get("x_groq"), *choices):
        if type(holder) is dict and type(holder.get("usage")) is dict:
            counts: JsonObject = copy(holder["usage"])
            return counts
    return None


class _Written:
    """How much one choice has been sent."""

    def __init__(self) -> None:
        self.calls = 0
        self.details = 0
        self.characters = 0
        self.annotations: list[JsonObject] = []


class EventWriter(StreamWriter):
    facts = FACTS

    def __init__(self, frames: FrameWriter, renames: Renames | None, *, include_usage: bool) -> None:
        super().__init__(frames, renames, include_usage=include_usage)
        self._written: dict[int, _Written] = {}
        self._envelope: JsonObject | None = None
        self._opening: bytes | None = None
        """The envelope as JSON, without its closing brace."""

    def head_changed(self) -> None:
        self._envelope = self._opening = None

    def start(self, draft: Draft) -> None:
        block, written = draft.block, self._choice(draft.choice)
        if type(block) is Text:
            draft.position = written.characters
        elif type(block) is RedactedThinking:
            self._detail(block, draft.choice)
        elif type(block) is Opaque and block.call and self.writer.issued(block):
            self._delta(draft.choice, {"tool_calls": [{**block.data, "index": written.calls}]})
            written.calls += 1
        elif type(block) is ToolUse:
            draft.position = written.calls
            written.calls += 1
            call = write_call(block, self.writer)
            if block.kind != CUSTOM:
                call.get("function", call)["arguments"] = ""
            self._call(draft, call)

    def piece(self, draft: Draft, text: str) -> None:
        block = draft.block
        if type(block) is Text:
            self._written[draft.choice].characters += len(text)
            self._delta(draft.choice, {"content": text})
        elif type(block) is Thinking:
            key = "reasoning" if self.writer.spelt(block, "reasoning") else "reasoning_content"
            self._delta(draft.choice, {key: text})
        elif type(block) is Refusal:
            self._delta(draft.choice, {"refusal": text})
        elif type(block) is ToolUse and block.kind == CUSTOM:
            self._call(draft, {"custom": {"input": text}})
        elif type(block) is ToolUse:
            legacy = self.writer.spelt(block, LEGACY_CALL)
            self._call(draft, {"arguments": text} if legacy else {"function": {"arguments": text}})

    def end(self, draft: Draft) -> None:
        block = draft.built() if type(draft.block) in (Text, Thinking) else None
        if type(block) is Thinking:
            if (block.signature or block.thinking) and reasoning.needs_detail(block, self.writer):
                self._detail(block, draft.choice)
        elif type(block) is Text:
            if block.citations:
                self._choice(draft.choice).annotations += write_annotations(block, draft.position or 0, self.writer)
            if carrier := carriers.stand_in(block, FACTS):
                self._detail(carrier, draft.choice)

    def replay(self, delta: d.ExtraDelta | d.ForeignEvent | d.ServerToolEvent, draft: Draft | None) -> None:
        if type(delta) is d.ExtraDelta:
            extra = dict(delta.extra)
            self._choice(delta.choice)
            self._delta(delta.choice, extra.pop("message", {}), extra)

    def finish(self) -> None:
        for number in sorted({*self._written, *self.choices}):
            # Sent once: the SDKs cannot add up a list whose items have no index.
            if annotations := self._choice(number).annotations:
                self._delta(number, {"annotations": annotations})
            word = response.finish_reason(self.choices[number], self.writer) or "stop"
            self._delta(number, {}, {"finish_reason": word})
        if self.include_usage and (usage := response.write_usage(self.head.usage, self.writer)):
            self._chunk([], usage=usage)
        self.out.append(self.frames.write(END_MARK))

    def fail(self, error: AiError) -> None:
        body = errors.write(error)[1]
        # They share the error's chunk, so that no client can see a finish without the failure.
        stops: list[JsonObject] = [
            {"index": number, "delta": {}, "finish_reason": response.finish_reason(answer, self.writer)}
            for number, answer in sorted(self.choices.items())
            if self.writer.exact and answer.stop_reason is not None
        ]
        if self.include_usage and (usage := response.write_usage(self.head.usage, self.writer)):
            body["usage"] = usage
        if stops:
            self._chunk(stops, **body)
        else:
            self.send(body)

    def _choice(self, number: int) -> _Written:
        if number not in self._written:
            self._written[number] = _Written()
            self._delta(number, {"role": "assistant"})
        return self._written[number]

    def _call(self, draft: Draft, fields: JsonObject) -> None:
        if not self.writer.spelt(draft.block, LEGACY_CALL):
            self._delta(draft.choice, {"tool_calls": [{**fields, "index": draft.position}]})
        elif draft.position == 0:
            self._delta(draft.choice, {LEGACY_CALL: fields})

    def _detail(self, block: Reasoning, number: int) -> None:
        written = self._written[number]
        detail = reasoning.write_detail(block, written.details, self.writer) | {"index": written.details}
        written.details += 1
        self._delta(number, {reasoning.DETAILS: [detail]})

    def _delta(self, number: int, delta: JsonObject, beside: JsonObject | None = None) -> None:
        if beside or self._opening is None:
            self._chunk([{"index": number, "delta": delta, "finish_reason": None, **(beside or {})}])
        else:
            self.out.append(self.frames.write(_PLAIN_CHUNK % (self._opening, number, dumps(delta))))

    def _chunk(self, choices: list[JsonObject], **fields: JsonObject) -> None:
        if self._envelope is None:
            envelope = response.write_head(self.head, "chat.completion.chunk", self.writer)
            self._envelope = self.writer.finish(envelope, replace(self.head, hints=None))
            self._opening = None if "choices" in self._envelope else dumps(self._envelope)[:-1]
        self.send({**self._envelope, "choices": choices, **fields})
