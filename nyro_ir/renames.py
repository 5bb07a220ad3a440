"""Tools that had to change shape for a target, and the way back."""

from collections.abc import Callable
from typing import NamedTuple

from msgspec.structs import replace

from nyro_ir.bridges import legacy_protocol
from nyro_ir.content import ContentBlock, Text, ToolKind, ToolUse
from nyro_ir.node import Hints

CUSTOM_INPUT = "input"
"""The one property of the function that stands in for a custom tool."""
LEGACY_CALL = "function_call"
"""The hint for the deprecated form of a call."""


class ClientTool(NamedTuple):
    name: str
    namespace: str | None
    kind: ToolKind


class Renames:
    """Pass `WireRequest.renames` on to `encode_response` or `StreamEncoder`, so that the client gets its own tools."""

    __slots__ = ("answer_as", "legacy_functions", "tools")

    def __init__(self) -> None:
        self.tools: dict[str, ClientTool] = {}
        """By the name that the upstream knows."""
        self.legacy_functions = False
        """The client declared `functions`, so it expects a `function_call`."""
        self.answer_as: Callable[[str], ContentBlock] | None = None
        """The client expects one block that holds the answer's text, as after asking for a compaction."""

    def __bool__(self) -> bool:
        return self.legacy_functions or bool(self.tools) or self.answer_as is not None

    def as_one_block(self, content: list[ContentBlock]) -> ContentBlock | None:
        """None if the answer is to stay as it is. An empty summary would erase the client's history."""
        if self.answer_as is None:
            return None
        text = "".join(block.text for block in content if type(block) is Text)
        return self.answer_as(text) if text.strip() else None

    def is_wrapped(self, call: ToolUse) -> bool:
        """Whether the call's JSON arguments stand for a custom tool's text."""
        tool = self.tools.get(call.name)
        return tool is not None and tool.kind == ToolKind.CUSTOM and call.kind == ToolKind.FUNCTION

    def restore(self, call: ToolUse) -> ToolUse:
        tool = self.tools.get(call.name)
        if self.is_wrapped(call):
            text = call.input.get(CUSTOM_INPUT) if isinstance(call.input, dict) else None
            text = text if isinstance(text, str) else call.arguments_text()
            call = replace(call, kind=ToolKind.CUSTOM, input=text, arguments=None)
        if tool is not None and tool.kind == ToolKind.SEARCH:
            call = replace(call, kind=ToolKind.SEARCH)
        if tool is not None:
            call = replace(call, name=tool.name, namespace=tool.namespace)
        if self.legacy_functions:
            call = replace(call, extra={}, hints=Hints(forms=[LEGACY_CALL]), origin=legacy_protocol())
        return call
