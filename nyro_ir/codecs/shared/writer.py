"""The state of one encode, and the way back from a node's hints and unknown keys to the wire."""

import re
from typing import Any, TypeVar

from msgspec.structs import replace

from nyro_ir.content import Block, CacheControl, block_type
from nyro_ir.facts import Facts
from nyro_ir.jsonio import JsonObject, copy
from nyro_ir.losses import Audit, Loss, Note
from nyro_ir.models import UNKNOWN_MODEL, Model
from nyro_ir.node import Hints, Node
from nyro_ir.options import DEFAULT_OPTIONS, EncodeOptions
from nyro_ir.protocol import Protocol
from nyro_ir.renames import Renames
from nyro_ir.request import AiRequest
from nyro_ir.response import AiResponse

N = TypeVar("N", bound=Node)
_DIGITS = re.compile(r"-?[0-9]{1,4300}")


class Writer:
    """`exact` is set for a same-protocol encode, which never repairs and never fills in.

    `facts` are the target's. `answering` is set when the output goes to a client rather than to a vendor.
    """

    __slots__ = (
        "_carried",
        "_derived",
        "_notes",
        "answering",
        "exact",
        "facts",
        "marks",
        "model",
        "options",
        "renames",
        "source",
        "target",
    )

    def __init__(
        self,
        source: Protocol | None,
        facts: Facts,
        options: EncodeOptions = DEFAULT_OPTIONS,
        *,
        answering: bool = False,
    ) -> None:
        self.answering = answering
        self.source = source
        self.facts = facts
        self.target = target = facts.protocol
        self.options = options
        self.exact = source == target and not options.repair
        self.model: Model = UNKNOWN_MODEL
        """The one that a repaired request is fitted to."""
        self.renames = Renames()
        self.marks: list[tuple[JsonObject, Node, CacheControl]] = []
        """The cache breakpoints written so far: each wire object, its node and the mark."""
        self._notes: list[tuple[Node, str | None, str]] = []
        self._carried: list[tuple[Node, str]] = []
        self._derived: list[tuple[Node, Node]] = []

    def lose(self, node: Node, field: str | None, reason: str) -> None:
        self._notes.append((node, field, reason))

    def carry(self, node: Node, key: str) -> None:
        """Note that a key of another protocol's `extra`, or a field of its Ext, was written, and so is no loss."""
        self._carried.append((node, key))

    def losses(self, root: AiRequest | AiResponse) -> list[Loss]:
        originals: dict[int, Node] = {}
        for made, original in self._derived:
            originals[id(made)] = originals.get(id(original), original)
        notes = [Note(originals.get(id(node), node), field, reason) for node, field, reason in self._notes]
        carried = {(id(originals.get(id(node), node)), key) for node, key in self._carried}
        return Audit(root, self.facts, notes, carried).losses()

    def drop(self, block: Block) -> None:
        """Note a block that the target has no place for, at least where it stands."""
        whose = f"{block.issuer}'s " if block.issuer not in (None, self.target) else ""
        self.lose(block, None, f"{self.target} has no place here for {whose}{block_type(block)} block")

    def amend(self, node: N, **changes: Any) -> N:
        """A changed copy. Notes on it are reported at the original."""
        return self.derive(replace(node, **changes), node)

    def derive(self, made: N, original: Node) -> N:
        self._derived.append((made, original))
        return made

    def is_native(self, node: Node) -> bool:
        """Whether the node's hints and unknown keys are the target's."""
        return (node.origin or self.source or self.target) == self.target

    def issued(self, block: Block) -> bool:
        """Whether a vendor-side block is the target's."""
        return (block.issuer or self.source or self.target) == self.target

    def spelt(self, node: Node, form: str) -> bool:
        return node.hints is not None and form in node.hints.forms and self.is_native(node)

    def finish(self, wire: JsonObject, node: Node | None) -> JsonObject:
        """Put the node's unknown keys and spelling back on the object that was written for it."""
        if node is None or (node.hints is None and not node.extra) or not self.is_native(node):
            return wire
        spelling = node.hints
        if spelling is None:
            return merge(wire, node.extra)
        for path, value in spelling.omitted.items():
            parent, key = _locate(wire, path)
            if key in parent and parent[key] == value:
                del parent[key]
        if node.extra:
            merge(wire, node.extra)
        if spelling.blank:
            _fill(wire, spelling.blank)
        if spelling.quoted or spelling.pointed or spelling.numbered:
            _respell_numbers(wire, spelling)
        if spelling.single or spelling.aliases:
            _respell_keys(wire, spelling)
        return wire


def present(wire: JsonObject) -> JsonObject:
    """The object without its unset values."""
    kept = {}
    for key, value in wire.items():
        if value is not None:
            kept[key] = value
    return kept


def merge(wire: JsonObject, extra: JsonObject) -> JsonObject:
    for key, value in extra.items():
        if type(value) is not dict:
            wire[key] = value
        else:
            written = wire.get(key)
            wire[key] = merge(dict(written), value) if type(written) is dict else dict(value)
    return wire


def _fill(wire: JsonObject, blanks: JsonObject) -> None:
    for key, value in blanks.items():
        if key not in wire:
            wire[key] = copy(value)
        elif type(value) is dict and type(wire[key]) is dict:
            wire[key] = dict(wire[key])
            _fill(wire[key], value)


def _respell_keys(wire: JsonObject, spelling: Hints) -> None:
    for path in spelling.single:
        parent, key = _locate(wire, path)
        if type(parent.get(key)) is list and len(parent[key]) == 1:
            parent[key] = parent[key][0]
    # The longest path first, while its parents still have their usual names.
    for path in sorted(spelling.aliases, key=len, reverse=True):
        parent, key = _locate(wire, path)
        if key in parent:
            parent[spelling.aliases[path]] = parent.pop(key)


def _respell_numbers(wire: JsonObject, spelling: Hints) -> None:
    for path in spelling.quoted:
        parent, key = _locate(wire, path)
        if type(parent.get(key)) is int:
            parent[key] = str(parent[key])
    for path in spelling.pointed:
        parent, key = _locate(wire, path)
        # An edit may have put an integer there that no float can hold.
        if type(parent.get(key)) is int and parent[key].bit_length() < 1024:
            parent[key] = float(parent[key])
    for path in spelling.numbered:
        parent, key = _locate(wire, path)
        if type(word := parent.get(key)) is str and _DIGITS.fullmatch(word):
            parent[key] = int(word)


def _locate(wire: JsonObject, path: str) -> tuple[JsonObject, str]:
    *parents, key = path.split("/")
    for name in parents:
        inner = wire.get(name)
        wire = inner if type(inner) is dict else {}
    return wire, key
