"""The SDK from which the schemas of Anthropic's Messages API are derived."""

from pathlib import Path

from nyro_conformance.protocols.facts.sdk import Declarations, SdkSource

SDK = SdkSource(
    package="@anthropic-ai/sdk",
    registry="npm",
    declarations=(
        Declarations(
            schema_name="anthropic",
            is_beta=False,
            file="resources/messages/messages.d.ts",
            read_definitions=None,
            roots={
                "request": "MessageCreateParamsBase",
                "response": "Message",
                "event": "RawMessageStreamEvent",
                "error": "ErrorResponse",
            },
            also=(),
            prefix="",
            rebuild_request=None,
        ),
        Declarations(
            schema_name="anthropic-beta",
            is_beta=True,
            file="resources/beta/messages/messages.d.ts",
            read_definitions=None,
            roots={
                "request": "MessageCreateParamsBase",
                "response": "BetaMessage",
                "event": "BetaRawMessageStreamEvent",
                "error": "BetaErrorResponse",
            },
            also=(),
            prefix="Beta",
            rebuild_request=None,
        ),
    ),
    corrections=Path(__file__).with_name("corrections.toml"),
    stop_reason_keys=("stop_reason",),
    usage_key="usage",
    block_keys=("content", "content_block"),
    setting_holders=(),
    tools_key="tools",
    tool_choice_key="tool_choice",
    client_tools=("[custom]",),
    hosted_tools_home="ext.server_tools",
)
