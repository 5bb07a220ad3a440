"""Gemini reads its JSON as protocol buffers do, so one message has several spellings."""

from collections.abc import Iterator
from typing import Any

from nyro_conformance.pointers import dig
from nyro_conformance.schemas.walk import camel as camel_key
from nyro_ir.jsonio import JsonObject, escape


def camel(message: Any) -> JsonObject:
    """A message with its own keys in camelCase. What they hold is left alone, since it may be the user's data."""
    if type(message) is not dict:
        return {}
    return {camel_key(key): value for key, value in message.items()}


def repeated(message: JsonObject, key: str, pointer: str = "") -> Iterator[tuple[str, JsonObject]]:
    """The messages of a repeated field, each with its JSON pointer. A single one needs no list around it."""
    value = message.get(key)
    if type(value) is dict:
        yield f"{pointer}/{key}", camel(value)
    elif type(value) is list:
        yield from ((f"{pointer}/{key}/{index}", camel(entry)) for index, entry in enumerate(value))


def as_spelled(pointer: str, body: Any) -> str:
    """A pointer whose keys are in camelCase, in the spelling that the body has."""
    steps = []
    for step in pointer.split("/")[1:]:
        key = step.replace("~1", "/").replace("~0", "~")
        if type(body) is dict:
            if key not in body:
                key = next((other for other in body if camel_key(other) == key), key)
            body = body.get(key)
        elif key.isdecimal():
            body = dig(body, int(key))
        steps.append(escape(key))
    return "".join(f"/{step}" for step in steps)
