"""Which declarations of which SDK describe each protocol."""

from typing import NamedTuple

OPENAI_SDK, ANTHROPIC_SDK, GEMINI_SDK = PACKAGES = ("openai", "@anthropic-ai/sdk", "@google/genai")


class Source(NamedTuple):
    package: str
    file: str
    roots: dict[str, str]
    """The SDK's type for each kind of message. The corrections supply the kinds that it has no type for."""
    also: tuple[str, ...] = ()
    """Types that only the corrections refer to."""
    prefix: str = ""
    """Taken off the names of its types."""


SOURCES = {
    "openai-chat": Source(
        OPENAI_SDK,
        "resources/chat/completions/completions.d.ts",
        {"request": "ChatCompletionCreateParamsBase", "response": "ChatCompletion", "event": "ChatCompletionChunk"},
        also=("ErrorObject",),
    ),
    "openai-responses": Source(
        OPENAI_SDK,
        "resources/responses/responses.d.ts",
        {"request": "ResponseCreateParamsBase", "response": "Response", "event": "ResponseStreamEvent"},
        also=("ErrorObject",),
    ),
    "anthropic": Source(
        ANTHROPIC_SDK,
        "resources/messages/messages.d.ts",
        {
            "request": "MessageCreateParamsBase",
            "response": "Message",
            "event": "RawMessageStreamEvent",
            "error": "ErrorResponse",
        },
    ),
    "anthropic-beta": Source(
        ANTHROPIC_SDK,
        "resources/beta/messages/messages.d.ts",
        {
            "request": "MessageCreateParamsBase",
            "response": "BetaMessage",
            "event": "BetaRawMessageStreamEvent",
            "error": "BetaErrorResponse",
        },
        prefix="Beta",
    ),
    "gemini": Source(
        GEMINI_SDK,
        "dist/genai.d.ts",
        {"request": "GenerateContentConfig", "response": "GenerateContentResponse", "event": "GenerateContentResponse"},
        also=("Content",),
    ),
}
