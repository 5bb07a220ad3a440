"""How a protocol's responses tell of their end, their token counts and errors."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class ResponseFacts:
    pass
