"""Blocks that only one protocol has, and the details that ride on any block, on either leg."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from nyro_conformance.judge.normalisations import holds
from nyro_conformance.judge.pairing import Match, json_key, pair_up, unpaired
from nyro_conformance.judge.places import BlockPointers
from nyro_conformance.pointers import string
from nyro_conformance.rules import MUST, Change, Feature, RuleSet, Violation
from nyro_ir.content import (
    ContentBlock,
    Document,
    ExecutableCode,
    Media,
    Opaque,
    Reasoning,
    Refusal,
    ServerToolResult,
    ServerToolUse,
    Text,
    ToolResult,
    ToolUse,
    block_type,
)
from nyro_ir.node import Node

_OF_SPELLING = frozenset({"hints", "origin", "issuer"})
FREE_MEMBERS = frozenset({"id", "tool_use_id", "status", "type", "cache_control", "signature"})
"""Gateways may rewrite the first four, and other rules judge the last two."""
IDS = frozenset({"id", "call_id", "tool_use_id", "item_id"})
SEALS = frozenset({"signature", "encrypted_content", "encrypted_index", "container_id", "file_id"})
"""A gateway may keep these and give its client a handle, which only a second turn can judge."""


def is_own(block: ContentBlock) -> bool:
    """Whether the block is of a kind that the protocols do not share."""
    is_shared = isinstance(block, Text | Refusal | ToolUse | ToolResult | Reasoning | Media)
    return not is_shared or (isinstance(block, Document) and block.content is not None)


class _Comparable(NamedTuple):
    kind: str
    data: Any


class BlockRules:
    def __init__(self, rules: RuleSet, free: frozenset[str], source: str | None = None) -> None:
        """`free` names the members that a gateway may rewrite at any depth of a block."""
        self._free = free
        self._lost = rules.add(
            f"{rules.side}.block.lost",
            MUST,
            Change.LOST,
            "With nothing to translate, every block and citation arrives.",
            source,
            title=f"A block of the {rules.side} is lost",
            feature=Feature.BLOCK,
        )
        self._invented = rules.add(
            f"{rules.side}.block.invented",
            MUST,
            Change.INVENTED,
            "No block or citation is added or repeated.",
            source,
            title=f"A block is added to the {rules.side}",
            feature=Feature.BLOCK,
        )

    def compare(self, sent: list[ContentBlock], received: list[ContentBlock], at: BlockPointers) -> Iterator[Violation]:
        """Both lists were read from the wire of one protocol."""
        ours, theirs = list(map(self._comparable, sent)), list(map(self._comparable, received))
        pairs = pair_up(
            ours,
            theirs,
            Match(lambda block: block.kind, lambda one, other: holds(other.data, one.data)),
            # In a long list, a block that has moved far is beyond the tries of the match above.
            Match(lambda block: (block.kind, json_key(block.data))),
            Match(lambda block: block.kind),
        )
        for index, (_, data) in enumerate(ours):
            if index not in pairs:
                yield self.dropped(sent[index])._replace(sent=data, sent_at=at.sent(sent[index]))
            elif not holds(theirs[pairs[index]].data, data):
                yield self._lost(
                    f"{_in_words(sent[index])} was changed.",
                    sent=data,
                    received=theirs[pairs[index]].data,
                    sent_at=at.sent(sent[index]),
                    received_at=at.received(received[pairs[index]]),
                ).about(f"{_subject(sent[index])}-changed", f"{_in_words(sent[index])} is changed")
        yield from self.invented((received[index] for index in unpaired(received, pairs)), at)
        for earlier, later in pairwise(pairs):
            if pairs[later] < pairs[earlier]:
                yield self._lost(
                    "Blocks did not arrive in their places.",
                    sent_at=at.sent(sent[later]),
                    received_at=at.received(received[pairs[later]]),
                ).about("moved", "Blocks that only one protocol has change places")
                break

    def lost(self, message: str, sent: Any, sent_at: str | None = None) -> Violation:
        return self._lost(message, sent=sent, sent_at=sent_at)

    def dropped(self, block: ContentBlock) -> Violation:
        lost = self._lost(f"{_in_words(block)} did not arrive.")
        return lost.about(_subject(block), f"{_in_words(block)} is lost")

    def invented(self, blocks: Iterable[ContentBlock], at: BlockPointers) -> Iterator[Violation]:
        for block in blocks:
            data = block.data if isinstance(block, Opaque) else data_of(block)
            yield self._invented(f"{_in_words(block)} was added.", received=data, received_at=at.received(block))

    def _comparable(self, block: ContentBlock) -> _Comparable:
        return _Comparable(block_type(block), self._without_free_members(data_of(block)))

    def _without_free_members(self, value: Any) -> Any:
        if type(value) is list:
            return [self._without_free_members(item) for item in value]
        # A reference is nothing but its id, so that has to stay.
        if type(value) is not dict or value.keys() == {"type", "id"}:
            return value
        return {key: self._without_free_members(item) for key, item in value.items() if key not in self._free}


def _subject(block: ContentBlock) -> str:
    return (isinstance(block, Opaque) and string(block.data, "type")) or block_type(block)


def _in_words(block: ContentBlock) -> str:
    """The IR's names of these types are on no wire, so a maintainer would look for them in vain."""
    match block:
        case Opaque(data=data):
            kind = string(data, "type")
            return f"A block of the type {kind}" if kind else "A block of no known type"
        case ServerToolUse() | ServerToolResult():
            part = "call" if isinstance(block, ServerToolUse) else "result"
            tool = f"the vendor's tool {block.server_type!r}" if block.server_type else "a tool of the vendor"
            return f"A {part} of {tool}"
        case ExecutableCode():
            return "A block of code for the vendor to run"
    return f"One {block_type(block).replace('_', ' ')}"


def citations(blocks: Iterable[ContentBlock]) -> list[ContentBlock]:
    return [citation for block in blocks if isinstance(block, Text) for citation in block.citations]


def data_of(value: Any) -> Any:
    """A node as plain JSON, with only what a gateway has to keep."""
    if isinstance(value, Node):
        members = ((name, getattr(value, name)) for name in value.__struct_fields__)
        return {
            name: data_of(item)
            for name, item in members
            if name not in FREE_MEMBERS and name not in _OF_SPELLING and item not in (None, [], {})
        }
    return [data_of(item) for item in value] if type(value) is list else value
