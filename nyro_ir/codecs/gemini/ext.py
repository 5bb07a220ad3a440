"""The request fields that only Gemini has. Objects are kept as written."""

from typing import Any, ClassVar, final

from nyro_ir.jsonio import JsonObject
from nyro_ir.protocol import Protocol
from nyro_ir.vendor import Ext, HostedTool


@final
class GoogleExt(Ext, tag="gemini"):
    owner: ClassVar[Protocol] = Protocol.GEMINI

    top_k: int | float | None = None
    candidate_count: int | None = None
    response_logprobs: bool | None = None
    logprobs: int | None = None
    response_mime_type: str | None = None
    response_json_schema: Any = None
    tool_config: JsonObject | None = None
    cached_content: str | None = None
    response_modalities: list[Any] | None = None
    thinking_config: JsonObject | None = None
    image_config: JsonObject | None = None
    builtin_tools: list[HostedTool] = []

    def hosted_tools(self) -> list[HostedTool]:
        return self.builtin_tools
