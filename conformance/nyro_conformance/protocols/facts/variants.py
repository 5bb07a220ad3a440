"""What the self-test needs to damage or harmlessly rewrite a protocol's messages."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


def name_of(function: Callable[..., object]) -> str:
    """A variant is named for its function."""
    return function.__name__.replace("_", "-")


@dataclass(frozen=True, kw_only=True)
class Variants:
    faults: Path | None
    """A folder of TOML files with the faults that break its API's rules and its stream's grammar."""
