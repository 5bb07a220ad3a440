"""Where a protocol's schemas come from, and what `drift` must know to say where something new belongs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from nyro_ir.jsonio import JsonObject

ReadFile = Callable[[str], bytes]
"""Gives a file of the installed package."""


class LayoutChanged(Exception):
    """An SDK lacks something that its schemas are derived from. The text says what."""


@dataclass(frozen=True, kw_only=True)
class Declarations:
    """The declarations from which one file of a snapshot is derived."""

    schema_name: str
    """That file's name, without `.json`."""
    is_beta: bool
    file: str
    read_definitions: Callable[[bytes], JsonObject] | None
    """From that file to JSON Schemas by name, with the keywords of a snapshot. None if the file is TypeScript."""
    roots: Mapping[str, str]
    """The SDK's type for each kind of message. The corrections supply the kinds that it has no type for."""
    also: tuple[str, ...]
    """Types that only the corrections or `rebuild_request` refer to."""
    prefix: str
    """Taken off the names of its types."""
    rebuild_request: Callable[[JsonObject, ReadFile], str] | None
    """Where the SDK declares no type for a request's body, this adds one to the definitions, and gives its name."""


@dataclass(frozen=True, kw_only=True)
class SdkSource:
    package: str
    registry: Literal["npm", "pypi"]
    declarations: tuple[Declarations, ...]
    corrections: Path
    """A TOML file of where the wire differs from the SDK's types. `sdk/corrections.py` has its notation."""
    stop_reason_keys: tuple[str, ...]
    """The last keys of the path of a stop reason."""
    usage_key: str
    block_keys: tuple[str, ...]
    """The members that hold a content block, or a list of them."""
    setting_holders: tuple[str, ...]
    """The members of a request that hold further settings."""
    tools_key: str
    tool_choice_key: str
    client_tools: tuple[str, ...]
    """The steps below `tools_key` to the tools that the client runs: a key, or a tag in brackets."""
    hosted_tools_home: str
    """Where the IR keeps every other tool."""
