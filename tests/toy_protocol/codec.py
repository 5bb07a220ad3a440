"""The smallest codec that works: a made-up protocol of text alone, built with nothing private to `nyro_ir`.

request   POST /toy/talk {"model", "rules", "turns": [{"who": "user" | "bot", "text"}], "stream", "limit", "heat"}
response  {"id", "model", "text", "stop": "done" | "full" | "blocked", "usage": {"read", "reread", "written"}}
error     {"error": {"status", "message"}}
stream    SSE, each event of the type in "event": "start" {"id", "model"}, "text" {"text"}, and then either
          "end" {"stop", "usage"} or "error" {"error"}

Importing this module declares the protocol for the whole process, so a test gets it through `registration.toy_codec`.
"""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from nyro_ir import (
    AiError,
    AiRequest,
    AiResponse,
    Message,
    Refusal,
    Text,
    Untranslatable,
    Usage,
    VendorExtensions,
    homing,
)
from nyro_ir import deltas as d
from nyro_ir.bridges import Bridges
from nyro_ir.codecs import Codec
from nyro_ir.codecs.shared import failures, media
from nyro_ir.codecs.shared.reading import each, keep, need, take, take_flag, take_object, within
from nyro_ir.codecs.shared.repair import lose_format, lose_reasoning, repair
from nyro_ir.codecs.shared.rows import Rows, UsageRows
from nyro_ir.codecs.shared.stops import StopWords
from nyro_ir.codecs.shared.stream_reader import StreamReader
from nyro_ir.codecs.shared.stream_writer import StreamWriter
from nyro_ir.codecs.shared.tool_repair import lose_choice
from nyro_ir.codecs.shared.writer import Writer
from nyro_ir.content import ContentBlock, Media
from nyro_ir.errors import AiErrorKind
from nyro_ir.facts import Facts, Holds, Limits, MediaSupport, Signatures
from nyro_ir.folding import Draft
from nyro_ir.framing.sse import SSE
from nyro_ir.jsonio import JsonObject
from nyro_ir.protocol import declare_protocol

TOY = declare_protocol("toy")
PATH = "/toy/talk"
_ANYTHING = re.compile(".*", re.DOTALL)

FACTS = Facts(
    protocol=TOY,
    vendor="Toy",
    homing=homing.load(Path(__file__).with_name("homing.toml")),
    holds=Holds(**dict.fromkeys(Holds.__struct_fields__, False)),
    limits=Limits(
        tool_name=_ANYTHING,
        call_id=_ANYTHING,
        max_temperature=1,
        max_stops=None,
        min_output_tokens=1,
        max_seed=None,
        refused_at_tool_root=(),
        complete_schemas=False,
        property_escapes=True,
        json_mode_needs_word=False,
        media_in_model_turns=False,
        instructions_in_turns=False,
        media_in_results=False,
        custom_tools=False,
        namespaces=False,
        nested_documents=False,
        empty_text=False,
        blank_text=True,
    ),
    signatures=Signatures(
        on_calls=False, on_other_blocks=False, required_on_thinking=False, as_bytes=False, on_calls_from=()
    ),
    media=MediaSupport(
        native_blocks=(),
        file_ids=False,
        reads_url=media.is_public_url,
        image=media.refused,
        audio=media.refused,
        file=media.refused,
    ),
    cache_marks="none",
    shared_bag_values={},
    strict_tools_by_default=False,
    optional_strict_format=False,
    legacy_functions=False,
    quoted_integers=False,
    overlapping_blocks=False,
    lists_in_instalments=False,
    adaptive_thinking=False,
    invalid_output_words=(),
)
_REQUEST_ROWS = Rows(FACTS, FACTS.homing.request)
_RESPONSE_ROWS = Rows(FACTS, FACTS.homing.response)
_USAGE = UsageRows(FACTS)
_STOPS = StopWords(FACTS, has_refusals=True)


def read_request(body: JsonObject, path: str | None, headers: Mapping[str, str] | None) -> AiRequest:
    request = AiRequest(vendor=VendorExtensions(TOY))
    request.messages = each(need(body, "turns", list), _read_turn, "turns")
    if (rules := take(body, "rules", str)) is not None:
        request.system = [Text(rules)]
    request.stream = take_flag(request, body, "stream", TOY)
    _REQUEST_ROWS.read(body, request)
    return keep(request, body, TOY)


def _read_turn(wire: JsonObject) -> Message:
    who = need(wire, "who", str)
    return keep(Message("assistant" if who == "bot" else who, [Text(need(wire, "text", str))]), wire, TOY)


def write_request(original: AiRequest, writer: Writer) -> tuple[str, dict[str, str], JsonObject]:
    request = original if writer.exact else repair(original, writer)
    _lose_settings(request, original, writer)
    body = _REQUEST_ROWS.write({}, request, writer)
    if request.system:
        body["rules"] = _write_text(request.system, writer)
    body["turns"] = []
    for message in request.messages:
        text = _write_text(message.content, writer)
        if text or writer.exact:
            who = "bot" if message.role == "assistant" else message.role
            body["turns"].append(writer.finish({"who": who, "text": text}, message))
    if not body["turns"] and not writer.exact:
        raise Untranslatable("toy needs at least one turn")
    if request.stream:
        body["stream"] = True
    return PATH, {}, writer.finish(body, request)


