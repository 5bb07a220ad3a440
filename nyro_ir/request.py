"""The request model."""

from enum import StrEnum
from typing import Any

from msgspec import field

from nyro_ir.content import CacheControl, ContentBlock, ToolKind
from nyro_ir.ext import ProtocolExt
from nyro_ir.node import Node
from nyro_ir.vendor import VendorExtensions

INSTRUCTION_ROLES = ("system", "developer")


class Message(Node):
    """One turn. The roles are "system", "developer", "user", "assistant" and "tool"; an unknown one is kept."""

    role: str
    content: list[ContentBlock] = []
    name: str | None = None


class GenerationConfig(Node):
    temperature: int | float | None = None
    top_p: int | float | None = None
    max_tokens: int | None = None
    stop: list[str] | None = None
    seed: int | None = None
    presence_penalty: int | float | None = None
    frequency_penalty: int | float | None = None


class ToolSpec(Node):
    """A tool that the client defines and runs."""

    name: str
    description: str | None = None
    parameters: Any = None
    strict: bool | None = None
    """As written. What an omission means depends on the protocol: see `effective_strict`."""
    kind: ToolKind = ToolKind.FUNCTION
    format: dict[str, Any] | None = None
    """The grammar of a custom tool, in Responses' shape."""
    cache_control: CacheControl | None = None
    openapi: bool = False
    """`parameters` uses keywords of Gemini's `Schema` that JSON Schema lacks, such as `nullable`."""
    namespace: str | None = None
    """Set by `effective_tools` for the members of a Responses namespace."""


class ToolChoiceMode(StrEnum):
    NONE = "none"
    AUTO = "auto"
    REQUIRED = "required"
    FORCED = "forced"


class ToolChoice(Node):
    mode: ToolChoiceMode
    name: str | None = None
    """The tool that a forced choice names."""


class ToolConfig(Node):
    choice: ToolChoice | None = None
    parallel: bool | None = None

    @property
    def disable_parallel(self) -> bool | None:
        """Anthropic's view of `parallel`."""
        return None if self.parallel is None else not self.parallel

    @disable_parallel.setter
    def disable_parallel(self, value: bool | None) -> None:
        self.parallel = None if value is None else not value


class ReasoningConfig(Node):
    enabled: bool | None = None
    adaptive: bool = False
    """The model decides how much to think."""
    effort: str | None = None
    """An open set: "none", "minimal", "low", "medium", "high", "xhigh", "max"."""
    budget_tokens: int | None = None
    summary: str | None = None
    display: str | None = None


class ResponseFormat(Node):
    """`type` is "text", "json_object" or "json_schema"; an unknown one is kept."""

    type: str
    schema: Any = None
    name: str | None = None
    description: str | None = None
    strict: bool | None = None
    openapi: bool = False
    """As `ToolSpec.openapi`."""


class SafetySetting(Node):
    category: str | None = None
    threshold: str | None = None


class AiRequest(Node):
    model: str | None = None
    messages: list[Message] = []
    system: list[ContentBlock] = []
    """The protocol's own instruction slot. System and developer messages stay in `messages`."""
    generation: GenerationConfig = field(default_factory=GenerationConfig)
    tools: list[ToolSpec] = []
    tool_config: ToolConfig = field(default_factory=ToolConfig)
    reasoning: ReasoningConfig = field(default_factory=ReasoningConfig)
    response_format: ResponseFormat | None = None
    safety_settings: list[SafetySetting] = []
    stream: bool = False
    ext: ProtocolExt | None = None
    vendor: VendorExtensions = field(default_factory=VendorExtensions)
