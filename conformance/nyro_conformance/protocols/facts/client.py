"""What a protocol's official SDK sends, and how its users carry a conversation on."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class ClientHabits:
    pass
