"""Responses' tools, tool choice, reasoning and text settings."""

from nyro_ir.codecs.openai.shapes import (
    MODES,
    kind_of,
    mode_choice,
    read_function,
    read_schema_format,
    take_choice,
    with_common_words,
    write_schema_format,
)
from nyro_ir.codecs.openai_responses.ext import OpenAIResponsesExt
from nyro_ir.codecs.openai_responses.facts import FACTS
from nyro_ir.codecs.shared.hosted import read_tools, write_tools
from nyro_ir.codecs.shared.reading import hints, keep, need, take, take_list, take_object, within
from nyro_ir.codecs.shared.rows import Rows
from nyro_ir.codecs.shared.tool_repair import allowed_names
from nyro_ir.codecs.shared.writer import Writer, present
from nyro_ir.content import CUSTOM, TOOL_KINDS
from nyro_ir.ext import OpenAIChatExt
from nyro_ir.jsonio import JsonObject
from nyro_ir.protocol import RESPONSES as ME
from nyro_ir.request import AiRequest, ResponseFormat, ToolChoice, ToolChoiceMode, ToolSpec

_REASONING = Rows(FACTS, FACTS.homing.request, "reasoning")
_TEXT = Rows(FACTS, FACTS.homing.request, "text")
_KINDS = ("function", "custom")


def read_settings(body: JsonObject, request: AiRequest) -> None:
    read_tools(take_list(request, body, "tools", ME), request, _read_tool)
    _read_choice(body, request)
    if reasoning := take_object(request, body, "reasoning", ME):
        _REASONING.read(reasoning, request)
        keep(request.reasoning, reasoning, ME)
    if text := take_object(request, body, "text", ME):
        if (form := take(text, "format", dict, "text")) is not None:
            request.response_format = within(form, _read_format, "text/format")
        _TEXT.read(text, request)
        keep(request, text, ME, "text")


def _read_tool(wire: JsonObject) -> ToolSpec | None:
    if wire.get("type") not in _KINDS:
        return None
    tool = ToolSpec(need(wire, "name", str), kind=TOOL_KINDS[wire.pop("type")])
    read_function(tool, wire)
    if tool.kind is CUSTOM:
        tool.format = take(wire, "format", dict)
    return keep(tool, wire, ME)


def _read_choice(body: JsonObject, request: AiRequest) -> None:
    wire = take_choice(body)
    if wire in MODES:
        request.tool_config.choice = mode_choice(wire)
    elif type(wire) is dict and wire.get("type") in _KINDS and type(wire.get("name")) is str:
        choice = request.tool_config.choice = ToolChoice(ToolChoiceMode.FORCED, wire.pop("name"))
        hints(choice, ME).forms.append(wire.pop("type"))
        keep(choice, wire, ME)
    elif type(request.ext) is OpenAIResponsesExt:
        request.ext.tool_choice_ext = wire


def _read_format(wire: JsonObject) -> ResponseFormat:
    form = ResponseFormat(need(wire, "type", str))
    if form.type == "json_schema":
        read_schema_format(form, wire)
    return keep(form, wire, ME)


def write_settings(body: JsonObject, request: AiRequest, writer: Writer) -> None:
    if tools := write_tools(request, writer, _write_tool):
        body["tools"] = tools
    if (choice := _write_choice(request, writer)) is not None:
        body["tool_choice"] = choice
    if reasoning := writer.finish(_REASONING.write({}, request, writer), request.reasoning):
        body["reasoning"] = reasoning
    text = _TEXT.write({}, request, writer)
    if (form := request.response_format) is not None:
        details = write_schema_format(form, writer) if form.type == "json_schema" else {}
        text["format"] = writer.finish({"type": form.type, **details}, form)
    if type(request.ext) is OpenAIChatExt:
        ext = with_common_words(request.ext, writer)
        text |= present({"verbosity": ext.verbosity})
        body |= present({"prompt_cache_retention": ext.prompt_cache_retention, "top_logprobs": ext.top_logprobs})
        if ext.logprobs:
            body["include"] = ["message.output_text.logprobs"]
    if text:
        body["text"] = text


def _write_tool(tool: ToolSpec, writer: Writer) -> JsonObject:
    wire = present({"type": str(tool.kind), "name": tool.name, "description": tool.description, "format": tool.format})
    if writer.exact or tool.kind == CUSTOM:
        wire |= present({"parameters": tool.parameters, "strict": tool.strict})
    else:
        # Left out, `strict` would be on.
        schema = {"type": "object", "properties": {}} if tool.parameters is None else tool.parameters
        wire |= {"parameters": schema, "strict": bool(tool.strict)}
    return writer.finish(wire, tool)


def _write_choice(request: AiRequest, writer: Writer) -> object:
    choice = request.tool_config.choice
    if choice is None:
        return request.ext.tool_choice_ext if type(request.ext) is OpenAIResponsesExt else None
    if choice.mode == ToolChoiceMode.FORCED:
        return writer.finish({"type": kind_of(choice, request, writer), "name": choice.name}, choice)
    if names := allowed_names(request, writer):
        kinds = {tool.name: str(tool.kind) for tool in request.tools}
        allowed = [{"type": kinds[name], "name": name} for name in names]
        return {"type": "allowed_tools", "mode": str(choice.mode), "tools": allowed}
    return str(choice.mode)
