"""How a protocol's vendor answers the request that it gets."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class UpstreamHabits:
    pass
