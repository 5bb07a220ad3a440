"""The request fields that only Responses has. Objects are kept as written."""

from typing import Any, ClassVar, final

from nyro_ir.jsonio import JsonObject
from nyro_ir.protocol import Protocol
from nyro_ir.vendor import Ext, HostedTool


@final
class OpenAIResponsesExt(Ext, tag="openai-responses"):
    owner: ClassVar[Protocol] = Protocol.OPENAI_RESPONSES

    background: bool | None = None
    context_management: list[Any] | None = None
    conversation: Any = None
    include: list[Any] | None = None
    previous_response_id: str | None = None
    prompt: JsonObject | None = None
    prompt_cache_retention: str | None = None
    stream_options: JsonObject | None = None
    top_logprobs: int | None = None
    truncation: str | None = None
    max_tool_calls: int | None = None
    verbosity: str | None = None
    tool_choice_ext: Any = None
    builtin_tools: list[HostedTool] = []

    def hosted_tools(self) -> list[HostedTool]:
        return self.builtin_tools
