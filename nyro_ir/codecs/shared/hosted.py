"""One wire list of tools, which the IR keeps as the client's own and the vendor's."""

from collections.abc import Callable
from typing import Any, TypeVar

from nyro_ir.codecs.shared.reading import each
from nyro_ir.codecs.shared.writer import Writer
from nyro_ir.ext import HostedTool, hosted_tools
from nyro_ir.jsonio import JsonObject
from nyro_ir.request import AiRequest, ToolSpec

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


def interleave(own: list[T], request: AiRequest, writer: Writer, hosted: Callable[[HostedTool], T]) -> list[T]:
    if request.ext is not None and request.ext.owner == writer.target:
        for tool in sorted(hosted_tools(request.ext), key=lambda tool: tool.position)[::-1]:
            own.insert(min(tool.position, len(request.tools)), hosted(tool))
    return own


def write_tools(
    request: AiRequest, writer: Writer, write: Callable[[ToolSpec, Writer], JsonObject]
) -> list[JsonObject]:
    own = [write(tool, writer) for tool in request.tools] if request.tools else []
    return interleave(own, request, writer, _spec_of)


def _spec_of(tool: HostedTool) -> JsonObject:
    return tool.spec
