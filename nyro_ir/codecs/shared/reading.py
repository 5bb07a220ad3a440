"""Taking a wire object apart. A reader removes the keys that it knows, and what is left stays with the node.

`at` is the path of a nested wire object below the node's own, such as "function".
"""

from collections.abc import Callable
from typing import Any, TypeVar

from nyro_ir.exceptions import DecodeError
from nyro_ir.jsonio import JsonObject
from nyro_ir.node import Hints, Node
from nyro_ir.protocol import Protocol

T = TypeVar("T")
N = TypeVar("N", bound=Node)

TYPE_NAMES: dict[type, str] = {
    str: "a string",
    int: "an integer",
    float: "a number",
    bool: "a boolean",
    dict: "an object",
    list: "an array",
    type(None): "null",
}


def wrong_type(expected: str, value: Any, *path: str) -> DecodeError:
    pointer = "".join(f"/{key}" for key in path if key)
    return DecodeError(f"expected {expected}, found {TYPE_NAMES[type(value)]}", pointer)


def as_written(error: DecodeError, body: Any) -> DecodeError:
    """Point into the body as it was sent. A reader may have seen a key in camel case, or an object as a list."""
    steps = []
    for step in error.pointer.split("/")[1:]:
        if type(body) is list:
            body = body[int(step)] if step.isdecimal() and int(step) < len(body) else None
        elif type(body) is dict and step not in body:
            if step == "0":
                continue
            step = next((key for key in body if key.replace("_", "") == step.lower()), step)
            body = body.get(step)
        elif type(body) is dict:
            body = body[step]
        steps.append(step)
    error.pointer = "".join(f"/{step}" for step in steps)
    return error


def take(wire: JsonObject, key: str, kind: type[T], at: str = "") -> T | None:
    """Remove an optional value. A null is left behind, to be kept as a hint."""
    value = wire.get(key)
    if value is None:
        return None
    if type(value) is not kind:
        raise wrong_type(TYPE_NAMES[kind], value, at, key)
    del wire[key]
    return value


def need(wire: JsonObject, key: str, kind: type[T], at: str = "") -> T:
    value = wire.pop(key, ...)
    if type(value) is kind:
        return value
    if value is ...:
        raise DecodeError(f"{TYPE_NAMES[kind]} is required", f"/{at}/{key}" if at else f"/{key}")
    raise wrong_type(TYPE_NAMES[kind], value, at, key)


def take_text(node: Node, wire: JsonObject, key: str, origin: Protocol, at: str = "") -> str:
    """A string that the writer always sets, and that some hosts leave out when it is empty."""
    text = take(wire, key, str, at)
    if text is None:
        omitted(node, origin, f"{at}/{key}" if at else key, "")
    return text or ""


def take_integer(node: Node, wire: JsonObject, key: str, origin: Protocol, at: str = "") -> int | None:
    """JSON Schema counts 5.0 as an integer. `at` is only for the pointer: the key is the node's own."""
    if type(value := wire.get(key)) is float and value.is_integer():
        hints(node, origin).pointed.append(key)
        wire[key] = int(value)
    return take(wire, key, int, at)


def take_any(wire: JsonObject, key: str) -> Any:
    return None if wire.get(key) is None else wire.pop(key)


def each(items: list[Any], read: Callable[[JsonObject], T], at: str) -> list[T]:
    """Read a list of objects."""
    results: list[T] = []
    try:
        for item in items:
            if type(item) is not dict:
                raise wrong_type("an object", item)
            results.append(read(item))
    except DecodeError as error:
        raise error.under(f"/{at}/{len(results)}") from None
    return results


def within(wire: JsonObject, read: Callable[[JsonObject], T], at: str) -> T:
    """Read one nested object that is a node of its own."""
    try:
        return read(wire)
    except DecodeError as error:
        raise error.under(f"/{at}") from None


def hints(node: Node, origin: Protocol) -> Hints:
    if node.hints is None:
        node.hints = Hints()
        node.origin = origin
    return node.hints


def keep(node: N, rest: JsonObject, origin: Protocol, at: str = "") -> N:
    """Keep what is left of a wire object: nulls as hints, and values as `extra`."""
    if rest:
        node.origin = origin
        nulls = values = None
        for key, value in rest.items():
            if value is None:
                nulls = nulls or _below(hints(node, origin).blank, at)
                nulls[key] = None
            else:
                values = values or _below(node.extra, at)
                values[key] = value
    return node


def blank(node: Node, origin: Protocol, key: str, value: Any, at: str = "") -> None:
    """Remember a key that was written but says nothing."""
    _below(hints(node, origin).blank, at)[key] = value


def omitted(node: Node, origin: Protocol, path: str, default: Any) -> None:
    hints(node, origin).omitted[path] = default


def constant(node: Node, wire: JsonObject, key: str, value: Any, origin: Protocol, at: str = "") -> None:
    """Read a key that the writer always sets to `value`. Any other value is left for `extra`."""
    found = wire.get(key)
    if found is None:
        omitted(node, origin, f"{at}/{key}" if at else key, value)
    elif type(found) is type(value) and found == value:
        del wire[key]


def default(node: Node, wire: JsonObject, key: str, value: Any, origin: Protocol, at: str = "") -> None:
    """Read a key that the writer never sets, and that says nothing while it is `value`."""
    if key in wire and type(wire[key]) is type(value) and wire[key] == value:
        blank(node, origin, key, wire.pop(key), at)


def take_list(node: Node, wire: JsonObject, key: str, origin: Protocol, at: str = "") -> list[Any]:
    """An optional list that the writer leaves out when it is empty."""
    if key not in wire:
        return []
    items = take(wire, key, list, at)
    if items == []:
        blank(node, origin, key, [], at)
    return items or []


def need_list(node: Node, wire: JsonObject, key: str, origin: Protocol) -> list[Any]:
    """A list that marks a body as an answer. Servers written in Go send an empty one as null."""
    if wire.get(key, ...) is None:
        omitted(node, origin, key, [])
        return []
    return need(wire, key, list)


def take_object(node: Node, wire: JsonObject, key: str, origin: Protocol, at: str = "") -> JsonObject:
    """An optional object that the writer leaves out when it is empty."""
    if key not in wire:
        return {}
    inner = take(wire, key, dict, at)
    if inner == {}:
        blank(node, origin, key, {}, at)
    return inner or {}


def take_flag(node: Node, wire: JsonObject, key: str, origin: Protocol) -> bool:
    """A boolean that the writer leaves out when it is false."""
    flag = take(wire, key, bool)
    if flag is False:
        blank(node, origin, key, False)
    return flag is True


def _below(tree: JsonObject, at: str) -> JsonObject:
    if at:
        for key in at.split("/"):
            tree = tree.setdefault(key, {})
    return tree
