"""The request fields that only Chat has. Objects are kept as written."""

from typing import Any, ClassVar, final

from nyro_ir.jsonio import JsonObject
from nyro_ir.protocol import Protocol
from nyro_ir.vendor import Ext, HostedTool


@final
class OpenAIChatExt(Ext, tag="openai-chat"):
    owner: ClassVar[Protocol] = Protocol.OPENAI_CHAT

    audio: JsonObject | None = None
    logit_bias: JsonObject | None = None
    logprobs: bool | None = None
    top_logprobs: int | None = None
    modalities: list[Any] | None = None
    n: int | None = None
    prediction: JsonObject | None = None
    prompt_cache_retention: str | None = None
    stream_options: JsonObject | None = None
    verbosity: str | None = None
    web_search_options: JsonObject | None = None
    tool_choice_ext: Any = None
    builtin_tools: list[HostedTool] = []

    def hosted_tools(self) -> list[HostedTool]:
        return self.builtin_tools
