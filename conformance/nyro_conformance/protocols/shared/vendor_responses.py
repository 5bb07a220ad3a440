"""What the responses of several vendors have in common."""

from typing import TypeGuard

from msgspec.structs import replace

from nyro_ir.content import ContentBlock, Thinking

OPENAI_STOCK_MEMBERS = {"created": 1767225600}
"""A fixed time, so that generated files do not change."""


def without_thinking_text(content: list[ContentBlock]) -> list[ContentBlock]:
    return [
        replace(block, thinking="", hints=None) if type(block) is Thinking and block.thinking else block
        for block in content
    ]


def is_blank_thinking(block: ContentBlock) -> TypeGuard[Thinking]:
    return type(block) is Thinking and not block.thinking
