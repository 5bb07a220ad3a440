"""Content that may be spelt as a string or as a list of parts."""

import re
from collections.abc import Callable
from typing import Any

from nyro_ir.codecs.shared.reading import each, hints, keep, omitted, take_text, wrong_type
from nyro_ir.codecs.shared.writer import Writer, merge
from nyro_ir.content import ContentBlock, Text
from nyro_ir.jsonio import JsonObject
from nyro_ir.node import Node
from nyro_ir.protocol import Protocol

LIST = "list"
"""The hint for a lone text that was written as a list."""
_PIECES = "#pieces"
"""The key under which a block keeps the unknown keys of the parts that its text was joined from, by their number."""
_NUMBER = re.compile(r"[0-9]{1,9}")


def read_text(wire: JsonObject, origin: Protocol) -> Text:
    text = wire.get("text")
    if type(text) is str:
        del wire["text"]
        return Text(text)
    block = Text("")
    take_text(block, wire, "text", origin)
    return block


def read_content(
    wire: JsonObject, key: str, holder: Node, read: Callable[[JsonObject], ContentBlock], origin: Protocol
) -> list[ContentBlock]:
    """Content that the writer always sets."""
    if wire.get(key) is None:
        omitted(holder, origin, key, [])
        return []
    return read_parts(wire.pop(key), holder, read, origin, key)


def read_parts(
    value: Any, holder: Node, read: Callable[[JsonObject], ContentBlock], origin: Protocol, at: str
) -> list[ContentBlock]:
    if type(value) is str:
        return [Text(value)]
    if type(value) is not list:
        raise wrong_type("a string or an array", value, at)
    if len(value) == 1:
        hints(holder, origin).forms.append(LIST)
    return each(value, read, at)


def shortest(parts: list[JsonObject], *, as_list: bool) -> str | list[JsonObject]:
    """A lone part that is only text becomes a string."""
    if as_list or len(parts) != 1:
        return parts
    part = parts[0]
    if len(part) == 2 and "text" in part and part.get("type") in ("text", "input_text", "output_text"):
        text: str = part["text"]
        return text
    return parts


def texts_of(parts: object) -> list[str] | None:
    """None unless the value is a list of typed parts that all have a text."""
    if type(parts) is not list:
        return None
    texts = [part["text"] for part in parts if type(part) is dict and "type" in part and type(part.get("text")) is str]
    return texts if len(texts) == len(parts) else None


def keep_pieces(block: Node, parts: list[JsonObject], kind: str, origin: Protocol) -> None:
    for number, part in enumerate(parts):
        del part["text"]
        if part["type"] == kind:
            del part["type"]
        keep(block, part, origin, f"{_PIECES}/{number}")


def pieces_of(block: Node, text: str, writer: Writer, joiner: str = "") -> list[str]:
    """A text in the pieces that it came in, if it still fits them, or else in enough for their unknown keys."""
    sizes = block.hints.sizes if block.hints is not None and writer.is_native(block) else []
    pieces, start = [], 0
    for size in sizes:
        pieces.append(text[start : start + size])
        start += size + len(joiner)
    rests = block.extra.get(_PIECES) if writer.is_native(block) else None
    if joiner.join(pieces) == text and (pieces or not rests):
        return pieces
    if joiner and type(rests) is dict:
        return text.split(joiner, max((int(number) for number in rests if _NUMBER.fullmatch(number)), default=0))
    return [text]


def spread_pieces(parts: list[JsonObject], wire: JsonObject) -> JsonObject:
    """Hand the keys that `keep_pieces` kept from a finished object back to its parts."""
    rests = wire.pop(_PIECES, None)
    if type(rests) is dict:
        for number, part in enumerate(parts):
            merge(part, rests.get(str(number), {}))
    return wire
