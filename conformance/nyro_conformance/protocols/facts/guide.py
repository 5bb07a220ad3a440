"""What the maker of a protocol's best-known agent has published that a gateway must do for it."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any


@dataclass(frozen=True, kw_only=True)
class GatewayGuide:
    """Most of it holds only where the upstream speaks the same protocol."""

    request_headers: tuple[str, ...]
    """Globs of those that are forwarded unchanged."""
    exempt_headers: tuple[str, ...]
    """Those among them that have rules of their own, or mean nothing to an upstream."""
    response_headers: tuple[str, ...]
    """Globs of those that are returned unchanged."""
    attribution_start: str
    """How the block begins that the agent puts before its instructions, and that the vendor takes out."""
    instruction_blocks: Callable[[Any], list[str]]
    """The texts of a body's instructions, if they are a list of blocks."""
    is_ping: Callable[[Any], bool]
    """Whether an event only keeps the stream alive."""
    response_id: Callable[[Any], str]
    """Of a body or of a stream's first event. The agent joins the model's messages that share one."""
    statuses_read_by_wording: tuple[int, ...]
    """At these errors the agent looks in the message for a capability to do without."""
    overflow_words: re.Pattern[str]
    """The agent compacts its history only at an error that has these."""

    def forwarded(self, request_headers: Mapping[str, str]) -> dict[str, str]:
        matching = _matching(request_headers, self.request_headers)
        return {name: value for name, value in matching.items() if name not in self.exempt_headers}

    def returned(self, response_headers: Mapping[str, str]) -> dict[str, str]:
        return _matching(response_headers, self.response_headers)

    def is_attribution(self, text: str) -> bool:
        return text.startswith(self.attribution_start) and "\n" not in text.strip()


def _matching(headers: Mapping[str, str], globs: Iterable[str]) -> dict[str, str]:
    return {name: value for name, value in headers.items() if any(fnmatchcase(name, glob) for glob in globs)}
