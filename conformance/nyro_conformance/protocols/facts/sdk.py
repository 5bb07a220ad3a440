"""Where a protocol's schemas come from."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class SdkSource:
    pass
