"""What the self-test needs to damage or harmlessly rewrite a protocol's messages."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Variants:
    pass
