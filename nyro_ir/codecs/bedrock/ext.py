"""The request fields that only Bedrock has. Objects are kept as written."""

from typing import Any, ClassVar, final

from nyro_ir.jsonio import JsonObject
from nyro_ir.protocol import Protocol
from nyro_ir.vendor import Ext, HostedTool


@final
class BedrockExt(Ext, tag="bedrock"):
    owner: ClassVar[Protocol] = Protocol.BEDROCK

    additional_model_request_fields: Any = None
    additional_model_response_field_paths: list[Any] | None = None
    guardrail_config: JsonObject | None = None
    prompt_variables: JsonObject | None = None
    system_tools: list[HostedTool] = []

    def hosted_tools(self) -> list[HostedTool]:
        return self.system_tools
