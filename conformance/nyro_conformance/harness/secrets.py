"""Keeping keys out of all that is recorded or printed."""

import os
import re
from collections.abc import Mapping

from nyro_conformance.harness.target import Target, fill

HIDDEN = "[hidden]"
_KEPT = (
    "content-type",
    "content-encoding",
    "date",
    "retry-after",
    "retry-after-ms",
    "anthropic-version",
    "anthropic-beta",
)
_SECRET_NAME = re.compile(
    r"(?<![a-z])(?:api|access|master)?key|token|secret|auth|passw|credential|cookie", re.IGNORECASE
)
_KEY_IN_QUERY = re.compile(r"([?&][\w-]*(?:key|token)=)[^&\s\"']+", re.IGNORECASE)
_KEY_IN_LOG = re.compile(r"(?<=Bearer )[\w.~+/=-]{8,}|\bsk-[\w-]{8,}|\bAIza[\w-]{20,}")
_SHORTEST = 8
"""A shorter value is a placeholder or a switch, and hiding it would garble ordinary words."""


def kept_headers(headers: Mapping[str, str]) -> dict[str, str]:
    """Only the headers that the judge reads are recorded, since any other may hold a key."""
    return {name.lower(): value for name, value in headers.items() if name.lower() in _KEPT}


def without_key(path: str) -> str:
    return _KEY_IN_QUERY.sub(rf"\1{HIDDEN}", path)


class Secrets:
    """The keys that a gateway could echo: its own, and those in its environment and its target file."""

    def __init__(self, target: Target) -> None:
        given = [*target.env.items(), *(pair for one in target.upstreams.values() for pair in one.headers.items())]
        named = [*os.environ.items(), *((name, fill(value, {})) for name, value in given)]
        values = {value.removeprefix("Bearer ") for name, value in named if _SECRET_NAME.search(name)}
        values.add(target.api_key() or "")
        self._values = sorted((value for value in values if len(value) >= _SHORTEST), key=len, reverse=True)

    def hide_in_log(self, text: str) -> str:
        for value in self._values:
            text = text.replace(value, HIDDEN)
        return _KEY_IN_LOG.sub(HIDDEN, without_key(text))

    def hide_in_body(self, body: bytes, source: bytes) -> bytes:
        """What is also in `source`, the message that the body was translated from, is content."""
        for value in map(os.fsencode, self._values):
            if value in body and value not in source:
                body = body.replace(value, HIDDEN.encode())
        return body
