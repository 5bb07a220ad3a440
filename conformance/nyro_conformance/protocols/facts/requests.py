"""What a protocol's requests can hold, and within which limits."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class RequestFacts:
    pass
