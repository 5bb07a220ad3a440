"""The request fields that only Anthropic has. Objects are kept as written."""

from typing import Any, ClassVar, final

from nyro_ir.jsonio import JsonObject
from nyro_ir.protocol import Protocol
from nyro_ir.vendor import Ext, HostedTool


@final
class AnthropicExt(Ext, tag="anthropic"):
    owner: ClassVar[Protocol] = Protocol.ANTHROPIC

    top_k: int | None = None
    container: Any = None
    inference_geo: str | None = None
    output_config: JsonObject | None = None
    service_tier: str | None = None
    cache_control: JsonObject | None = None
    server_tools: list[HostedTool] = []
    output_format: JsonObject | None = None

    def hosted_tools(self) -> list[HostedTool]:
        return self.server_tools
