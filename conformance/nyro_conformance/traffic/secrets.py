"""Keys, cookies and account ids in recorded traffic, and their removal."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import parse_qsl

from nyro_conformance.traffic.entries import Entry

REMOVED = "REMOVED"
_SHORTEST = 8
"""A shorter value is a placeholder, and removing it would garble ordinary words."""
_SECRET_HEADER = re.compile(
    r"auth|key|token(?!s)|secret|password|credential|cookie|signature|organi[sz]ation|project|account|workspace|user-id"
)
_HEADER_PIECES = re.compile(r"[^\s;,=]+")
_COOKIE_VALUES = re.compile(
    r"(?:^|[;,])\s*(?!(?:domain|path|expires|samesite|max-age)=)[^=;,]+=([^;,]+)", re.IGNORECASE
)
_KEYS = re.compile(
    r"""
    (?<![\w+/-])(?:sk-[\w*-]{16,}|AIza[\w-]{30,}|ya29\.[\w.-]{20,}|(?:gsk|hf|ghp|gho|github_pat)_\w{20,}
        |(?:xai|pplx|csk|xox[abp])-[\w-]{20,}|A[KS]IA[A-Z0-9]{16}\b|eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]+
        |(?:org-|proj_|wrkspc_)(?=[a-z]*[A-Z0-9])[A-Za-z0-9]{16,})
    |(?<=Bearer[ ])(?=[a-z]*[A-Z0-9._-])[\w.~+/=-]{16,}
    |(?<=projects/)[\w-]+(?=/locations/)
    |(?<=project_number:)\d+
    """,
    re.VERBOSE | re.ASCII,
)
_IN_URL = re.compile(
    r"([?&][\w-]{0,40}(?:key|token|signature|credential|sig)=)[^&\s\"'\\]{8,}|(://[^/\s:@\"]{1,200}:)[^/\s@\"]{1,200}(?=@)",
    re.IGNORECASE,
)


class Secrets:
    """What the headers and the URL of one entry give away, and whatever else has the form of a key."""

    def __init__(self, entry: Entry) -> None:
        self._values: set[str] = set()
        for value in _credentials(entry):
            self.add(value)

    def add(self, value: str) -> None:
        if len(value) >= _SHORTEST and value != REMOVED:
            self._values.add(value)

    def from_text(self, text: str) -> str:
        for value in sorted((value for value in self._values if value in text), key=lambda value: (-len(value), value)):
            text = text.replace(value, REMOVED)
        return _IN_URL.sub(lambda match: (match[1] or match[2]) + REMOVED, _KEYS.sub(REMOVED, text))

    def from_json(self, value: Any) -> Any:
        if type(value) is dict:
            return {self.from_text(key): self.from_json(member) for key, member in value.items()}
        if type(value) is list:
            return list(map(self.from_json, value))
        return self.from_text(value) if type(value) is str else value


def _credentials(entry: Entry) -> Iterator[str]:
    named = [pair for message in (entry.request, entry.reply) if message for pair in message.headers.items()]
    named += parse_qsl(entry.request.path.partition("?")[2]) if entry.request else []
    for name, value in named:
        if "cookie" in name:
            yield from (piece.strip() for piece in _COOKIE_VALUES.findall(value))
        elif _SECRET_HEADER.search(name.lower()) and not name.startswith((":", "www-", "access-control-")):
            yield from _HEADER_PIECES.findall(value)
