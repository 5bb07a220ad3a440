"""Chat's tools, tool choice and response format."""

from nyro_ir.codecs.openai.shapes import (
    MODES,
    kind_of,
    mode_choice,
    read_function,
    read_schema_format,
    take_choice,
    write_schema_format,
)
from nyro_ir.codecs.openai_chat.ext import OpenAIChatExt
from nyro_ir.codecs.shared.cache_marks import marked, read_mark
from nyro_ir.codecs.shared.reading import constant, hints, keep, need, take_object
from nyro_ir.codecs.shared.tool_repair import allowed_names
from nyro_ir.codecs.shared.writer import Writer, present
from nyro_ir.content import TOOL_KINDS
from nyro_ir.jsonio import JsonObject
from nyro_ir.protocol import CHAT as ME
from nyro_ir.request import AiRequest, ResponseFormat, ToolChoice, ToolChoiceMode, ToolSpec


def read_tool(wire: JsonObject) -> ToolSpec | None:
    kind = wire.get("type") or "function"
    if kind not in ("function", "custom"):
        return None
    inner = need(wire, kind, dict)
    tool = ToolSpec(need(inner, "name", str, kind), kind=TOOL_KINDS[kind])
    constant(tool, wire, "type", kind, ME)
    read_function(tool, inner, kind)
    form = inner.get("format")
    if kind == "custom" and type(form) is dict:
        grammar = form.get("grammar")
        if type(grammar) is dict and len(form) == 2 and form.get("type") == "grammar" and "type" not in grammar:
            tool.format = {"type": "grammar", **inner.pop("format")["grammar"]}
        elif form == {"type": "text"}:
            tool.format = inner.pop("format")
    if wire:
        tool.cache_control = read_mark(wire, ME)
    return keep(keep(tool, inner, ME, kind), wire, ME)


def write_tool(tool: ToolSpec, writer: Writer) -> JsonObject:
    inner = {"name": tool.name, "description": tool.description, "parameters": tool.parameters, "strict": tool.strict}
    if tool.format is not None and tool.format.get("type") == "grammar":
        # The IR has Responses' flat shape, and Chat nests the grammar.
        grammar = {key: value for key, value in tool.format.items() if key != "type"}
        inner["format"] = {"type": "grammar", "grammar": grammar}
    elif tool.format is not None:
        inner["format"] = tool.format
    kind = str(tool.kind)
    return marked({"type": kind, kind: present(inner)}, tool, writer)


def read_choice(body: JsonObject, request: AiRequest) -> None:
    wire = take_choice(body)
    if wire is None:
        return
    kind = wire.get("type") if type(wire) is dict else None
    inner = wire.get(kind) if kind in ("function", "custom") else None
    if wire in MODES:
        request.tool_config.choice = mode_choice(wire)
    elif wire == "any":
        # Mistral's word.
        request.tool_config.choice = mode_choice("required")
        hints(request.tool_config.choice, ME).forms.append("any")
    elif type(inner) is dict and type(inner.get("name")) is str:
        choice = request.tool_config.choice = ToolChoice(ToolChoiceMode.FORCED, inner.pop("name"))
        hints(choice, ME).forms.append(wire.pop("type"))
        keep(keep(choice, wire.pop(kind), ME, str(kind)), wire, ME)
    elif type(request.ext) is OpenAIChatExt:
        request.ext.tool_choice_ext = wire


def write_choice(body: JsonObject, request: AiRequest, writer: Writer) -> None:
    choice = request.tool_config.choice
    if choice is None:
        if type(request.ext) is OpenAIChatExt and request.ext.tool_choice_ext is not None:
            body["tool_choice"] = request.ext.tool_choice_ext
    elif choice.mode == ToolChoiceMode.FORCED:
        body["tool_choice"] = writer.finish(_naming(choice.name, kind_of(choice, request, writer)), choice)
    elif names := allowed_names(request, writer):
        kinds = {tool.name: str(tool.kind) for tool in request.tools}
        allowed = {"mode": str(choice.mode), "tools": [_naming(name, kinds[name]) for name in names]}
        body["tool_choice"] = {"type": "allowed_tools", "allowed_tools": allowed}
    else:
        said_any = choice.mode == ToolChoiceMode.REQUIRED and writer.spelt(choice, "any")
        body["tool_choice"] = "any" if said_any else str(choice.mode)


def _naming(name: str | None, kind: str) -> JsonObject:
    return {"type": kind, kind: {"name": name}}


def read_format(wire: JsonObject) -> ResponseFormat:
    form = ResponseFormat(need(wire, "type", str))
    if form.type == "json_schema":
        inner = take_object(form, wire, "json_schema", ME)
        read_schema_format(form, inner, "json_schema")
        keep(form, inner, ME, "json_schema")
    return keep(form, wire, ME)


def write_format(form: ResponseFormat, writer: Writer) -> JsonObject:
    wire: JsonObject = {"type": form.type}
    if form.type == "json_schema" and (inner := write_schema_format(form, writer)):
        wire["json_schema"] = inner
    return writer.finish(wire, form)
