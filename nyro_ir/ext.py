"""Fields that belong to one protocol: the four Ext types, and the vendor bag. Objects are kept as written."""

from typing import Any, ClassVar, final

from nyro_ir.jsonio import JsonObject
from nyro_ir.node import Node
from nyro_ir.protocol import Protocol


@final
class HostedTool(Node):
    """A tool that the vendor defines, as written. `position` counts the request's `tools` that stand before it."""

    spec: JsonObject
    position: int = 0


class Ext(Node, tag_field="protocol"):
    """The base of the four Ext types."""

    owner: ClassVar[Protocol]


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


ProtocolExt = OpenAIChatExt | OpenAIResponsesExt | AnthropicExt | GoogleExt


def hosted_tools(ext: ProtocolExt | None) -> list[HostedTool]:
    if ext is None:
        return []
    return ext.server_tools if type(ext) is AnthropicExt else ext.builtin_tools


class VendorExtensions(Node):
    """The bag: values that are replayed unread, and only to the protocol that they came from."""

    protocol: Protocol | None = None
    """Where the whole request or response was decoded from. None is authored IR."""
    passthrough_safe: JsonObject = {}
    ingress: dict[str, str] = {}
    """What was read beside the body: the `anthropic-beta` header, and a Gemini path that is not the usual one."""
