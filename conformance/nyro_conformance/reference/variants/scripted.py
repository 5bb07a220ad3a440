"""Faults that are written as data, in `faults/*.toml`.

An edit is a list: an operation, a path, and its argument if it has one. A path is a JSON pointer in which a step may
also be `*`, an index from the end such as `-1`, `KEY=VALUE` for each item that has that value (the key may be dotted,
and the value a glob), or `KEY=VALUE#N` for the Nth of those. An edit whose path finds nothing does nothing.

    ["remove", PATH]          ["set", PATH, VALUE]      ["null", PATH]          ["rename", PATH, KEY]
    ["insert", PATH, VALUE]   ["append", PATH, VALUE]   ["repeat", PATH]        ["swap", PATH, PATH]
    ["copy", FROM, TO]        ["bytes", OLD, NEW]
"""

import tomllib
from collections.abc import Iterator
from copy import deepcopy
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from nyro_conformance.pointers import dig
from nyro_conformance.reference.variants.variant import Edit, Variant, edited
from nyro_ir.jsonio import JsonObject
from nyro_ir.protocol import Protocol

_Place = tuple[Any, Any]
"""A list or an object, and an index or a key in it."""


def faults() -> Iterator[Variant]:
    for path in sorted(Path(__file__).with_name("faults").glob("*.toml")):
        for name, entry in tomllib.loads(path.read_text("utf-8")).items():
            rule, on, kind = entry.pop("rule"), entry.pop("on"), entry.pop("kind", None)
            edits: dict[str, Any] = {message: _script(steps) for message, steps in entry.items()}
            yield Variant(name, edited(**edits), rule, on, kind)


def _script(steps: list[list[Any]]) -> Edit:
    def edit(_: Protocol, message: JsonObject) -> None:
        for operation, path, *argument in steps:
            if operation == "bytes":
                message.setdefault("bytes", []).append([path, *argument])
                continue
            # From the end, so that an index is not moved by the edit before it.
            for place in reversed(_places(message, path, create=operation in ("set", "null"))):
                _apply(operation, place, deepcopy(argument[0]) if argument else None, message)

    return edit


def _apply(operation: str, place: _Place, argument: Any, message: JsonObject) -> None:
    holder, key = place
    match operation:
        case "remove":
            del holder[key]
        case "set" | "null":
            holder[key] = argument
        case "rename":
            holder[argument] = holder.pop(key)
        case "insert":
            holder.insert(key, argument)
        case "append":
            holder[key] += argument if type(holder[key]) is str else [argument]
        case "repeat":
            holder.insert(key, deepcopy(holder[key]))
        case "swap":
            for other, other_key in _places(message, argument)[:1]:
                holder[key], other[other_key] = other[other_key], holder[key]
        case "copy":
            for other, other_key in _places(message, argument, create=True):
                other[other_key] = deepcopy(holder[key])
        case _:
            raise ValueError(f"no such operation: {operation}")


def _places(message: JsonObject, path: str, *, create: bool = False) -> list[_Place]:
    *steps, last = path.split("/")[1:]
    holders: list[Any] = [message]
    for step in steps:
        holders = [holder[key] for holder in holders for key in _keys(holder, step)]
    return [
        (holder, key)
        for holder in holders
        for key in ([last] if create and type(holder) is dict and last != "*" else _keys(holder, last))
    ]


def _keys(holder: Any, step: str) -> list[Any]:
    if type(holder) is dict:
        return [key for key in holder if step in ("*", key)]
    if type(holder) is not list:
        return []
    indexes = list(range(len(holder)))
    if "=" in step:
        key, _, rest = step.partition("=")
        value, _, step = rest.partition("#")
        member = [int(name) if name.isdigit() else name for name in key.split(".") if name]
        found = ((index, dig(holder[index], *member)) for index in indexes)
        indexes = [index for index, item in found if item is not None and fnmatchcase(str(item), value)]
    if step in ("", "*"):
        return indexes
    return indexes[int(step) :][:1] if step.lstrip("-").isdigit() else []
