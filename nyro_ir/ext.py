"""The union of the Ext types. msgspec needs it spelt out, to read and describe the IR's JSON form."""

from nyro_ir.codecs.anthropic.ext import AnthropicExt
from nyro_ir.codecs.bedrock.ext import BedrockExt
from nyro_ir.codecs.gemini.ext import GoogleExt
from nyro_ir.codecs.openai_chat.ext import OpenAIChatExt
from nyro_ir.codecs.openai_responses.ext import OpenAIResponsesExt
from nyro_ir.vendor import Ext, HostedTool

__all__ = [
    "AnthropicExt",
    "BedrockExt",
    "GoogleExt",
    "OpenAIChatExt",
    "OpenAIResponsesExt",
    "ProtocolExt",
    "hosted_tools",
]

ProtocolExt = OpenAIChatExt | OpenAIResponsesExt | AnthropicExt | GoogleExt | BedrockExt


def hosted_tools(ext: Ext | None) -> list[HostedTool]:
    return [] if ext is None else ext.hosted_tools()
