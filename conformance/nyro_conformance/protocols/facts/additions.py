"""What it means when a request has something that the gateway's client did not send."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Additions:
    """For the fields that no rule on meaning looks at, by wire path. A null, and what is empty, is always a default."""

    defaults: Mapping[str, tuple[Any, ...]]
    """The values that change nothing for the client. Of an object or a list, any part of such a value is one too."""
    needed_by_translations: Mapping[str, tuple[Any, ...]]
    """The values that spell out what other protocols do by default."""
    steers_model: Callable[[str, Any], bool]
    """Whether a field with this value changes what the model reads or writes, or its price."""
    unlocked_by_flags: Mapping[str, tuple[str, ...]]
    """The start of each beta flag, and the starts of the keys and type names that it unlocks."""
