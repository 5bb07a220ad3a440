"""The losses that a gateway may not pass over: tools without which the model would be doing another task."""

from collections.abc import Iterator
from typing import Any

from nyro_ir.bridges import Bridges, effective_tools
from nyro_ir.codecs import codec
from nyro_ir.losses import Loss
from nyro_ir.request import AiRequest, ToolChoiceMode
from nyro_ir.vendor import Ext


def missing_tools(protocol: str, request: AiRequest) -> list[Loss]:
    """The vendor's tools that `protocol` cannot be given, if the client runs them, forces them or has no other.

    A hosted tool that is only offered, as coding agents offer a web search, is an ordinary loss.
    """
    ext = request.ext
    if ext is None or ext.owner == codec(protocol).facts.protocol:
        return []
    bridges = codec(ext.owner).bridges
    need = _need_for_hosted_tools(request, ext, bridges)
    missing = []
    for path, spec in _declarations(request, ext, bridges):
        if type(spec) is not dict or not spec or bridges.client_tools(spec):
            continue
        if bridges.is_run_by_client(spec):
            missing.append(Loss(path, f"the client runs this tool, and only {ext.owner} knows its parameters"))
        elif need:
            missing.append(Loss(path, f"only {ext.owner} has this tool, and {need}"))
    for field in bridges.forced_tool_fields:
        if getattr(ext, field) is not None:
            missing.append(Loss(f"/ext/{field}", f"only {ext.owner} has this tool, and the model must use it"))
    return missing


def _need_for_hosted_tools(request: AiRequest, ext: Ext, bridges: Bridges) -> str | None:
    names = {tool.name for tool in effective_tools(request)}
    choice = request.tool_config.choice
    if choice is not None and choice.mode == ToolChoiceMode.NONE:
        return None
    if not names:
        return "the request has no tool of the client's"
    names_another = choice is not None and choice.mode == ToolChoiceMode.FORCED and choice.name not in names
    return "the model must use such a tool" if names_another or bridges.forces_hosted_tool(ext) else None


def _declarations(request: AiRequest, ext: Ext, bridges: Bridges) -> Iterator[tuple[str, Any]]:
    """Each tool that the IR keeps as it was written, with its pointer."""
    hosted = ext.hosted_tools()
    for field in ext.__struct_fields__:
        if getattr(ext, field) is hosted:
            yield from ((f"/ext/{field}/{index}", tool.spec) for index, tool in enumerate(hosted))
    for number, message in enumerate(request.messages):
        for index, block in enumerate(message.content):
            for path, spec in bridges.declarations_in(block).items():
                yield f"/messages/{number}/content/{index}/{path}", spec
