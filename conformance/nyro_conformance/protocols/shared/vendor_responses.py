"""What the responses of several vendors have in common."""

from typing import TypeGuard

from msgspec.structs import replace

from nyro_conformance.protocols.facts.upstream import ReasoningAsked
from nyro_ir.content import ContentBlock, Reasoning, Thinking
from nyro_ir.request import ReasoningConfig

OPENAI_STOCK_MEMBERS = {"created": 1767225600}
"""A fixed time, so that generated files do not change."""


def without_thinking_text(content: list[ContentBlock]) -> list[ContentBlock]:
    return [
        replace(block, thinking="", hints=None) if type(block) is Thinking and block.thinking else block
        for block in content
    ]


def is_blank_thinking(block: ContentBlock) -> TypeGuard[Thinking]:
    return type(block) is Thinking and not block.thinking


def thinking_as_asked(content: list[ContentBlock], asked: ReasoningAsked) -> list[ContentBlock]:
    """As Claude shows its reasoning, whoever serves it."""
    if asked.settings.display == "omitted":
        content = without_thinking_text(content)
    if asked.settings.enabled:
        return content
    if asked.settings.enabled is None and asked.authored.reasoning == ReasoningConfig():
        # The newest models think unasked, and then show a signature alone.
        return [block for block in content if not isinstance(block, Reasoning) or is_blank_thinking(block)]
    return [block for block in content if not isinstance(block, Reasoning)]
