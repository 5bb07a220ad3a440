"""JSON values as the wire has them, read with no codec and no trust in their shape."""

from collections.abc import Iterator
from typing import Any

from nyro_ir.jsonio import JsonObject, escape


def dig(value: Any, *path: str | int) -> Any:
    """The value at a path, or None."""
    for step in path:
        if type(value) is dict:
            value = value.get(step)
        elif type(value) is list and type(step) is int and 0 <= step < len(value):
            value = value[step]
        else:
            return None
    return value


def objects(value: Any, *path: str | int) -> list[JsonObject]:
    """The objects in the list at a path."""
    items = dig(value, *path)
    return [item for item in items if type(item) is dict] if type(items) is list else []


def string(value: Any, *path: str | int) -> str:
    found = dig(value, *path)
    return found if type(found) is str else ""


def integer(value: Any, *path: str | int) -> int | None:
    found = dig(value, *path)
    return int(found) if type(found) is int or (type(found) is float and found.is_integer()) else None


def nodes(value: Any, pointer: str = "") -> Iterator[tuple[str, Any]]:
    """A value and all within it, in the order of the text, each with its JSON pointer."""
    waiting = [(pointer, value)]
    while waiting:
        pointer, value = node = waiting.pop()
        yield node
        if type(value) is dict:
            for key in reversed(value):
                step = escape(key) if "/" in key or "~" in key else key
                waiting.append((f"{pointer}/{step}", value[key]))
        elif type(value) is list:
            for index in range(len(value) - 1, -1, -1):
                waiting.append((f"{pointer}/{index}", value[index]))


def objects_within(value: Any) -> Iterator[JsonObject]:
    """The objects at any depth, the value itself included, in no set order."""
    waiting = [value]
    while waiting:
        value = waiting.pop()
        if type(value) is dict:
            yield value
            waiting += value.values()
        elif type(value) is list:
            waiting += value


def same_json(one: Any, other: Any) -> bool:
    """As `==`, except that `true` is not `1`."""
    if type(one) is dict and type(other) is dict:
        return one.keys() == other.keys() and all(same_json(item, other[key]) for key, item in one.items())
    if type(one) is list and type(other) is list:
        return len(one) == len(other) and all(map(same_json, one, other))
    return bool(one == other) and (type(one) is bool) == (type(other) is bool)


def keys_of(value: Any) -> list[Any]:
    """The keys of an object, the indexes of a list, and nothing for any other value."""
    if type(value) is dict:
        return list(value)
    return list(range(len(value))) if type(value) is list else []
