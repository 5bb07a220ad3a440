"""Ids that a wire left out, and ids and names that a target would refuse. All of it is deterministic."""

import re
from collections.abc import Container
from zlib import crc32

_ILLEGAL = re.compile(r"[^a-zA-Z0-9_-]")


def digest(text: str) -> str:
    return crc32(text.encode("utf-8", "surrogatepass")).to_bytes(4).hex()


def mint(prefix: str, seed: str | None, number: int) -> str:
    """`seed` is the answer's id, which keeps the ids of one conversation's turns apart."""
    return f"{prefix}_{digest(seed or '')}n{number}"


def legal(text: str, limit: int, taken: Container[str]) -> str:
    """A stand-in that every protocol takes. The digest keeps apart texts that differ only in what was cut."""
    stem = _ILLEGAL.sub("_", text)
    stem = stem if stem[:1].isalpha() else f"x{stem}"
    suffix = digest(text)
    candidate, attempt = f"{stem[: limit - 9]}_{suffix}", 1
    while candidate in taken:
        attempt += 1
        tail = f"_{suffix}_{attempt}"
        candidate = stem[: limit - len(tail)] + tail
    return candidate
