"""A model calls tools as they were offered to it, and as the tool choice tells it to. So does the scripted upstream."""

from typing import Any

from msgspec.structs import replace

import nyro_ir as ir
from nyro_conformance.framing import parsed
from nyro_conformance.pointers import dig, string
from nyro_ir.bridges import effective_allowed_tools, effective_tool_choice
from nyro_ir.content import Reasoning
from nyro_ir.request import ToolChoiceMode

_FORCED_ID = "call_forced"
_NO_CALL = "I cannot use a tool for that."
_FINISHED = (None, ir.StopReason.END_TURN, ir.StopReason.STOP_SEQUENCE, ir.StopReason.TOOL_USE)
_EXAMPLES: dict[str, Any] = {"string": "a", "integer": 1, "number": 1, "boolean": True, "array": []}


def obeying_choice(response: ir.AiResponse, sent: ir.AiRequest, received: ir.AiRequest) -> ir.AiResponse:
    """The response without the calls that are forbidden, and with the one that is forced."""
    authored, offered = ir.effective_tools(sent), ir.effective_tools(received)
    calls = [block for block in response.content if type(block) is ir.ToolUse]
    kept = [call for call in calls if _is_allowed(call, authored, received)]
    if received.tool_config.parallel is False:
        kept = kept[:1]
    forced = _forced_tool(received)
    if forced is not None and not kept and _is_finished(response):
        ours = next((tool for tool in authored if _counterpart(tool, authored, offered) == forced), forced)
        value = "a" if ours.kind == ir.ToolKind.CUSTOM else example_of(ours.parameters) or {}
        return _calling(response, ours, value)
    if len(kept) == len(calls):
        return response
    kept_ids = set(map(id, kept))
    content = [block for block in response.content if type(block) is not ir.ToolUse or id(block) in kept_ids]
    if kept:
        return replace(response, content=content)
    if not any(type(block) is ir.Text for block in content):
        content.append(ir.Text(_NO_CALL))
    if _is_finished(response):
        return replace(response, content=content, stop_reason=ir.StopReason.END_TURN, raw_stop_reason=None)
    return replace(response, content=content)


def json_as_call(response: ir.AiResponse, sent: ir.AiRequest, received: ir.AiRequest) -> ir.AiResponse | None:
    """A gateway may get structured output by adding a tool and forcing it. The JSON is then the call's arguments."""
    forced = _forced_tool(received)
    if forced is None or ir.effective_response_format(sent) is None or not _is_finished(response):
        return None
    authored, offered = ir.effective_tools(sent), ir.effective_tools(received)
    if any(_counterpart(tool, authored, offered) == forced for tool in authored):
        return None
    value = parsed("".join(block.text for block in response.content if type(block) is ir.Text))
    if value is None:
        return None
    return _calling(response, forced, value if type(value) is dict else _wrapped(value, forced))


def as_offered(response: ir.AiResponse, sent: ir.AiRequest, received: ir.AiRequest) -> ir.AiResponse:
    """The response with its calls rewritten, where the gateway renamed a tool or made a function of it."""
    authored, offered = ir.effective_tools(sent), ir.effective_tools(received)
    content = [_renamed(block, authored, offered) if type(block) is ir.ToolUse else block for block in response.content]
    return replace(response, content=content)


def is_offered(call: ir.ToolUse, sent: ir.AiRequest, received: ir.AiRequest) -> bool:
    """Whether the call's tool reached the model, under any name."""
    authored = ir.effective_tools(sent)
    ours = _tool_of(call, authored)
    return ours is not None and _counterpart(ours, authored, ir.effective_tools(received)) is not None


def _is_finished(response: ir.AiResponse) -> bool:
    """An error, a limit or a filter can end a turn before its call."""
    return response.error is None and response.stop_reason in _FINISHED


def _forced_tool(request: ir.AiRequest) -> ir.ToolSpec | None:
    """The tool that is named, or the first that may be called where some call is required."""
    choice = effective_tool_choice(request)
    if choice is None or choice.mode not in (ToolChoiceMode.FORCED, ToolChoiceMode.REQUIRED):
        return None
    return next((tool for tool in ir.effective_tools(request) if _may_call(tool.name, request)), None)


def _may_call(name: str, request: ir.AiRequest) -> bool:
    choice = effective_tool_choice(request)
    if choice is not None and choice.mode == ToolChoiceMode.NONE:
        return False
    if choice is not None and choice.mode == ToolChoiceMode.FORCED:
        return name == choice.name
    allowed = effective_allowed_tools(request)
    return not allowed or name in allowed


def _is_allowed(call: ir.ToolUse, authored: list[ir.ToolSpec], received: ir.AiRequest) -> bool:
    offered = ir.effective_tools(received)
    if not offered and _tool_of(call, authored) is not None:
        return False
    return _may_call(_renamed(call, authored, offered).name, received)


def _calling(response: ir.AiResponse, tool: ir.ToolSpec, value: Any) -> ir.AiResponse:
    """A model that is forced to call says nothing first."""
    call = ir.ToolUse(_FORCED_ID, tool.name, value, kind=tool.kind, namespace=tool.namespace)
    content: list[ir.ContentBlock] = [block for block in response.content if isinstance(block, Reasoning)]
    return replace(
        response, content=[*content, call], stop_reason=ir.StopReason.TOOL_USE, raw_stop_reason=None, stop_sequence=None
    )


def example_of(schema: Any) -> Any:
    """A value with the types and the required properties of a plain schema."""
    if (member := dig(schema, "enum", 0)) is not None:
        return member
    required = dig(schema, "required")
    if type(required) is list:
        return {name: example_of(dig(schema, "properties", name)) for name in required if type(name) is str}
    return _EXAMPLES.get(string(schema, "type").lower(), {})


def _tool_of(call: ir.ToolUse, tools: list[ir.ToolSpec]) -> ir.ToolSpec | None:
    return next((tool for tool in tools if (tool.name, tool.namespace) == (call.name, call.namespace)), None)


def _counterpart(ours: ir.ToolSpec, authored: list[ir.ToolSpec], offered: list[ir.ToolSpec]) -> ir.ToolSpec | None:
    """The tool that the gateway made of one of the case's. It is known by its name, its description or its place."""
    named = [tool for tool in offered if (tool.name, tool.namespace) == (ours.name, ours.namespace)]
    if len(named) == 1:
        return named[0]
    described = [tool for tool in offered if ours.description and ours.description in (tool.description or "")]
    if len(described) == 1:
        return described[0]
    return offered[authored.index(ours)] if len(offered) == len(authored) else None


def _renamed(call: ir.ToolUse, authored: list[ir.ToolSpec], offered: list[ir.ToolSpec]) -> ir.ToolUse:
    ours = _tool_of(call, authored)
    theirs = None if ours is None else _counterpart(ours, authored, offered)
    if theirs is None or (theirs.name, theirs.namespace, theirs.kind) == (call.name, call.namespace, call.kind):
        return call
    value = call.input
    if call.kind == ir.ToolKind.CUSTOM and theirs.kind == ir.ToolKind.FUNCTION:
        value = _wrapped(value, theirs)
    return replace(call, name=theirs.name, namespace=theirs.namespace, kind=theirs.kind, input=value, arguments=None)


def _wrapped(value: Any, tool: ir.ToolSpec) -> dict[str, Any]:
    """A function takes an object, so any other value goes into its first property."""
    properties = dig(tool.parameters, "properties")
    return {next(iter(properties)) if type(properties) is dict and properties else "input": value}
