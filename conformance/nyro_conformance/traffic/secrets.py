"""Keys, cookies and account ids in recorded traffic, and their removal."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import parse_qsl

from nyro_conformance.pointers import dig, nodes, objects, string
from nyro_conformance.traffic.entries import Entry
from nyro_conformance.transcript import parsed
from nyro_ir.jsonio import JsonObject

REMOVED = "REMOVED"
_SECRET_MEMBER = re.compile(
    r"(?:x[_-])?(?:\w+[_-])?api[_-]?key|authorization(?:_token)?|(?:access|refresh|auth)_?token|client_?secret|password|cookie",
    re.IGNORECASE,
)
_ACCOUNT_MEMBERS = (
    "user",
    "user_id",
    "safety_identifier",
    "organization",
    "organization_id",
    "project_id",
    "account_id",
)
_ACCOUNT_HOLDERS = ((), ("metadata",), ("labels",), ("response",), ("response", "metadata"))
"""Anywhere else, a member with such a name is the conversation's own data."""
_SECRET_HEADER = re.compile(
    r"auth|key|token(?!s)|secret|password|credential|cookie|signature|organi[sz]ation|project|account|workspace|user-id"
)
_HEADER_PIECES = re.compile(r"[^\s;,=]+")
_COOKIE_VALUES = re.compile(
    r"(?:^|[;,])\s*(?!(?:domain|path|expires|samesite|max-age)=)[^=;,]+=([^;,]+)", re.IGNORECASE
)
_KEYS = re.compile(
    r"""
    (?:(?<![\w+/-])|(?<=\\[nrt]))(?:sk-[\w*-]{16,}|AIza[\w-]{30,}|ya29\.[\w.-]{20,}|(?:gsk|hf|ghp|gho|github_pat)_\w{20,}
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
        self._values = sorted(filter(_is_distinctive, set(_credentials(entry))), key=lambda value: (-len(value), value))

    def from_text(self, text: str) -> str:
        for value in self._values:
            text = text.replace(value, REMOVED)
        return _IN_URL.sub(lambda match: (match[1] or match[2]) + REMOVED, _KEYS.sub(REMOVED, text))

    def from_strings(self, value: Any) -> Any:
        if type(value) is dict:
            return {self.from_text(key): self.from_strings(member) for key, member in value.items()}
        if type(value) is list:
            return list(map(self.from_strings, value))
        return self.from_text(value) if type(value) is str else value

    def from_body(self, body: Any) -> Any:
        """Also empties the members that are meant for a key or an account."""
        cleaned = self.from_strings(body)
        for holder, key in list(_secret_members(cleaned)):
            holder[key] = REMOVED
        return cleaned


def _is_distinctive(value: str) -> bool:
    """Removing a placeholder wherever it occurs would garble ordinary words."""
    return len(value) >= (16 if value.isalpha() else 8)


def _secret_members(body: Any) -> Iterator[tuple[JsonObject, str]]:
    for path in _ACCOUNT_HOLDERS:
        yield from ((dig(body, *path), key) for key in _ACCOUNT_MEMBERS if string(body, *path, key))
    for tool in objects(body, "tools") + objects(body, "response", "tools"):
        # What the vendor is to send to an MCP server.
        if type(headers := tool.get("headers")) is dict:
            yield from ((headers, name) for name in headers if string(headers, name))
    for _, node in nodes(body):
        if type(node) is dict:
            yield from (
                (node, key) for key in node if string(node, key) and len(key) < 64 and _SECRET_MEMBER.fullmatch(key)
            )


def _credentials(entry: Entry) -> Iterator[str]:
    named = [pair for message in (entry.request, entry.reply) if message for pair in message.headers.items()]
    named += parse_qsl(entry.request.path.partition("?")[2]) if entry.request else []
    for name, value in named:
        if "cookie" in name:
            yield from (piece.strip() for piece in _COOKIE_VALUES.findall(value))
        elif _SECRET_HEADER.search(name.lower()) and not name.startswith((":", "www-", "access-control-")):
            yield from _HEADER_PIECES.findall(value)
    if entry.request:
        yield from (holder[key] for holder, key in _secret_members(parsed(entry.request.body)))
