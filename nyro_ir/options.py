"""Choices that depend on the model or the client rather than on the protocol."""

from typing import Literal

import msgspec


class EncodeOptions(msgspec.Struct, frozen=True, kw_only=True):
    """How `encode_request` translates. A same-protocol encode ignores them, unless `repair` is set."""

    default_max_tokens: int = 4096
    """Anthropic needs a limit. A thinking budget is added to this one."""
    anthropic_thinking: Literal["budget", "adaptive"] = "budget"
    gemini_thinking: Literal["budget", "level"] = "budget"
    drop_sampling: bool = False
    """Leave out `temperature` and `top_p`, which some models refuse."""
    gemini_placeholder_signature: bool = True
    """Sign unsigned calls with the placeholder that Gemini 3 accepts."""
    repair: bool = False
    """Repair a same-protocol request too, and drop other vendors' signatures from it. It is then no longer exact."""


DEFAULT_OPTIONS = EncodeOptions()
