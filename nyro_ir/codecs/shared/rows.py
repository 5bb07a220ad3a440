"""Moving the plain fields between the wire and their homes, as the homing tables say."""

from typing import Any

from nyro_ir.codecs.shared.reading import hints, keep, take_object, wrong_type
from nyro_ir.codecs.shared.writer import Writer
from nyro_ir.facts import Facts
from nyro_ir.homing import JsonType, Row
from nyro_ir.jsonio import JsonObject
from nyro_ir.losses import shares_bag_value
from nyro_ir.node import Node
from nyro_ir.protocol import Protocol
from nyro_ir.request import AiRequest
from nyro_ir.response import AiResponse, Usage

_TYPES: dict[JsonType, tuple[str, tuple[type, ...]]] = {
    "string": ("a string", (str,)),
    "integer": ("an integer", (int,)),
    "number": ("a number", (int, float)),
    "boolean": ("a boolean", (bool,)),
    "object": ("an object", (dict,)),
    "array": ("an array", (list,)),
    "strings": ("a string or an array of strings", ()),
    "any": ("a value", (str, int, float, bool, dict, list)),
}


_Home = tuple[str, str, JsonType, tuple[type, ...]]
"""The owner (an attribute of the request or response, "" for itself, "bag" or "drop"), its field, and the types."""


class Rows:
    """The typed rows of one wire object: the body itself, or the one at the key `at`."""

    def __init__(self, facts: Facts, rows: dict[str, Row], at: str = "") -> None:
        self._facts = facts
        self._protocol = facts.protocol
        self._at = at
        self._homes: dict[str, _Home] = {}
        self._by_owner: dict[str, list[tuple[str, str]]] = {}
        for path, row in rows.items():
            parent, _, key = path.rpartition("/")
            if parent == at and row.type is not None:
                owner, _, name = row.home.rpartition(".")
                if row.home == "drop":
                    owner = "drop"
                self._homes[key] = owner, name, row.type, _TYPES[row.type][1]
                self._by_owner.setdefault(owner, []).append((key, name))
        self._by_owner.pop("drop", None)
        self._bag = {name: key for key, name in self._by_owner.pop("bag", [])}
        self._homed_bag_keys = {row.home.removeprefix("bag.") for row in rows.values() if row.home.startswith("bag.")}

    def read(self, wire: JsonObject, root: AiRequest | AiResponse, spelt_on: Node | None = None) -> None:
        """Move each key that has a row. `spelt_on` is the node that keeps this object's hints, if not the root."""
        homes = self._homes
        for key in [*wire]:
            if key not in homes or (value := wire[key]) is None:
                continue
            owner, name, kind, accepts = homes[key]
            if type(value) not in accepts:
                value = self._other_spelling(key, value, kind, spelt_on or root)
            del wire[key]
            if owner == "bag":
                root.vendor.passthrough_safe[name] = value
            elif owner != "drop":
                setattr(getattr(root, owner) if owner else root, name, value)

    def write(self, wire: JsonObject, root: AiRequest | AiResponse, writer: Writer) -> JsonObject:
        for owner, rows in self._by_owner.items():
            node: Any = getattr(root, owner) if owner else root
            if owner != "ext" or (node is not None and node.owner == self._protocol):
                for key, name in rows:
                    value = getattr(node, name)
                    if value is not None:
                        wire[key] = value
        for name, value in root.vendor.passthrough_safe.items():
            if name in self._bag:
                if shares_bag_value(writer.source, self._facts, name, value):
                    wire[self._bag[name]] = value
            elif writer.source == self._protocol and not self._at and name not in self._homed_bag_keys:
                wire[name] = value
        return wire

    def _other_spelling(self, key: str, value: Any, kind: JsonType, node: Node) -> Any:
        if kind == "strings" and type(value) is str:
            hints(node, self._protocol).single.append(key)
            return [value]
        if kind == "strings" and type(value) is list:
            for index, item in enumerate(value):
                if type(item) is not str:
                    raise wrong_type("a string", item, self._at, key, str(index))
            return value
        if kind in ("integer", "number") and (number := _integer(value, key, node, self._facts)) is not None:
            return number
        raise wrong_type(_TYPES[kind][0], value, self._at, key)


class UsageRows:
    """The token counts of one protocol, in the wire's own convention."""

    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._protocol = facts.protocol
        self.groups: dict[str, list[tuple[str, str]]] = {}
        for path, name in facts.homing.usage.items():
            parent, _, key = path.rpartition("/")
            self.groups.setdefault(parent, []).append((key, name))

    def read(self, wire: JsonObject, usage: Usage) -> Usage:
        for parent, rows in self.groups.items():
            holder = take_object(usage, wire, parent, self._protocol) if parent else wire
            for key, name in rows:
                if (value := holder.get(key)) is not None:
                    setattr(usage, name, value if type(value) is int else self._count(value, parent, key, usage))
                    del holder[key]
            if parent and holder:
                keep(usage, holder, self._protocol, parent)
        return keep(usage, wire, self._protocol)

    def _count(self, value: Any, parent: str, key: str, usage: Usage) -> int:
        count = _integer(value, f"{parent}/{key}" if parent else key, usage, self._facts)
        if count is None:
            raise wrong_type("an integer", value, parent, key)
        return count

    def write(self, usage: Usage, counts: dict[str, int | None]) -> JsonObject:
        """`counts` replaces the IR's values, by the `Usage` field's name."""
        wire: JsonObject = {}
        for parent, rows in self.groups.items():
            for key, name in rows:
                count = counts[name] if name in counts else getattr(usage, name)
                if count is not None:
                    holder = wire.setdefault(parent, {}) if parent else wire
                    holder[key] = count
        return wire


def drop_implied_total(usage: Usage, protocol: Protocol, key: str) -> Usage:
    """Keep the wire's total only if it says more than the sum does."""
    reported, usage.reported_total = usage.reported_total, None
    if reported is None and usage.total_tokens is not None:
        hints(usage, protocol).omitted[key] = usage.total_tokens
    elif reported != usage.total_tokens:
        usage.reported_total = reported
    return usage


def fit_parts(usage: Usage, whole: str, parts: tuple[str, ...], writer: Writer) -> Usage:
    """Some hosts report parts that add up to more than their whole. A target that sums them would overcount."""
    room = getattr(usage, whole)
    if writer.exact or room is None:
        return usage
    for part in parts:
        count = getattr(usage, part) or 0
        if count > max(room, 0):
            writer.lose(usage, part, f"it was cut to fit within {whole}")
            usage = writer.amend(usage, **{part: max(room, 0)})
        room -= count
    return usage


def _integer(value: Any, key: str, node: Node, facts: Facts) -> int | None:
    """An integer in another spelling. JSON Schema counts 5.0 as one."""
    if type(value) is float and value.is_integer():
        hints(node, facts.protocol).pointed.append(key)
        return int(value)
    if facts.quoted_integers and type(value) is str and _is_int64_text(value):
        hints(node, facts.protocol).quoted.append(key)
        return int(value)
    return None


def _is_int64_text(text: str) -> bool:
    """Only the spelling that would be written back: no leading zeros, and ASCII digits."""
    return len(text) <= 20 and text.removeprefix("-").isdecimal() and str(int(text)) == text
