"""Content that may be spelt as a string or as a list of parts."""

from collections.abc import Callable
from typing import Any

from nyro_ir.codecs.shared.reading import each, hints, wrong_type
from nyro_ir.content import ContentBlock, Text
from nyro_ir.jsonio import JsonObject
from nyro_ir.node import Node
from nyro_ir.protocol import Protocol

LIST = "list"
"""The hint for a lone text that was written as a list."""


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
    if (
        len(parts) == 1
        and not as_list
        and len(parts[0]) == 2
        and parts[0].get("type") in ("text", "input_text", "output_text")
    ):
        text: str = parts[0]["text"]
        return text
    return parts
