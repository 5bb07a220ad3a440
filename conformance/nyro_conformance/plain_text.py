"""Text from a gateway or a user, made safe to show."""

from collections.abc import Iterable
from difflib import get_close_matches


def printable(text: str) -> str:
    """Control and direction characters are spelt out, so that they can neither move the cursor nor hide."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)


def clip(text: str, width: int) -> str:
    return text if len(text) <= width else text[:width] + "…"


def suggestion(mistyped: str, names: Iterable[str]) -> str:
    """To end a sentence with. Empty if no name is close."""
    return "".join(f"; did you mean {near!r}?" for near in get_close_matches(mistyped, list(names), 1))
