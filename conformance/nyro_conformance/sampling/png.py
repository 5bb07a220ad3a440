"""Real images, since gateways decode them."""

import struct
import zlib
from base64 import b64encode

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_ONE_RGB_PIXEL = struct.pack(">IIBBBBB", 1, 1, 8, 2, 0, 0, 0)


def png(colour: int) -> str:
    """One pixel, in base64."""
    pixels = zlib.compress(colour.to_bytes(4), 0)
    chunks = _chunk(b"IHDR", _ONE_RGB_PIXEL) + _chunk(b"IDAT", pixels) + _chunk(b"IEND", b"")
    return b64encode(_SIGNATURE + chunks).decode()


def _chunk(kind: bytes, data: bytes) -> bytes:
    return len(data).to_bytes(4) + kind + data + zlib.crc32(kind + data).to_bytes(4)
