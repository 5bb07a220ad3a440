"""What every IR node has: unknown keys, which are data, and spelling hints, which are not."""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import compress
from operator import attrgetter
from typing import Any, ClassVar

import msgspec
from msgspec.structs import astuple

from nyro_ir.protocol import Protocol


class Hints(msgspec.Struct, omit_defaults=True, repr_omit_defaults=True, forbid_unknown_fields=True):
    """How a node was spelt. A path is the wire keys below the node, joined by "/"."""

    forms: list[str] = []
    """Named shapes that one codec knows, such as "list" for a lone text that was not written as a string."""
    blank: dict[str, Any] = {}
    """Keys that were written but say nothing (null, an empty list, a default), nested as on the wire."""
    omitted: dict[str, Any] = {}
    """Paths that were left out, with the default that an encoder would write there."""
    aliases: dict[str, str] = {}
    """Paths whose last key had another spelling."""
    single: list[str] = []
    """Paths where one item stood in place of a list."""
    quoted: list[str] = []
    """Paths where a number was written as a string."""
    sizes: list[int] = []
    """The lengths of the wire pieces that were joined into one text."""
    cases: str = ""
    """How each `type` in a Gemini schema was written, in document order: Upper, Title, lower or as a Number."""
    pointed: list[str] = []
    """Paths where an integer was written with a decimal point."""
    numbered: list[str] = []
    """Paths where an enum's value was written as its number."""
    json_text: str = ""
    """How a JSON value was laid out in a string. It is replayed for as long as it parses to the node's value."""


class Node(
    msgspec.Struct, kw_only=True, eq=False, omit_defaults=True, repr_omit_defaults=True, forbid_unknown_fields=True
):
    """Nodes are equal when they mean the same: hints are not compared."""

    extra: dict[str, Any] = {}
    """Keys that have no home, nested as on the wire. They are replayed to their own protocol only."""
    hints: Hints | None = None
    origin: Protocol | None = None
    """The protocol of `extra` and `hints`. Unset means that of the enclosing request or response."""

    _uncompared: ClassVar[frozenset[str]] = frozenset({"hints", "origin"})

    def __eq__(self, other: object) -> bool:
        if type(other) is not type(self):
            return NotImplemented
        meaning = _meaning_of(type(self))
        return bool(meaning(self) == meaning(other))

    def __ne__(self, other: object) -> bool:
        # Struct has its own, which compares identities.
        return not self == other

    def has_form(self, form: str) -> bool:
        return self.hints is not None and form in self.hints.forms


@cache
def _meaning_of(kind: type[Node]) -> Callable[[Node], Any]:
    return attrgetter(*(name for name in kind.__struct_fields__ if name not in kind._uncompared))


def children(node: Node) -> Iterator[tuple[str, Node]]:
    """The nodes directly below one, each with its JSON pointer from there."""
    values = astuple(node)
    # Most fields are unset.
    for name, value in compress(zip(node.__struct_fields__, values, strict=True), values):
        if type(value) is list:
            for index, item in enumerate(value):
                if isinstance(item, Node):
                    yield f"/{name}/{index}", item
        elif isinstance(value, Node):
            yield f"/{name}", value


def walk(node: Node, pointer: str = "") -> Iterator[tuple[str, Node]]:
    """A node and all below it, each with its JSON pointer."""
    yield pointer, node
    for step, child in children(node):
        yield from walk(child, pointer + step)


def drop_hints(root: Node) -> None:
    """Forget how a request or response was spelt. Its meaning does not change."""
    for _, node in walk(root):
        node.hints = None
