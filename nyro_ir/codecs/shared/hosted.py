"""One wire list of tools, which the IR keeps as the client's own and the vendor's."""

from collections.abc import Callable
from operator import attrgetter
from typing import Any, TypeVar

from nyro_ir.codecs.shared.reading import each
from nyro_ir.codecs.shared.writer import Writer
from nyro_ir.ext import hosted_tools
from nyro_ir.jsonio import JsonObject
from nyro_ir.request import AiRequest, ToolSpec
from nyro_ir.vendor import HostedTool

T = TypeVar("T")


def read_tools(items: list[Any], request: AiRequest, read: Callable[[JsonObject], ToolSpec | None]) -> None:
    """`read` gives None, and leaves the object alone, for a tool of the vendor's."""
    if not items:
        return
    for item, tool in zip(items, each(items, read, "tools"), strict=True):
        if tool is None:
            hosted_tools(request.ext).append(HostedTool(item, len(request.tools)))
        else:
            request.tools.append(tool)


def interleave(tools: list[T], request: AiRequest, writer: Writer, hosted: Callable[[HostedTool], T]) -> list[T]:
    """Put the vendor's tools back among the client's, if the target is their protocol."""
    ext = request.ext
    if ext is not None and ext.owner == writer.target and (vendors_tools := ext.hosted_tools()):
        # The last first, so that the positions of the others stay true.
        for tool in sorted(vendors_tools, key=attrgetter("position"))[::-1]:
            tools.insert(min(tool.position, len(request.tools)), hosted(tool))
    return tools


def write_tools(
    request: AiRequest, writer: Writer, write: Callable[[ToolSpec, Writer], JsonObject]
) -> list[JsonObject]:
    tools = [write(tool, writer) for tool in request.tools] if request.tools else []
    return interleave(tools, request, writer, _spec_of)


def _spec_of(tool: HostedTool) -> JsonObject:
    return tool.spec
