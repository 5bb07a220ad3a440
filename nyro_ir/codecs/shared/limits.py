"""What a target's API refuses beyond the shape of its JSON."""

import re
from typing import NamedTuple

WORD = r"[a-zA-Z0-9_-]"


class Limits(NamedTuple):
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
