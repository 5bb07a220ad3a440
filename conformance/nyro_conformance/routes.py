"""Routes and modes, and the HTTP paths by which a protocol is known."""

from collections.abc import Iterable
from enum import StrEnum
from fnmatch import fnmatchcase
from typing import NamedTuple
from urllib.parse import unquote

from nyro_ir.protocol import ANTHROPIC, CHAT, GEMINI, RESPONSES, Protocol


class Mode(StrEnum):
    JSON = "json"
    STREAM = "stream"


class Route(NamedTuple):
    client: Protocol
    upstream: Protocol

    def __str__(self) -> str:
        return f"{self.client}:{self.upstream}"

    @property
    def is_native(self) -> bool:
        """Nothing needs translating."""
        return self.client == self.upstream


FORMAT_1_PROTOCOLS = (CHAT, RESPONSES, ANTHROPIC, GEMINI)
"""What a case or a target file of format 1 means where it names no protocols. A later protocol must be asked for."""

ROUTES = tuple(Route(client, upstream) for client in Protocol for upstream in Protocol)

MODELS = {
    CHAT: "gpt-5-mini",
    RESPONSES: "gpt-5-mini",
    ANTHROPIC: "claude-sonnet-4-5",
    GEMINI: "gemini-3-flash-preview",
}
"""The model that stands for each protocol, where nobody has named one."""

_ENDINGS = {
    "/chat/completions": CHAT,
    "/responses": RESPONSES,
    "/messages": ANTHROPIC,
    ":generateContent": GEMINI,
    ":streamGenerateContent": GEMINI,
}


def protocol_at(path: str) -> Protocol | None:
    """Only the end of a path counts, since every host has a prefix of its own."""
    bare = unquote(path.partition("?")[0]).rstrip("/")
    return next((protocol for ending, protocol in _ENDINGS.items() if bare.endswith(ending)), None)


def matches(name: str, globs: Iterable[str]) -> bool:
    return any(fnmatchcase(name.lower(), glob.lower()) for glob in globs)
