"""A recorded body, from the forms in which recorders store one to the bytes that the application saw."""

import base64
import binascii
import re
import zlib
from collections.abc import Mapping
from typing import Any

from nyro_conformance.traffic.entries import Damage
from nyro_conformance.traffic.sse_text import is_sse_text
from nyro_ir.exceptions import DecodeError
from nyro_ir.jsonio import MAX_BYTES, copy, dumps

_GZIP = b"\x1f\x8b"
_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS
_FRAMES_AS_TEXT = re.compile(r"\0.{0,60}?-type\x07", re.DOTALL)


def body_bytes(value: Any, headers: Mapping[str, str]) -> bytes:
    """`value` is text, bytes, or JSON that the recorder has parsed."""
    if value is None:
        return b""
    if type(value) is str:
        if _FRAMES_AS_TEXT.match(value):
            raise Damage("a stream of binary frames was stored as text, which damages it; store it as base64")
        # A lone surrogate can only have stood in a JSON string, as this escape.
        return value.encode("utf-8", "backslashreplace")
    if type(value) is bytes:
        return _decompressed(value, headers.get("content-encoding", "").lower())
    try:
        return dumps(copy(value))
    except DecodeError as error:
        raise Damage(f"a body is not JSON: {error}") from None


def from_base64(text: Any) -> bytes:
    try:
        return base64.b64decode("".join(str(text).split()), validate=True)
    except (binascii.Error, ValueError):
        raise Damage("a body is not the base64 that it claims to be") from None


def _decompressed(data: bytes, encoding: str) -> bytes:
    # Most recorders keep the header even when they store the body decoded.
    if not data.startswith(_GZIP) and (encoding in ("", "identity", "gzip") or _is_plain(data)):
        return data
    if not data.startswith(_GZIP) and encoding != "deflate":
        raise Damage(f"a body is compressed with {encoding!r}; record it decoded, or with gzip")
    pieces: list[bytes] = []
    room = MAX_BYTES + 1
    # A server that flushes each event may send it as a gzip member of its own.
    inflater = zlib.decompressobj(_GZIP_OR_ZLIB)
    view, position = memoryview(data), 0
    try:
        while position < len(data) and room:
            if inflater.eof:
                inflater = zlib.decompressobj(_GZIP_OR_ZLIB)
            piece = view[position : position + 4096]
            pieces.append(inflater.decompress(piece, room))
            room -= len(pieces[-1])
            position += len(piece) - len(inflater.unused_data)
    except zlib.error as error:
        raise Damage(f"a compressed body is damaged: {error}") from None
    if not room:
        raise Damage(f"a compressed body is larger than the limit of {MAX_BYTES >> 20} MiB")
    return b"".join(pieces)


def _is_plain(data: bytes) -> bool:
    return not data or data.lstrip().startswith((b"{", b"[", b"<")) or is_sse_text(data)
