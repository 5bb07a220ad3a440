"""How recorded traffic is known to be of a protocol."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Recognition:
    pass
