"""Whole requests and responses, between the IR and the flat types."""

import msgspec

from nyro_ir import request as ir
from nyro_ir.codecs import codec, registered
from nyro_ir.jsonform import typed
from nyro_ir.jsonio import JsonObject
from nyro_ir.opentrans.model import ContentPart, Message, PartType, Request, Response, Tool, Usage
from nyro_ir.opentrans.parts import expand, flatten
from nyro_ir.opentrans.remainders import lift, restored, without_empty
from nyro_ir.response import AiResponse
from nyro_ir.response import Usage as IrUsage

_SLOT = "instruction_slot"
"""Whether a system message is the protocol's own slot, or one of its messages."""
_NAMED_BY_CALL = "named_by_call"
_TOTAL_AS_READ = "total_as_read"
_SAMPLING = ("temperature", "top_p", "max_tokens")
_COUNTS = ("input_tokens", "output_tokens")


def flat_request(request: ir.AiRequest) -> Request:
    form = msgspec.to_builtins(request)
    flat = Request(lift(form, "model"), stream=form.pop("stream", False))
    if system := form.pop("system", None):
        flat.messages.append(_flat_message({"role": "system", "content": system, _SLOT: True}))
    for message in form.pop("messages", []):
        if message["role"] in ir.INSTRUCTION_ROLES and _has_only_a_slot(request.vendor.protocol):
            message[_SLOT] = False
        flat.messages.append(_flat_message(message))
    _name_results(flat.messages)
    for name in _SAMPLING:
        setattr(flat, name, form.get("generation", {}).pop(name, None))
    for tool in form.pop("tools", []):
        flat.tools.append(Tool(tool.pop("name"), lift(tool, "description"), tool.pop("parameters", None), extra=tool))
    flat.extra = without_empty(form)
    return flat


def _has_only_a_slot(protocol: str | None) -> bool:
    """Whether the protocol takes instructions only in its slot. The name may be a caller's, and no protocol's."""
    if protocol is None or protocol not in registered():
        return False
    return not codec(protocol).facts.limits.instructions_in_turns


def _flat_message(form: JsonObject) -> Message:
    return Message(form.pop("role"), flatten(form.pop("content", []), form), lift(form, "name"), extra=form)


def _name_results(messages: list[Message]) -> None:
    """Most protocols name the tool only in the call."""
    names: dict[str, str] = {}
    for part in (part for message in messages for part in message.content):
        if part.type == PartType.TOOL_CALL:
            names[part.call_id] = part.name
        elif part.type == PartType.TOOL_RESULT and not part.name and part.call_id in names:
            part.name, part.extra[_NAMED_BY_CALL] = names[part.call_id], True


def full_request(flat: Request) -> ir.AiRequest:
    slot_only = _has_only_a_slot(flat.extra.get("vendor", {}).get("protocol"))
    system: list[JsonObject] = []
    messages = []
    for message in flat.messages:
        extra = dict(message.extra)
        content = expand([_unnamed(part) for part in message.content], extra)
        if extra.pop(_SLOT, slot_only) and message.role in ir.INSTRUCTION_ROLES:
            system += content
        else:
            messages.append(restored(extra, ir.Message, name=message.name, content=content) | {"role": message.role})
    sampling = {name: value for name in _SAMPLING if (value := getattr(flat, name)) is not None}
    tools = [
        restored(tool.extra, ir.ToolSpec, description=tool.description)
        | {"name": tool.name, "parameters": tool.parameters}
        for tool in flat.tools
    ]
    form = restored(flat.extra, ir.AiRequest, model=flat.model, stream=flat.stream, tools=tools)
    generation = form.get("generation", {}) | sampling
    return typed(form | {"system": system, "messages": messages, "generation": generation}, ir.AiRequest)


def _unnamed(part: ContentPart) -> ContentPart:
    if _NAMED_BY_CALL not in part.extra:
        return part
    extra = {key: value for key, value in part.extra.items() if key != _NAMED_BY_CALL}
    return msgspec.structs.replace(part, name="", extra=extra)


def flat_response(response: AiResponse) -> Response:
    form = msgspec.to_builtins(response)
    usage = flat_usage(response.usage) if form.pop("usage", None) else None
    flat = Response(lift(form, "id"), lift(form, "model"), stop_reason=lift(form, "stop_reason"), usage=usage)
    flat.output = flatten(form.pop("content", []), form)
    # An empty `choice` still says that there was one.
    flat.extra = form
    return flat


def full_response(flat: Response) -> AiResponse:
    extra = dict(flat.extra)
    content = expand(flat.output, extra)
    form = restored(extra, AiResponse, id=flat.id, model=flat.model, stop_reason=flat.stop_reason, content=content)
    response = typed(form, AiResponse)
    if flat.usage is not None:
        response.usage = full_usage(flat.usage)
    return response


def flat_usage(usage: IrUsage) -> Usage:
    form = msgspec.to_builtins(usage)
    # A null in `extra` tells an unknown count from a zero.
    form |= {name: None for name in _COUNTS if name not in form}
    counts = [0 if form[name] is None else form.pop(name) for name in _COUNTS]
    total = form[_TOTAL_AS_READ] = usage.total_tokens or 0
    return Usage(counts[0], counts[1], total, extra=form)


def full_usage(flat: Usage) -> IrUsage:
    """The total follows its parts, unless it has been edited itself."""
    extra = dict(flat.extra)
    edited = flat.total_tokens != extra.pop(_TOTAL_AS_READ, 0)
    counts = {name: getattr(flat, name) for name in _COUNTS if getattr(flat, name) or name not in extra}
    usage = typed(restored(extra, IrUsage, **counts), IrUsage)
    if edited:
        # A total is kept only where it is not the sum of its parts.
        usage.reported_total = None
        if flat.total_tokens != usage.total_tokens:
            usage.reported_total = flat.total_tokens
    return usage
