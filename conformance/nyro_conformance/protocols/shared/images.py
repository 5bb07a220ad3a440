"""The type of an image, by its first bytes."""

import re
from base64 import urlsafe_b64decode

_SIGNATURES = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF.{4}WEBP",
}


def type_of_image(encoded: str) -> str | None:
    """None if the base64 is of no format that the APIs take."""
    try:
        start = urlsafe_b64decode(encoded[:16])
    except ValueError:
        return None
    return next((name for name, signature in _SIGNATURES.items() if re.match(signature, start, re.DOTALL)), None)
