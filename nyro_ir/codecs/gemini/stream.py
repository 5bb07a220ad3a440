"""Gemini streams."""

from collections import defaultdict

from msgspec.structs import replace

from nyro_ir import deltas as d
from nyro_ir.codecs.gemini import errors, response
from nyro_ir.codecs.gemini.call_carriers import CallCarriers
from nyro_ir.codecs.gemini.content import read_part, write_parts
from nyro_ir.codecs.gemini.facts import FACTS
from nyro_ir.codecs.gemini.partial_args import PartialArguments
from nyro_ir.codecs.gemini.spelling import camel, take_word
from nyro_ir.codecs.shared.failures import mid_stream
from nyro_ir.codecs.shared.reading import each, keep, take, within
from nyro_ir.codecs.shared.stream_reader import StreamReader
from nyro_ir.codecs.shared.stream_writer import StreamWriter
from nyro_ir.codecs.shared.writer import merge, present
from nyro_ir.content import ContentBlock, Refusal, Text, Thinking, ToolUse
from nyro_ir.errors import AiError
from nyro_ir.exceptions import DecodeError
from nyro_ir.folding import Draft
from nyro_ir.framing import FrameParser, FrameWriter
from nyro_ir.jsonio import JsonObject, copy
from nyro_ir.node import Node
from nyro_ir.protocol import GEMINI as ME
from nyro_ir.renames import Renames
from nyro_ir.response import AiResponse, Usage
from nyro_ir.vendor import VendorExtensions


class _Candidate:
    def __init__(self, number: int) -> None:
        self.number = number
        self.prose: int | None = None
        """The open text or thought."""
        self.stopped = False
        self.partial: tuple[JsonObject, PartialArguments] | None = None


def _is_partial(call: JsonObject) -> bool:
    """Only the first piece of a call has its name."""
    return bool(call.get("willContinue")) or "partialArgs" in call or not call.get("name")


class Reader(StreamReader):
    def __init__(self, parser: FrameParser) -> None:
        super().__init__(parser)
        self._candidates: dict[int, _Candidate] = {}
        self._counts: JsonObject = {}
        self._rest: JsonObject | None = None
        self._id: str | None = None
        self._calls = 0

    def event(self, payload: JsonObject, name: str | None) -> None:
        if payload.get("error"):
            self.fail(mid_stream(errors.read(200, payload)))
            return
        camel(payload, {})
        candidates, counts = take(payload, "candidates", list), take(payload, "usageMetadata", dict)
        blocked = errors.blocked(payload.get("promptFeedback"))
        if payload != self._rest:
            self._rest = dict(payload)
            head = AiResponse(vendor=VendorExtensions(ME))
            response.ROWS.read(payload, head)
            self._id = self._id or head.id
            self.head(keep(head, present(payload), ME))
        if counts and not camel(counts, {}).items() <= self._counts.items():
            # The totals are sums of fields that need not all be sent again.
            self._counts.pop("totalTokenCount", None)
            self._counts |= present(counts)
            self.usage(within(copy(self._counts), response.read_usage, "usageMetadata"))
        each(candidates or [], self._candidate, "candidates")
        if blocked is not None:
            self.fail(mid_stream(blocked))

    def end_of_stream(self, *, marked: bool) -> None:
        if self._candidates and all(candidate.stopped for candidate in self._candidates.values()):
            self.done()
        else:
            super().end_of_stream(marked=marked)

    def _candidate(self, wire: JsonObject) -> None:
        number = take(camel(wire, {}), "index", int) or 0
        candidate = self._candidates.get(number) or self._candidates.setdefault(number, _Candidate(number))
        content, word = take(wire, "content", dict) or {}, take_word(wire, "finishReason")
        each(take(content, "parts", list, "content") or [], lambda part: self._part(part, candidate), "content/parts")
        if response.CITATIONS in wire and candidate.prose is not None and type(self.blocks[candidate.prose]) is Text:
            self.out += [d.CitationDelta(candidate.prose, link) for link in response.read_citations(wire, Node())]
        if rest := present(wire):
            self.out.append(d.ExtraDelta(ME, rest, number))
        if word and word not in ("FINISH_REASON_UNSPECIFIED", "0"):
            self._finish_call(candidate)
            candidate.stopped = True
            self.stop(response.STOPS.reason(word), None if word.isdecimal() else word, choice=number)

    def _part(self, wire: JsonObject, candidate: _Candidate) -> None:
        call = camel(wire, {}).get("functionCall")
        if type(call) is dict and _is_partial(camel(call, {})):
            self._partial_call(wire, call, candidate)
            return
        block = read_part(wire)
        if type(block) is not Text and type(block) is not Thinking:
            self._whole(block, candidate)
            return
        text = block.text if type(block) is Text else block.thinking
        if not text and not block.signature:
            return
        if candidate.prose is None or type(self.blocks[candidate.prose]) is not type(block) or block.extra:
            self.close(candidate.prose)
            empty = type(block)(
                "", issuer=ME if type(block) is Thinking else None, extra=block.extra, origin=block.origin
            )
            candidate.prose = self.open(empty, candidate.number)
        self.piece(candidate.prose, text)
        if block.signature:
            self.out.append(d.SignatureDelta(candidate.prose, block.signature, ME))
            self.close(candidate.prose)
            candidate.prose = None

    def _partial_call(self, wire: JsonObject, call: JsonObject, candidate: _Candidate) -> None:
        more, pieces = call.pop("willContinue", None), take(call, "partialArgs", list, "functionCall")
        if call.get("name"):
            self._finish_call(candidate)
            candidate.partial = wire, PartialArguments()
        if candidate.partial is None:
            raise DecodeError("a string is required", "/functionCall/name")
        each(pieces or [], candidate.partial[1].add, "functionCall/partialArgs")
        if not more:
            self._finish_call(candidate)

    def _finish_call(self, candidate: _Candidate) -> None:
        if candidate.partial is not None:
            (wire, arguments), candidate.partial = candidate.partial, None
            call = wire["functionCall"]
            call["args"] = arguments.into(take(call, "args", dict, "functionCall") or {})
            self._whole(read_part(wire), candidate)

    def _whole(self, block: ContentBlock, candidate: _Candidate) -> None:
        if type(block) is ToolUse:
            response.name_call(block, self._id, self._calls)
            self._calls += 1
        self.close(candidate.prose)
        candidate.prose = None
        self.close(self.open(block, candidate.number))


