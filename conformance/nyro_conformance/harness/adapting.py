"""A model calls tools as they were offered to it. So does the scripted upstream, where a gateway rewrote them."""

from msgspec.structs import replace

import nyro_ir as ir
from nyro_conformance.corpus.case import Case
from nyro_conformance.exchange import Request
from nyro_conformance.pointers import dig


def adapted(case: Case, protocol: ir.Protocol, request: Request) -> Case | None:
    """The case with its calls rewritten, or None if they stand as they are."""
    if not any(type(block) is ir.ToolUse for block in case.answer.content):
        return None
    try:
        offered = ir.effective_tools(ir.decode_request(protocol, request.body, path=request.path))
    except ir.DecodeError:
        return None
    authored = ir.effective_tools(case.request)
    content = [
        _as_offered(block, authored, offered) if type(block) is ir.ToolUse else block for block in case.answer.content
    ]
    if all(one is other for one, other in zip(content, case.answer.content, strict=True)):
        return None
    return replace(case, answer=replace(case.answer, content=content))


def _as_offered(call: ir.ToolUse, authored: list[ir.ToolSpec], offered: list[ir.ToolSpec]) -> ir.ToolUse:
    ours = next((tool for tool in authored if (tool.name, tool.namespace) == (call.name, call.namespace)), None)
    if ours is None:
        return call
    named = [tool for tool in offered if (tool.name, tool.namespace) == (ours.name, ours.namespace)]
    described = [tool for tool in offered if ours.description and ours.description in (tool.description or "")]
    placed = [offered[authored.index(ours)]] if len(offered) == len(authored) else []
    candidates = next((some for some in (named, described, placed) if len(some) == 1), None)
    if candidates is None or (candidates == named and named[0].kind == call.kind):
        return call
    theirs, value = candidates[0], call.input
    if call.kind == ir.ToolKind.CUSTOM and theirs.kind == ir.ToolKind.FUNCTION:
        properties = dig(theirs.parameters, "properties")
        value = {next(iter(properties)) if type(properties) is dict and properties else "input": call.input}
    return replace(call, name=theirs.name, namespace=theirs.namespace, kind=theirs.kind, input=value, arguments=None)
