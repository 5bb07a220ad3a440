"""The SDK from which the schemas of OpenAI Responses are derived."""

from pathlib import Path

from nyro_conformance.protocols.facts.sdk import Declarations, SdkSource

SDK = SdkSource(
    package="openai",
    registry="npm",
    declarations=(
        Declarations(
            schema_name="openai-responses",
            is_beta=False,
            file="resources/responses/responses.d.ts",
            read_definitions=None,
            roots={"request": "ResponseCreateParamsBase", "response": "Response", "event": "ResponseStreamEvent"},
            also=("ErrorObject",),
            prefix="",
            rebuild_request=None,
        ),
    ),
    corrections=Path(__file__).with_name("corrections.toml"),
    stop_reason_keys=("incomplete_details", "reason"),
    usage_key="usage",
    block_keys=("input", "output", "content", "item"),
    setting_holders=("reasoning", "text"),
    tools_key="tools",
    tool_choice_key="tool_choice",
    client_tools=("[function]", "[custom]"),
    hosted_tools_home="ext.builtin_tools",
)
