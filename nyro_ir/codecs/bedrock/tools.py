"""Bedrock's `toolConfig`: the tools, and the choice among them."""

from typing import Any

from nyro_ir.codecs.bedrock.cache_points import read_point, with_point
from nyro_ir.codecs.bedrock.families import family_of
from nyro_ir.codecs.claude.limits import object_schema, strict_where_possible
from nyro_ir.codecs.shared.hosted import interleave
from nyro_ir.codecs.shared.reading import each, keep, need, take, take_any, take_list, take_object, within
from nyro_ir.codecs.shared.tool_repair import allowed_names, lose_choice
from nyro_ir.codecs.shared.writer import Writer, present
from nyro_ir.content import ServerToolUse, ToolUse
from nyro_ir.ext import hosted_tools
from nyro_ir.jsonio import JsonObject
from nyro_ir.protocol import BEDROCK as ME
from nyro_ir.request import AiRequest, ToolChoice, ToolChoiceMode, ToolSpec
from nyro_ir.vendor import HostedTool

_CONFIG = "toolConfig"
_CHOICES = {ToolChoiceMode.AUTO: "auto", ToolChoiceMode.REQUIRED: "any", ToolChoiceMode.FORCED: "tool"}


def read_config(body: JsonObject, request: AiRequest) -> None:
    config = take_object(request, body, _CONFIG, ME)
    _read_tools(take_list(request, config, "tools", ME, _CONFIG), request)
    if (choice := take(config, "toolChoice", dict, _CONFIG)) is not None:
        request.tool_config.choice = within(choice, _read_choice, f"{_CONFIG}/toolChoice")
        if request.tool_config.choice is None:
            config["toolChoice"] = choice
    keep(request, config, ME, _CONFIG)


def _read_tools(items: list[Any], request: AiRequest) -> None:
    last: ToolSpec | None = None

    def read(wire: JsonObject) -> None:
        nonlocal last
        if (spec := take(wire, "toolSpec", dict)) is not None:
            last = keep(within(spec, _read_spec, "toolSpec"), wire, ME)
            request.tools.append(last)
        elif not read_point(wire, last):
            last = None
            hosted_tools(request.ext).append(HostedTool(wire, len(request.tools)))

    each(items, read, f"{_CONFIG}/tools")


def _read_spec(wire: JsonObject) -> ToolSpec:
    tool = ToolSpec(need(wire, "name", str), take(wire, "description", str), strict=take(wire, "strict", bool))
    schema = take_object(tool, wire, "inputSchema", ME, "toolSpec")
    tool.parameters = take_any(schema, "json")
    keep(tool, schema, ME, "toolSpec/inputSchema")
    return keep(tool, wire, ME, "toolSpec")


def _read_choice(wire: JsonObject) -> ToolChoice | None:
    for mode, key in _CHOICES.items():
        if (inner := take(wire, key, dict)) is not None:
            choice = ToolChoice(mode, take(inner, "name", str, key))
            return keep(keep(choice, inner, ME, key), wire, ME)
    return None


def mend(request: AiRequest, original: AiRequest, writer: Writer) -> AiRequest:
    """`request` has had the repairs that all protocols share."""
    specs, config = request.tools, request.tool_config
    blocks = (block for message in request.messages for block in message.content)
    calls = [block for block in blocks if isinstance(block, ToolUse | ServerToolUse)]
    if allowed_names(request, writer):
        lose_choice(original, writer, "bedrock cannot hold the choice to some of the tools")
    if config.choice is not None and config.choice.mode == ToolChoiceMode.NONE:
        config = writer.amend(config, choice=None)
        if calls:
            lose_choice(original, writer, "bedrock has no choice of no tool, and the calls so far need their tools")
        else:
            reason = "bedrock has no choice of no tool, so the tools were left out"
            lose_choice(original, writer, reason)
            _lose_tools(original, writer, reason)
            specs = []
    has_system_tools = request.ext is not None and request.ext.owner == ME and request.ext.hosted_tools()
    if calls and not specs and not has_system_tools:
        writer.lose(original, "tools", "bedrock refuses calls without tools, so those that were called are declared")
        specs = [ToolSpec(name) for name in dict.fromkeys(call.name for call in calls) if name]
    specs = [_mend_spec(tool, request.model, writer) for tool in strict_where_possible(specs, writer)]
    return writer.amend(request, tools=specs, tool_config=config)


def _lose_tools(original: AiRequest, writer: Writer, reason: str) -> None:
    """Report the tools at each home that they came from."""
    if original.tools:
        writer.lose(original, "tools", reason)
    if "functions" in original.vendor.passthrough_safe:
        writer.lose(original.vendor, "passthrough_safe/functions", reason)
    for tool in hosted_tools(original.ext):
        writer.lose(tool, None, reason)


def _mend_spec(tool: ToolSpec, model: str | None, writer: Writer) -> ToolSpec:
    mark = tool.cache_control
    if mark is not None and not family_of(model).caches_tools:
        writer.lose(tool, "cache_control", "this model takes no cache point among its tools")
        mark = None
    schema = object_schema(tool, writer)
    return writer.amend(tool, description=tool.description or None, parameters=schema, cache_control=mark)


def write_config(body: JsonObject, request: AiRequest, writer: Writer) -> None:
    written = [_write_tool(tool, writer) for tool in request.tools]
    items = interleave(written, request, writer, lambda tool: [tool.spec])
    config: JsonObject = {"tools": [item for group in items for item in group]} if items else {}
    choice = request.tool_config.choice
    if choice is not None and choice.mode in _CHOICES:
        config["toolChoice"] = writer.finish({_CHOICES[choice.mode]: present({"name": choice.name})}, choice)
    elif choice is not None:
        writer.lose(request.tool_config, "choice", "bedrock has no choice of no tool")
    if config:
        body[_CONFIG] = config


def _write_tool(tool: ToolSpec, writer: Writer) -> list[JsonObject]:
    schema = None if tool.parameters is None else {"json": tool.parameters}
    spec = present({"name": tool.name, "description": tool.description, "inputSchema": schema, "strict": tool.strict})
    return with_point(writer.finish({"toolSpec": spec}, tool), tool, writer)
