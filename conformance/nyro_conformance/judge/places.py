"""Where a decoded value stood in its message."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

from nyro_conformance.pointers import nodes
from nyro_ir.content import ContentBlock


class BlockPointers(NamedTuple):
    """Where a block stands in the message that went in, and in the one that came out. Asked only for a finding."""

    sent: Callable[[ContentBlock], str | None]
    received: Callable[[ContentBlock], str | None]


class Places:
    """The pointers of the strings in one parsed message.

    A decoder that is given parsed JSON hands on the very string objects that it read. So a string is traced by its
    identity, which tells apart two places that hold equal text. Python keeps one object for the empty string and for
    each single character, so those cannot be traced.
    """

    def __init__(self, document: Any) -> None:
        self.document = document

    def of(self, *strings: object) -> str | None:
        """The pointer of the first of these that came from the message."""
        return next((self._pointers[id(text)] for text in strings if id(text) in self._pointers), None)

    def around(self, *strings: object) -> str | None:
        """The pointer of the object that has it as a member."""
        pointer = self.of(*strings)
        return pointer and pointer.rpartition("/")[0]

    @cached_property
    def _pointers(self) -> dict[int, str]:
        return {id(node): pointer for pointer, node in nodes(self.document) if type(node) is str and len(node) > 1}
