"""What a target's API refuses beyond the shape of its JSON."""

import re

import msgspec

WORD = r"[a-zA-Z0-9_-]"


class Limits(msgspec.Struct, frozen=True):
    tool_name: re.Pattern[str]
    call_id: re.Pattern[str]
    max_temperature: int
    max_stops: int | None
    min_output_tokens: int
    instructions_in_turns: bool
    """System messages may stand among the others."""
    media_in_results: bool
    custom_tools: bool
    empty_text: bool
    """A message may be an empty string."""
    blank_text: bool
    """A text may be only whitespace."""
