"""Choices that depend on the model or the client rather than on the protocol."""

from typing import Literal

import msgspec


class EncodeOptions(msgspec.Struct, frozen=True, kw_only=True):
    """How `encode_request` translates. A same-protocol encode ignores them, unless `repair` is set."""

    default_max_tokens: int = 4096
    """Anthropic needs a limit. A thinking budget is added to this one."""
    anthropic_thinking: Literal["budget", "adaptive"] | None = None
    """None is a budget, unless the model refuses one."""
    gemini_thinking: Literal["budget", "level"] | None = None
    """None is a budget, unless an effort goes to a model that is known to have levels."""
    drop_sampling: bool | None = None
    """Leave out `temperature` and `top_p`. None leaves out what the model refuses."""
    gemini_placeholder_signature: bool = True
    """Sign unsigned calls with the placeholder that Gemini 3 accepts."""
    repair: bool = False
    """Repair a same-protocol request too, and drop other vendors' signatures from it. It is then no longer exact."""
    fit_to_model: bool = True
    """Read what the request's model refuses from the table of models. If not, every model is an unknown one."""


DEFAULT_OPTIONS = EncodeOptions()
