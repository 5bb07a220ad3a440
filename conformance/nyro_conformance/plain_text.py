"""Text from a gateway, made safe to show."""


def printable(text: str) -> str:
    """Control and direction characters are spelt out, so that they can neither move the cursor nor hide."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)


def clip(text: str, width: int) -> str:
    return text if len(text) <= width else text[:width] + "…"
