"""Gemini reads its JSON as protocol buffers do, so one message has several spellings."""

import re
from collections.abc import Iterator
from typing import Any

from nyro_ir.jsonio import JsonObject

_SNAKE = re.compile(r"(?<=[a-z0-9])_([a-z])")


def camel(message: Any) -> JsonObject:
    """A message with its own keys in camelCase. What they hold is left alone, since it may be the user's data."""
    if type(message) is not dict:
        return {}
    return {_SNAKE.sub(lambda match: match[1].upper(), key): value for key, value in message.items()}


def repeated(message: JsonObject, key: str, pointer: str = "") -> Iterator[tuple[str, JsonObject]]:
    """The messages of a repeated field, each with its JSON pointer. A single one needs no list around it."""
    value = message.get(key)
    if type(value) is dict:
        yield f"{pointer}/{key}", camel(value)
    elif type(value) is list:
        yield from ((f"{pointer}/{key}/{index}", camel(entry)) for index, entry in enumerate(value))
