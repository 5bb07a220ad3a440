"""Whose model a request is for. Converse passes some settings on unread, so each maker has its own spelling."""

import re
from typing import Literal, NamedTuple


class Family(NamedTuple):
    reasoning: Literal["thinking", "reasoningConfig", "reasoning_effort", "reasoning_config"] | None = None
    """The key of `additionalModelRequestFields` that switches reasoning on."""
    top_k: tuple[str, ...] = ()
    """The path of that setting there."""
    caches_messages: bool = False
    caches_tools: bool = False


CLAUDE = Family("thinking", ("top_k",), caches_messages=True, caches_tools=True)
_NOVA = Family(None, ("inferenceConfig", "topK"), caches_messages=True)
TOP_K_PATHS = (CLAUDE.top_k, _NOVA.top_k)
_BY_ID = {
    "amazon.nova-2": _NOVA._replace(reasoning="reasoningConfig"),
    "amazon.nova": _NOVA,
    "openai.": Family("reasoning_effort"),
    "qwen.": Family("reasoning_config"),
}
_MAKERS = "ai21|amazon|cohere|deepseek|google|meta|minimax|mistral|moonshot|moonshotai|nvidia|openai|qwen|writer|zai"
_ID = re.compile(rf"(?:^|[./])((?:{_MAKERS})\.[\w-]*)")


def lets_model_open(model: str | None) -> bool:
    """Claude takes a conversation that starts with its own turn. Others refuse it, and an ARN may hide any of them."""
    return "anthropic." in (model or "").lower()


def family_of(model: str | None) -> Family:
    """An id that names no maker, such as the ARN of an application's profile, is taken for Claude's."""
    found = _ID.search((model or "").lower())
    if found is None:
        return CLAUDE
    return next((family for start, family in _BY_ID.items() if found[1].startswith(start)), Family())
