"""Text from a gateway, made safe for a terminal."""


def printable(text: str) -> str:
    """Control and direction characters are spelt out, so that they can neither move the cursor nor hide."""
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)
