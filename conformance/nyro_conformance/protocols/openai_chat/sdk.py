"""The SDK from which the schemas of OpenAI Chat are derived."""

from pathlib import Path

from nyro_conformance.protocols.facts.sdk import Declarations, SdkSource

SDK = SdkSource(
    package="openai",
    registry="npm",
    declarations=(
        Declarations(
            schema_name="openai-chat",
            is_beta=False,
            file="resources/chat/completions/completions.d.ts",
            read_definitions=None,
            roots={
                "request": "ChatCompletionCreateParamsBase",
                "response": "ChatCompletion",
                "event": "ChatCompletionChunk",
            },
            also=("ErrorObject",),
            prefix="",
            rebuild_request=None,
        ),
    ),
    corrections=Path(__file__).with_name("corrections.toml"),
    stop_reason_keys=("finish_reason",),
    usage_key="usage",
    block_keys=("content",),
    setting_holders=(),
    tools_key="tools",
    tool_choice_key="tool_choice",
    client_tools=("[function]", "[custom]"),
    hosted_tools_home="ext.builtin_tools",
)
