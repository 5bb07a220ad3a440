"""Inputs of any size, each large in one way."""

from collections.abc import Callable
from typing import NamedTuple

import nyro_ir as ir
from benchmarks.inputs import Input, events_of
from nyro_ir import jsonio
from nyro_ir.framing import sse

_ASK = ir.Message("user", [ir.Text("What now?")])
_PIECE = "café \n"
_SMALL_CHUNK = 256


class Shape(NamedTuple):
    name: str
    size: int
    """The smaller of the two sizes that are measured."""
    make: Callable[[str, int], Input]
    sources: tuple[str, ...] = tuple(ir.Protocol)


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
        messages += [_ASK, ir.Message("assistant", [_call(number)]), ir.Message("tool", [_result(number)])]
        messages.append(ir.Message("assistant", [ir.Text("Done.")]))
    return _request(protocol, messages)


def _parallel_calls(protocol: str, count: int) -> Input:
    calls = ir.Message("assistant", [_call(number) for number in range(count)])
    sent = _request(protocol, [_ASK, calls, ir.Message("tool", [_result(number) for number in range(count)[::-1]])])
    if protocol != ir.Protocol.GEMINI:
        return sent
    # The encoder has put the results in the order of the calls.
    body = jsonio.loads(sent.chunks[0])
    body["contents"][-1]["parts"].reverse()
    return sent._replace(chunks=[jsonio.dumps(body)])


def _tools(protocol: str, count: int) -> Input:
    properties = {f"field_{number}": {"type": "string"} for number in range(count)}
    schema = {"type": "object", "properties": properties, "required": [*properties], "additionalProperties": False}
    tools = [ir.ToolSpec(f"tool_{number}") for number in range(count)]
    return _request(protocol, [_ASK], [ir.ToolSpec("wide", parameters=schema, strict=True), *tools])


def _image(protocol: str, megabytes: int) -> Input:
    return _request(protocol, [ir.Message("user", [ir.Image(ir.Source("image/png", "iVBO" * 250_000 * megabytes))])])


def _answer(*content: ir.ContentBlock) -> ir.AiResponse:
    return ir.AiResponse("r", "m", [*content], ir.StopReason.END_TURN, usage=ir.Usage(1, 1))


def _citations(protocol: str, count: int) -> Input:
    links = [ir.Citation("https://example.com/", ir.Span(60 * number, 60 * number + 60)) for number in range(count)]
    wire = ir.encode_response(protocol, _answer(ir.Text(_PIECE * 10 * count, links)))
    return Input("responses", protocol, [wire.content])


def _stream(protocol: str, *content: ir.ContentBlock, piece_length: int | None = len(_PIECE)) -> bytes:
    return b"".join(ir.encode_stream(protocol, ir.unfold(_answer(*content), piece_length=piece_length)))


def _text_events(protocol: str, count: int) -> Input:
    return Input("streams", protocol, events_of(_stream(protocol, ir.Text(_PIECE * count))))


def _argument_events(protocol: str, count: int) -> Input:
    if protocol != ir.Protocol.GEMINI:
        return Input("streams", protocol, events_of(_stream(protocol, ir.ToolUse("c", "f", {"a": "abcdef" * count}))))
    # Only Vertex streams arguments, in a form that no encoder writes.
    more = {"partialArgs": [{"jsonPath": "$.a", "stringValue": "abcdef"}], "willContinue": True}
    calls = [{"name": "f", "willContinue": True}, *[more] * count, {}]
    candidates = [*({"content": {"parts": [{"functionCall": call}]}} for call in calls), {"finishReason": "STOP"}]
    return Input("streams", protocol, [sse.frame({"candidates": [candidate]}) for candidate in candidates])


def _blocks(protocol: str, count: int) -> Input:
    blocks = [_call(number) if number % 2 else ir.Text(_PIECE) for number in range(count)]
    return Input("streams", protocol, events_of(_stream(protocol, *blocks, piece_length=None)))


def _large_text(protocol: str, megabytes: int) -> bytes:
    return _stream(protocol, ir.Text(('a "word" ' * 11 + "\n") * 10_000 * megabytes), piece_length=None)


def _in_small_chunks(protocol: str, data: bytes) -> Input:
    return Input("streams", protocol, [data[at : at + _SMALL_CHUNK] for at in range(0, len(data), _SMALL_CHUNK)])


def _large_event(protocol: str, megabytes: int) -> Input:
    return _in_small_chunks(protocol, _large_text(protocol, megabytes))


def _large_element(protocol: str, megabytes: int) -> Input:
    elements = [event.data for event in sse.parse(_large_text(protocol, megabytes))]
    return _in_small_chunks(protocol, b"[%b]" % b",\r\n".join(elements))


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
    Shape("MB in one element of Gemini's array", 2, _large_element, (ir.Protocol.GEMINI,)),
]
