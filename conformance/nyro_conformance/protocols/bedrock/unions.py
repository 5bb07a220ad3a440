"""Converse's unions. A block, a tool, a delta and an event are each an object of one key, which says what it is."""

from collections.abc import Iterator
from typing import Any

from nyro_conformance.pointers import dig
from nyro_conformance.protocols.shared.members import located
from nyro_ir.jsonio import JsonObject


def keys_set(union: Any) -> list[str]:
    return [key for key, value in union.items() if value is not None] if type(union) is dict else []


def kind_of(union: Any) -> str:
    """Empty unless exactly one member is set."""
    keys = keys_set(union)
    return keys[0] if len(keys) == 1 else ""


def of_kind(holder: Any, path: str, kind: str, pointer: str = "") -> Iterator[tuple[str, JsonObject]]:
    """The objects that the unions in a list have under one key, each after its pointer."""
    for place, union in located(holder, path, pointer):
        if type(member := dig(union, kind)) is dict:
            yield f"{place}/{kind}", member
