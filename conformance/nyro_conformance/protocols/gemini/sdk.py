"""The SDK from which the schemas of Gemini are derived."""

from pathlib import Path

from nyro_conformance.protocols.facts.sdk import Declarations, SdkSource
from nyro_conformance.protocols.gemini.sdk_body import rebuild

SDK = SdkSource(
    package="@google/genai",
    registry="npm",
    declarations=(
        Declarations(
            schema_name="gemini",
            is_beta=False,
            file="dist/genai.d.ts",
            read_definitions=None,
            roots={
                "request": "GenerateContentConfig",
                "response": "GenerateContentResponse",
                "event": "GenerateContentResponse",
            },
            also=("Content",),
            prefix="",
            rebuild_request=rebuild,
        ),
    ),
    corrections=Path(__file__).with_name("corrections.toml"),
    stop_reason_keys=("finishReason",),
    usage_key="usageMetadata",
    block_keys=("parts",),
    setting_holders=("generationConfig",),
    tools_key="tools",
    tool_choice_key="toolConfig",
    client_tools=("functionDeclarations",),
    hosted_tools_home="ext.builtin_tools",
)
