"""The API reads its own keys in camel case and in snake case."""

import re
from collections.abc import Callable
from typing import Any

_USERS_DATA = frozenset(
    {"args", "response", "parametersJsonSchema", "responseJsonSchema", "labels", "default", "example", "partMetadata"}
)
"""The members whose keys are the user's."""


def camel(key: str) -> str:
    return re.sub("(?<=[a-z])_([a-z])", lambda match: match[1].upper(), key)


def in_camel_case(value: Any) -> Any:
    return respelt(value, lambda key, _: camel(key))


def respelt(value: Any, spell: Callable[[str, int], str], depth: int = 0) -> Any:
    """A message with the API's own keys spelt anew, each by its name and its depth."""
    if type(value) is list:
        return [respelt(item, spell, depth) for item in value]
    if type(value) is not dict:
        return value
    result = {}
    for key, item in value.items():
        if key == "properties" and type(item) is dict:
            item = {name: respelt(schema, spell, depth + 1) for name, schema in item.items()}
        elif camel(key) not in _USERS_DATA:
            item = respelt(item, spell, depth + 1)
        result[spell(key, depth)] = item
    return result
