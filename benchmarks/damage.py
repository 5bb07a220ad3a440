"""Exchanges of any size, each damaged throughout in one way."""

from base64 import b64encode
from collections.abc import Callable
from typing import Any, NamedTuple

from msgspec.structs import replace

import nyro_ir as ir
from nyro_conformance.corpus.case import Case, Check, Golden
from nyro_conformance.exchange import Exchange, Reply, Request, UpstreamCall
from nyro_conformance.routes import Mode, Route
from nyro_generators.registry import usual_framing

_ACROSS = "anthropic:openai-chat"
_NATIVE = "anthropic:anthropic"
_USER = ir.Message("user", [ir.Text("What now?")])


class Meaning(NamedTuple):
    request: ir.AiRequest
    response: ir.AiResponse


class Damage(NamedTuple):
    name: str
    rule: str
    """One of the rules that it breaks."""
    make: Callable[[int], Meaning]
    change: Callable[[Meaning], object]
    """What the gateway does. It edits its argument."""
    route: str = _ACROSS
    """One on which the messages can be sent, and the damage is a finding."""
    mode: Mode = Mode.JSON


def damaged_exchange(damage: Damage, count: int) -> tuple[Check, Exchange]:
    sound, damaged = damage.make(count), damage.make(count)
    damage.change(damaged)
    route, mode = _route(damage.route), damage.mode
    client, upstream = route
    call = UpstreamCall(upstream, _request(upstream, damaged.request, mode), _response(upstream, sound.response, mode))
    exchange = Exchange(_request(client, sound.request, mode), _response(client, damaged.response, mode), [call])
    return Check(Golden("large", Case(damage.name, *sound), {}), route, mode), exchange


def _route(name: str) -> Route:
    return Route(*map(ir.Protocol, name.split(":")))


def _request(protocol: ir.Protocol, request: ir.AiRequest, mode: Mode) -> Request:
    wire = ir.encode_request(protocol, replace(request, stream=mode == Mode.STREAM))
    return Request(wire.path, wire.headers, wire.content)


def _response(protocol: ir.Protocol, response: ir.AiResponse, mode: Mode) -> Reply:
    if mode == Mode.JSON:
        return Reply(200, {"content-type": "application/json"}, ir.encode_response(protocol, response).content)
    events = ir.encode_stream(protocol, ir.unfold(response, piece_length=16))
    return Reply(200, {"content-type": usual_framing(protocol).content_type}, b"".join(events))


def _meaning(messages: list[ir.Message], *content: ir.ContentBlock) -> Meaning:
    request = ir.AiRequest("m", messages)
    request.generation.max_tokens = 1000
    has_calls = any(isinstance(block, ir.ToolUse) for block in content)
    stop = ir.StopReason.TOOL_USE if has_calls else ir.StopReason.END_TURN
    return Meaning(request, ir.AiResponse("r", "m", [*content] or [ir.Text("Done.")], stop, usage=ir.Usage(1, 1)))


def _text(subject: str, number: int) -> ir.Text:
    return ir.Text(f"{subject} {number}: the level of the river at station {7 * number} was read again this morning.")


def _call(number: int) -> ir.ToolUse:
    return ir.ToolUse(f"call_{number}", "look_up", {"station": number, "unit": "m"})


def _result(number: int) -> ir.ToolResult:
    return ir.ToolResult(f"call_{number}", [_text("Reading", number)])


def _image(number: int) -> ir.Image:
    return ir.Image(ir.Source("image/png", b64encode(b"image %9d" % number).decode()))


def _history(count: int) -> Meaning:
    messages = []
    for number in range(count):
        messages += [
            ir.Message("user", [_text("Question", number)]),
            ir.Message("assistant", [_call(number)]),
            ir.Message("tool", [_result(number)]),
            ir.Message("assistant", [_text("Answer", number)]),
        ]
    return _meaning([*messages, _USER])


def _signed_history(count: int) -> Meaning:
    meaning = _history(count)
    for number, message in enumerate(meaning.request.messages[1::4]):
        thought = ir.Thinking(_text("Thought", number).text, signature=f"sig{number:05}", issuer=_route(_NATIVE).client)
        message.content.insert(0, thought)
    return meaning


def _history_with_images(count: int) -> Meaning:
    meaning = _history(count)
    for number, result in enumerate(_blocks(meaning, ir.ToolResult)):
        result.content.append(_image(number))
    return meaning


def _parallel_calls(count: int) -> Meaning:
    calls = ir.Message("assistant", [_call(number) for number in range(count)])
    return _meaning([_USER, calls, ir.Message("tool", [_result(number) for number in range(count)])])


def _equal_texts(count: int) -> Meaning:
    return _meaning([ir.Message("user", [ir.Text("Go on.") for _ in range(count)])])


def _search_results(count: int) -> Meaning:
    found = [ir.SearchResult([_text("Page", number)], f"page-{number}", "Rivers") for number in range(count)]
    return _meaning([ir.Message("user", [*found, ir.Text("What now?")])])


def _tools(count: int) -> Meaning:
    meaning = _meaning([_USER])
    schema = {"type": "object", "properties": {"station": {"type": "integer"}}}
    meaning.request.tools = [ir.ToolSpec(f"tool_{n}", _text("Tool", n).text, schema) for n in range(count)]
    return meaning