class EventWriter(StreamWriter):
    facts = FACTS

    def __init__(self, frames: FrameWriter, renames: Renames | None, *, include_usage: bool) -> None:
        super().__init__(frames, renames, include_usage=include_usage)
        self._called: set[int] = set()
        self._carriers: dict[int, CallCarriers] = defaultdict(CallCarriers)
        self._text_bytes: dict[int, int] = defaultdict(int)
        self._extras: dict[int, JsonObject] = defaultdict(dict)
        self._envelope: JsonObject | None = None
        self._sent_usage = Usage()
        self._counts: JsonObject = {}

    def head_changed(self) -> None:
        self._envelope = None

    def start(self, draft: Draft) -> None:
        self.choices.setdefault(draft.choice, AiResponse())

    def piece(self, draft: Draft, text: str) -> None:
        block = draft.block
        if type(block) in (Text, Refusal, Thinking):
            part: JsonObject = {"text": text, "thought": True} if type(block) is Thinking else {"text": text}
            if block.extra and len(draft.pieces) == 1 and self.writer.is_native(block):
                merge(part, block.extra)
            self._chunk([self._candidate(draft.choice, [part])])

    def end(self, draft: Draft) -> None:
        """Text has left in its pieces, so all that remains of it is its signature. Any other block leaves whole."""
        block, number = draft.built(), draft.choice
        block = self._carriers[number].carrying(block)
        remaining: list[ContentBlock] = []
        if type(block) is Text:
            self._keep_citations(block, number)
            if block.signature:
                remaining.append(Text("", signature=block.signature, issuer=block.issuer))
        elif type(block) is Thinking:
            if block.signature or block.thinking:
                remaining.append(replace(block, thinking="", extra={}))
        elif type(block) is not Refusal:
            remaining.append(block)
        parts = [part for part in write_parts(remaining, self.writer) if part != {"text": "", "thought": True}]
        if parts:
            if type(block) is ToolUse:
                self._called.add(number)
            self._chunk([self._candidate(number, parts)])

    def _keep_citations(self, block: Text, number: int) -> None:
        """They belong to the candidate, and go in its last chunk."""
        if sources := response.write_citations([block], self._text_bytes[number], self.writer):
            metadata = self._extras[number].setdefault(response.CITATIONS, {})
            metadata.setdefault("citationSources", []).extend(sources)
        self._text_bytes[number] += len(block.text.encode("utf-8", "replace"))

    def replay(self, delta: d.ExtraDelta | d.ForeignEvent | d.ServerToolEvent, draft: Draft | None) -> None:
        if type(delta) is d.ExtraDelta:
            merge(self._extras[delta.choice], delta.extra)

    def finish(self) -> None:
        candidates = []
        for number, answer in sorted(self.choices.items()):
            word = response.finish_reason(answer, self.writer, called=number in self._called) or "STOP"
            candidates.append(self._candidate(number, [{"text": ""}]) | self._extras[number] | {"finishReason": word})
        self._chunk(candidates)

    def fail(self, error: AiError) -> None:
        status, body = errors.write(error)
        if status == 200:
            usage = response.write_usage(self.head.usage, self.writer)
            body = response.ROWS.write(body, self.head, self.writer) | ({"usageMetadata": usage} if usage else {})
        else:
            stops = [
                {"index": number, "finishReason": answer.raw_stop_reason}
                for number, answer in sorted(self.choices.items())
                if self.writer.exact and answer.raw_stop_reason
            ]
            if stops or self.head.usage != self._sent_usage:
                self._chunk(stops or [self._candidate(0, [{"text": ""}])])
        self.send(body)

    def _candidate(self, number: int, parts: list[JsonObject]) -> JsonObject:
        return {"content": {"role": "model", "parts": parts}, "index": number}

    def _chunk(self, candidates: list[JsonObject]) -> None:
        # The API repeats the counts so far in every chunk.
        if self._sent_usage is not self.head.usage:
            self._sent_usage = self.head.usage
            usage = response.write_usage(self.head.usage, self.writer)
            self._counts = {"usageMetadata": usage} if usage else {}
        if self._envelope is None:
            self._envelope = self.writer.finish(response.ROWS.write({}, self.head, self.writer), self.head)
        self.send({"candidates": candidates, **self._counts, **self._envelope})
