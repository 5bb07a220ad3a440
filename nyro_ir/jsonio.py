"""JSON in and out, within the package's limits."""

import json
import math
from collections.abc import Iterable
from functools import lru_cache
from gc import get_referents
from typing import Any

import msgspec

from nyro_ir.exceptions import DecodeError

JsonObject = dict[str, Any]
Body = bytes | bytearray | memoryview | str | JsonObject | list[Any]

MAX_BYTES = 64 * 1024 * 1024
MAX_DEPTH = 256
_TOO_DEEP = f"JSON is nested deeper than the limit of {MAX_DEPTH} levels"
_PLAIN = frozenset((str, int, bool, type(None)))

_decode = msgspec.json.Decoder().decode
_encode = msgspec.json.Encoder().encode


def loads(raw: bytes | str) -> Any:
    """Parse JSON text, or raise `DecodeError`."""
    size = len(raw)
    if size > MAX_BYTES:
        raise DecodeError(f"the body is larger than the limit of {MAX_BYTES >> 20} MiB")
    try:
        try:
            value = _decode(raw)
        except (msgspec.DecodeError, UnicodeError):
            # msgspec refuses a lone surrogate escape, which is legal JSON, and a BOM. `copy` points at a NaN.
            text = raw.removeprefix("\ufeff") if isinstance(raw, str) else raw.decode("utf-8-sig")
            value = copy(json.loads(text))
    except RecursionError:
        raise DecodeError(_TOO_DEEP) from None
    except UnicodeError as error:
        raise DecodeError(f"not valid UTF-8: {error}") from None
    except ValueError as error:
        raise DecodeError(f"not valid JSON: {error}") from None
    if size > 2 * MAX_DEPTH:
        _check_depth(value)
    return value


def dumps(value: Any) -> bytes:
    """Compact UTF-8 JSON."""
    try:
        return _encode(value)
    except UnicodeEncodeError:
        # A lone surrogate has no UTF-8 form; its backslash form is the JSON escape.
        return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode("utf-8", "backslashreplace")


def dumps_text(value: Any) -> str:
    return dumps(value).decode()


def pretty(value: Any) -> bytes:
    """Indented UTF-8 JSON with a final newline, for files and terminals."""
    try:
        # Several times faster than `indent`, which Python does not do in C.
        return msgspec.json.format(json.dumps(value, ensure_ascii=False).encode()) + b"\n"
    except (UnicodeEncodeError, msgspec.DecodeError):
        return json.dumps(value, ensure_ascii=False, indent=2).encode("utf-8", "backslashreplace") + b"\n"


def private_copy(body: Body) -> Any:
    """The body as a JSON value that shares nothing with the caller's, since decoders take it apart."""
    if isinstance(body, (bytes, str)):
        return loads(body)
    if isinstance(body, bytearray | memoryview):
        return loads(bytes(body))
    return copy(body)


def copy(value: Any, depth: int = 1) -> Any:
    """A deep copy that refuses whatever JSON cannot hold."""
    copied: Any
    members: Iterable[tuple[Any, Any]]
    if is_object := isinstance(value, dict):
        copied, members = dict(value), value.items()
    elif isinstance(value, (list, tuple)):
        copied, members = list(value), enumerate(value)
    elif isinstance(value, (str, int)) or value is None or (isinstance(value, float) and math.isfinite(value)):
        return value
    else:
        raise DecodeError(f"{value if isinstance(value, float) else type(value).__name__} is not a JSON value")
    if depth > MAX_DEPTH:
        raise DecodeError(_TOO_DEEP)
    try:
        for key, item in members:
            if is_object and not isinstance(key, str):
                raise DecodeError("an object key must be a string")
            if type(item) not in _PLAIN:
                copied[key] = copy(item, depth + 1)
    except DecodeError as error:
        raise error.under(f"/{escape(str(key))}") from None
    return copied


def escape(key: str) -> str:
    """One key as a JSON pointer segment."""
    return key.replace("~", "~0").replace("/", "~1")


def fold_key(key: str) -> str:
    """The same for a key's camel case and its snake case."""
    return key.replace("_", "").lower()


@lru_cache(maxsize=1024)
def snake_case(key: str) -> str:
    return "".join(f"_{letter.lower()}" if letter.isupper() else letter for letter in key)


def _check_depth(value: Any) -> None:
    level = [value]
    for _ in range(MAX_DEPTH):
        # The members of all the lists and objects of one level, gathered in C.
        if not (level := get_referents(*level)):
            return
    if any(type(item) in (dict, list) for item in level):
        raise DecodeError(_TOO_DEEP)
