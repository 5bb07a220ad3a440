"""Generated messages of a protocol, written with no codec."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Samples:
    pass