def _lose_settings(request: AiRequest, original: AiRequest, writer: Writer) -> None:
    """Every real protocol has these, so `Holds` has no fact for them."""
    if request.tools:
        writer.lose(original, "tools", "toy has no tools")
    if request.tool_config.choice is not None:
        lose_choice(original, writer, "toy has no tools")
    if request.response_format is not None:
        lose_format(original, writer, "toy answers only in text")
    for setting in ("enabled", "effort", "budget_tokens"):
        if getattr(request.reasoning, setting) is not None:
            lose_reasoning(original, writer, setting, "toy does not reason")


def _write_text(blocks: list[ContentBlock], writer: Writer) -> str:
    texts = []
    for block in blocks:
        if type(block) is Text:
            texts.append(block.text)
            for citation in block.citations:
                writer.drop(citation)
        elif type(block) is Refusal:
            texts.append(block.refusal)
        elif isinstance(block, Media) and not writer.answering:
            media.fit(block, writer)  # Raises, since the question would change without it.
        else:
            writer.drop(block)
    return ("" if writer.answering else "\n").join(texts)


def read_response(body: JsonObject) -> AiResponse:
    response = AiResponse(content=[Text(need(body, "text", str))], vendor=VendorExtensions(TOY))
    _STOPS.read(take(body, "stop", str), response)
    response.usage = within(take_object(response, body, "usage", TOY), _read_usage, "usage")
    _RESPONSE_ROWS.read(body, response)
    return keep(response, body, TOY)


def _read_usage(wire: JsonObject) -> Usage:
    return _USAGE.read(wire, Usage())


def write_response(response: AiResponse, writer: Writer) -> JsonObject:
    body = _RESPONSE_ROWS.write({}, response, writer)
    body["text"] = _write_text(response.content, writer)
    return writer.finish(body | _write_ending(response, writer), response)


def _write_ending(response: AiResponse, writer: Writer) -> JsonObject:
    wire: JsonObject = {}
    if stop := _STOPS.write(response, writer):
        wire["stop"] = stop
    if usage := writer.finish(_USAGE.write(response.usage, {}), response.usage):
        wire["usage"] = usage
    return wire


def read_error(status: int, body: Any, headers: Mapping[str, str]) -> AiError:
    return failures.read_envelope(status, body, TOY, _classify)


def _classify(status: int | None, detail: JsonObject, message: str) -> AiErrorKind:
    return failures.by_status(status, message)


def write_error(error: AiError) -> tuple[int, JsonObject]:
    if as_it_came := failures.replayed(error, TOY, _classify):
        return as_it_came
    status = failures.status_for(error)
    return status, {"error": {"status": status, "message": error.message}}


class Reader(StreamReader):
    _text: int | None = None

    def event(self, payload: JsonObject, name: str | None) -> None:
        kind = need(payload, "event", str)
        if kind == "start":
            head = AiResponse(vendor=VendorExtensions(TOY))
            _RESPONSE_ROWS.read(payload, head)
            self.head(keep(head, payload, TOY))
        elif kind == "text":
            if self._text is None:
                self._text = self.open(Text(""))
            self.piece(self._text, need(payload, "text", str))
        elif kind == "end":
            word = need(payload, "stop", str)
            self.stop(_STOPS.reason(word), word)
            self.usage(within(take(payload, "usage", dict) or {}, _read_usage, "usage"))
            self.done()
        elif kind == "error":
            self.fail(failures.mid_stream(read_error(200, payload, {})))


class EventWriter(StreamWriter):
    facts = FACTS

    def begin(self) -> None:
        self.send(self.writer.finish(_RESPONSE_ROWS.write({"event": "start"}, self.head, self.writer), self.head))

    def start(self, draft: Draft) -> None:
        """The wire has no blocks."""

    def piece(self, draft: Draft, text: str) -> None:
        if type(draft.block) in (Text, Refusal):
            self.send({"event": "text", "text": text})

    def end(self, draft: Draft) -> None:
        """The wire has no blocks."""

    def replay(self, delta: d.ExtraDelta | d.ForeignEvent | d.ServerToolEvent, draft: Draft | None) -> None:
        """The reader makes none of these."""

    def finish(self) -> None:
        self.send({"event": "end", "stop": "done", **_write_ending(self.head, self.writer)})

    def fail(self, error: AiError) -> None:
        self.send({"event": "error", **write_error(error)[1]})


CODEC = Codec(
    facts=FACTS,
    bridges=Bridges(),
    framings=(SSE,),
    read_request=read_request,
    write_request=write_request,
    read_response=read_response,
    write_response=write_response,
    read_error=read_error,
    write_error=write_error,
    error_headers=failures.retry_header,
    stream_reader=Reader,
    stream_writer=EventWriter,
)