def _shared_definition(count: int) -> Meaning:
    meaning = _meaning([_USER])
    names = [f"field_{number}" for number in range(count)]
    wide = {"type": "object", "properties": {name: {"type": "string"} for name in names}, "required": names}
    properties = {name: {"$ref": "#/$defs/wide", "description": name} for name in names} | {"last": {"type": "string"}}
    schema = {"type": "object", "properties": properties, "$defs": {"wide": wide}}
    meaning.request.tools = [ir.ToolSpec("look_up", parameters=schema)]
    return meaning


def _long_response(count: int) -> Meaning:
    return _meaning([_USER], *(block for n in range(count) for block in (_text("Step", n), _call(n))))


def _long_arguments(count: int) -> Meaning:
    return _meaning([_USER], ir.ToolUse("call_0", "look_up", {"stations": list(range(10 * count))}))


def _blocks(meaning: Meaning, kind: type) -> list[Any]:
    lists = [*(message.content for message in meaning.request.messages), meaning.response.content]
    return [block for blocks in lists for block in blocks if isinstance(block, kind)]


def _change_texts(meaning: Meaning) -> None:
    for block in _blocks(meaning, ir.Text):
        block.text = block.text.replace("river", "stream")


def _change_thoughts(meaning: Meaning) -> None:
    for block in _blocks(meaning, ir.Thinking):
        block.thinking = block.thinking.replace("river", "stream")


def _change_arguments(meaning: Meaning) -> None:
    for call in _blocks(meaning, ir.ToolUse):
        call.input["unit"] = "ft"


def _shuffle_arguments(meaning: Meaning) -> None:
    for call in _blocks(meaning, ir.ToolUse):
        call.input["stations"].sort(key=lambda number: number ^ 1)


def _change_results(meaning: Meaning) -> None:
    for result in _blocks(meaning, ir.ToolResult):
        result.content[0].text = result.content[0].text.replace("river", "stream")


def _change_ids_and_arguments(meaning: Meaning) -> None:
    _change_arguments(meaning)
    for call, result in zip(_blocks(meaning, ir.ToolUse), _blocks(meaning, ir.ToolResult), strict=True):
        call.id = result.tool_use_id = f"new_{call.id}"


def _drop_results(meaning: Meaning) -> None:
    meaning.request.messages = [message for message in meaning.request.messages if message.role != "tool"]


def _reverse_rounds(meaning: Meaning) -> None:
    messages = meaning.request.messages
    messages[:-1] = [message for start in range(len(messages) - 5, -1, -4) for message in messages[start : start + 4]]


def _swap_roles(meaning: Meaning) -> None:
    messages = meaning.request.messages
    for user, assistant in zip(messages[::4], messages[3::4], strict=False):
        user.content, assistant.content = assistant.content, user.content


def _reverse_result_contents(meaning: Meaning) -> None:
    results = _blocks(meaning, ir.ToolResult)
    for result, content in zip(results, [result.content for result in reversed(results)], strict=True):
        result.content = content


def _drop_images(meaning: Meaning) -> None:
    for result in _blocks(meaning, ir.ToolResult):
        result.content.pop()


def _drop_every_other_block(meaning: Meaning) -> None:
    del meaning.request.messages[0].content[::2]


def _rename_tools(meaning: Meaning) -> None:
    meaning.request.tools = [replace(tool, name=f"new_{tool.name}") for tool in reversed(meaning.request.tools)]


def _drop_last_property(meaning: Meaning) -> None:
    schema: Any = meaning.request.tools[0].parameters
    del schema["properties"]["last"]


DAMAGES = [
    Damage("each text a little changed", "request.text.changed", _history, _change_texts),
    Damage("each text under the other role", "request.role.changed", _history, _swap_roles, "openai-chat:gemini"),
    Damage("rounds reversed", "request.order.changed", _history, _reverse_rounds, "openai-chat:openai-responses"),
    Damage("ids and arguments changed", "request.tool-call.arguments-changed", _history, _change_ids_and_arguments),
    Damage("results dropped", "request.tool-result.lost", _history, _drop_results),
    Damage("results changed", "request.tool-result.changed", _history, _change_results, "gemini:anthropic"),
    Damage("parallel results swapped", "request.tool-result.mispaired", _parallel_calls, _reverse_result_contents),
    Damage("signed thoughts changed", "request.thinking.lost", _signed_history, _change_thoughts, _NATIVE),
    Damage("images of results dropped", "request.media.lost", _history_with_images, _drop_images, _NATIVE),
    Damage("half of many equal texts dropped", "request.text.lost", _equal_texts, _drop_every_other_block),
    Damage(
        "half of the search results dropped", "request.block.lost", _search_results, _drop_every_other_block, _NATIVE
    ),
    Damage("tools renamed and reversed", "request.tool.changed", _tools, _rename_tools),
    Damage(
        "a schema of many references changed", "request.tool.schema-changed", _shared_definition, _drop_last_property
    ),
    Damage(
        "a long list of arguments shuffled", "response.tool-call.arguments-changed", _long_arguments, _shuffle_arguments
    ),
    Damage(
        "arguments changed in a long stream",
        "response.tool-call.arguments-changed",
        _long_response,
        _change_arguments,
        "openai-responses:anthropic",
        Mode.STREAM,
    ),
]
