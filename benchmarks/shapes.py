"""Inputs of any size, each large in one way."""

from collections.abc import Callable
from typing import NamedTuple

import nyro_ir as ir
from benchmarks.inputs import Input, stream_input
from nyro_generators.registry import samples_of
from nyro_ir.codecs import codec

_USER = ir.Message("user", [ir.Text("What now?")])
_PIECE = "café \n"
_SMALL_CHUNK = 256


class Shape(NamedTuple):
    name: str
    size: int
    """The smaller of the two sizes that are measured."""
    make: Callable[[str, int], Input]
    applies_to: Callable[[str], bool] = lambda protocol: True


def _request(protocol: str, messages: list[ir.Message], tools: list[ir.ToolSpec] | None = None) -> Input:
    wire = ir.encode_request(protocol, ir.AiRequest("m", messages, tools=tools or []))
    return Input("requests", protocol, [wire.content], wire.path)


def _call(number: int) -> ir.ToolUse:
    return ir.ToolUse(f"call_{number}", "look_up", {"number": number})


def _result(number: int) -> ir.ToolResult:
    return ir.ToolResult(f"call_{number}", [ir.Text(f"Result {number}")])


def _messages(protocol: str, count: int) -> Input:
    messages = []
    for number in range(count // 4):
        messages += [_USER, ir.Message("assistant", [_call(number)]), ir.Message("tool", [_result(number)])]
        messages.append(ir.Message("assistant", [ir.Text("Done.")]))
    return _request(protocol, messages)


def _parallel_calls(protocol: str, count: int) -> Input:
    calls = ir.Message("assistant", [_call(number) for number in range(count)])
    sent = _request(protocol, [_USER, calls, ir.Message("tool", [_result(number) for number in range(count)])])
    # An encoder may sort the results of authored IR, but it keeps the order of a request that it decoded.
    request = ir.decode_request(protocol, sent.chunks[0], path=sent.path)
    results = [message for message in request.messages if isinstance(message.content[0], ir.ToolResult)]
    request.messages[-len(results) :] = reversed(results)
    for message in results:
        message.content.reverse()
    return sent._replace(chunks=[ir.encode_request(protocol, request).content])


def _tools(protocol: str, count: int) -> Input:
    properties = {f"field_{number}": {"type": "string"} for number in range(count)}
    schema = {"type": "object", "properties": properties, "required": [*properties], "additionalProperties": False}
    tools = [ir.ToolSpec(f"tool_{number}") for number in range(count)]
    return _request(protocol, [_USER], [ir.ToolSpec("wide", parameters=schema, strict=True), *tools])


def _image(protocol: str, megabytes: int) -> Input:
    return _request(protocol, [ir.Message("user", [ir.Image(ir.Source("image/png", "iVBO" * 250_000 * megabytes))])])


def _response(*content: ir.ContentBlock) -> ir.AiResponse:
    return ir.AiResponse("r", "m", [*content], ir.StopReason.END_TURN, usage=ir.Usage(1, 1))


def _citations(protocol: str, count: int) -> Input:
    links = [ir.Citation("https://example.com/", ir.Span(60 * number, 60 * number + 60)) for number in range(count)]
    wire = ir.encode_response(protocol, _response(ir.Text(_PIECE * 10 * count, links)))
    return Input("responses", protocol, [wire.content])


def _stream(protocol: str, *content: ir.ContentBlock, piece_length: int | None = len(_PIECE)) -> bytes:
    return b"".join(ir.encode_stream(protocol, ir.unfold(_response(*content), piece_length=piece_length)))


def _text_events(protocol: str, count: int) -> Input:
    return stream_input(protocol, _stream(protocol, ir.Text(_PIECE * count)))


def _argument_events(protocol: str, count: int) -> Input:
    streams = samples_of(ir.Protocol(protocol)).streams
    if streams.call_in_pieces is None:
        return stream_input(protocol, _stream(protocol, ir.ToolUse("c", "f", {"a": "abcdef" * count})))
    return Input("streams", protocol, list(map(streams.plain_frame, streams.call_in_pieces(["abcdef"] * count))))


def _blocks(protocol: str, count: int) -> Input:
    blocks = [_call(number) if number % 2 else ir.Text(_PIECE) for number in range(count)]
    return stream_input(protocol, _stream(protocol, *blocks, piece_length=None))


def _large_text(megabytes: int) -> ir.Text:
    return ir.Text(('a "word" ' * 11 + "\n") * 10_000 * megabytes)


def _in_small_chunks(protocol: str, data: bytes) -> Input:
    return Input("streams", protocol, [data[at : at + _SMALL_CHUNK] for at in range(0, len(data), _SMALL_CHUNK)])


def _large_event(protocol: str, megabytes: int) -> Input:
    return _in_small_chunks(protocol, _stream(protocol, _large_text(megabytes), piece_length=None))


def _large_event_in_second_framing(protocol: str, megabytes: int) -> Input:
    encoder = ir.StreamEncoder(protocol, framing=codec(protocol).framings[1].name)
    chunks = [encoder.feed(delta) for delta in ir.unfold(_response(_large_text(megabytes)), piece_length=None)]
    return _in_small_chunks(protocol, b"".join(chunks) + encoder.close())


def _has_second_framing(protocol: str) -> bool:
    return len(codec(protocol).framings) > 1


SHAPES = [
    Shape("messages", 200, _messages),
    Shape("parallel calls, answered in reverse", 200, _parallel_calls),
    Shape("tools, and properties of a strict one", 200, _tools),
    Shape("MB of image", 2, _image),
    Shape("citations of one text", 200, _citations),
    Shape("text events", 10_000, _text_events),
    Shape("argument events", 10_000, _argument_events),
    Shape("streamed blocks", 1_000, _blocks),
    Shape("MB in one event, in small chunks", 2, _large_event),
    Shape("MB in one event of a second framing", 2, _large_event_in_second_framing, _has_second_framing),
]
