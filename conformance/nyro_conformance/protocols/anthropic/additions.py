"""The defaults of a Messages request and its beta flags, from `MessageCreateParams` and `AnthropicBeta` in the SDK."""

from nyro_conformance.protocols.facts.additions import Additions

_STEERING = ("compaction", "context_management", "fallbacks", "mcp_servers", "resumption", "speed", "thread")

ADDITIONS = Additions(
    defaults={"speed": ("standard",)},
    needed_by_translations={},
    steers_model=lambda path, value: path in _STEERING,
    unlocked_by_flags={
        "code-execution": ("code_execution",),
        "compact": ("compact",),
        "computer-use": ("computer_", "bash_", "text_editor_"),
        "context-management": ("context_management", "memory_"),
        "effort": ("effort",),
        "extended-cache-ttl": ("ttl",),
        "fast-mode": ("speed",),
        "files-api": ("file_id", "document"),
        "fine-grained-tool-streaming": ("eager_input_streaming",),
        "interleaved-thinking": ("thinking",),
        "mcp-client": ("mcp_",),
        "pdfs": ("document",),
        "prompt-caching": ("cache_control",),
        "skills": ("skills",),
        "structured-outputs": ("output_format", "json_schema", "strict"),
        "thinking-display": ("display",),
        "web-fetch": ("web_fetch",),
        "web-search": ("web_search",),
    },
)
