"""The response model."""

from collections.abc import Container
from enum import StrEnum

from msgspec import field

from nyro_ir.content import ContentBlock, Refusal, ToolUse
from nyro_ir.errors import AiError
from nyro_ir.node import Node
from nyro_ir.vendor import VendorExtensions


class StopReason(StrEnum):
    END_TURN = "end_turn"
    STOP_SEQUENCE = "stop_sequence"
    MAX_TOKENS = "max_tokens"
    TOOL_USE = "tool_use"
    CONTENT_FILTER = "content_filter"
    REFUSAL = "refusal"
    PAUSE_TURN = "pause_turn"
    OTHER = "other"


END_TURN, TOOL_USE, REFUSAL, OTHER = StopReason.END_TURN, StopReason.TOOL_USE, StopReason.REFUSAL, StopReason.OTHER


class Usage(Node):
    """Token counts in one convention. An unknown count is None."""

    input_tokens: int | None = None
    """The whole prompt, with cache reads, cache writes and tool prompts."""
    output_tokens: int | None = None
    """The whole output, with reasoning."""
    cache_read_tokens: int | None = None
    cache_write_tokens: int | None = None
    reasoning_tokens: int | None = None
    tool_prompt_tokens: int | None = None
    reported_total: int | None = None
    """The wire's total, kept only where it is not input plus output."""

    @property
    def total_tokens(self) -> int | None:
        if self.reported_total is not None:
            return self.reported_total
        if self.input_tokens is None and self.output_tokens is None:
            return None
        return (self.input_tokens or 0) + (self.output_tokens or 0)


class AiResponse(Node):
    id: str | None = None
    model: str | None = None
    content: list[ContentBlock] = []
    stop_reason: StopReason | None = None
    raw_stop_reason: str | None = None
    """The wire's own word. It is replayed for as long as it agrees with `stop_reason`."""
    stop_sequence: str | None = None
    usage: Usage = field(default_factory=Usage)
    choice: Node | None = None
    """The unknown keys and hints of the Chat choice or Gemini candidate that held the content."""
    alternatives: "list[AiResponse]" = []
    """The choices after the first."""
    vendor: VendorExtensions = field(default_factory=VendorExtensions)
    error: AiError | None = None
    """Set when a stream failed or was cut, or a body with status 200 reports a failure."""


def refine_stop(reason: StopReason | None, kinds: Container[type]) -> StopReason | None:
    """Some APIs report a plain stop even when the turn ends in a call or a refusal."""
    if reason != END_TURN:
        return reason
    if ToolUse in kinds:
        return TOOL_USE
    if Refusal in kinds:
        return REFUSAL
    return reason


def stop_for(reason: StopReason | None, content: list[ContentBlock]) -> StopReason | None:
    return refine_stop(reason, [*map(type, content)]) if reason == END_TURN else reason
