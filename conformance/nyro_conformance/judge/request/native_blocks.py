"""On a same-protocol route: the blocks that only this protocol has, and the details that ride on any block."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from nyro_conformance.judge.blocks import FREE_MEMBERS, IDS, BlockRules, citations, is_own
from nyro_conformance.judge.carry import Leg
from nyro_conformance.judge.normalisations import holds
from nyro_conformance.judge.places import BlockPointers
from nyro_conformance.judge.request import sources
from nyro_conformance.judge.request.conversation import Item
from nyro_conformance.judge.request.fields import FIELD_LOST, UNDOCUMENTED_LOST, field_violation
from nyro_conformance.judge.request.prompt import ORDER_CHANGED
from nyro_conformance.judge.request.views import RequestView
from nyro_conformance.judge.validity.documented import is_documented
from nyro_conformance.rules import Feature, Harm, RuleSet, Side, Violation
from nyro_conformance.schemas.walk import camel
from nyro_ir.content import ContentBlock, Document, Media, Opaque, ToolKind, ToolResult
from nyro_ir.jsonio import escape
from nyro_ir.node import Node
from nyro_ir.request import Message, ToolSpec

RULES = RuleSet(Side.REQUEST, Feature.BLOCK, Harm.MEANING, source=sources.BLOCKS)
BLOCKS = BlockRules(RULES, IDS)

_IR_DETAILS = ("filename", "title", "context", "format")


class _Position(NamedTuple):
    turn: int
    follows_text: bool


class _Detail(NamedTuple):
    """A member that no rule on meaning looks at."""

    holder: ToolSpec | Message | ContentBlock
    value: Any


def compare_native_blocks(sent: RequestView, received: RequestView) -> Iterator[Violation]:
    """`sent` is in its client's terms."""
    at = BlockPointers(sent.at_block, received.at_block)
    yield from BLOCKS.compare(_native_blocks(sent), _native_blocks(received), at)
    ours, theirs = _positions(sent.items), _positions(received.items)
    if len(ours) == len(theirs):
        for item, other in zip(ours, theirs, strict=True):
            if ours[item] != theirs[other]:
                message = "A block and a text changed places."
                yield ORDER_CHANGED(message, sent_at=sent.at(item), received_at=received.at(other))
                break
    yield from _compare_details(sent, received)


def note_dropped_blocks(sent: RequestView, received: RequestView, leg: Leg) -> None:
    """Between protocols, what the vendor ran may go. It did if the upstream has nothing that could stand for it."""
    blocks = [item.block for item in sent.items if is_own(item.block) and not isinstance(item.block, Document | Opaque)]
    others = [item.text for item in sent.items if not is_own(item.block)]
    if [item.text for item in received.items] == others:
        leg.ledger.losses.extend(map(BLOCKS.dropped, blocks))


def _native_blocks(view: RequestView) -> list[ContentBlock]:
    blocks = [item.block for item in view.items]
    parts = (part for block in blocks if isinstance(block, ToolResult) for part in block.content)
    # Media in a result is an item of its own.
    within_results = [part for part in parts if not isinstance(part, Media)]
    return [*filter(is_own, blocks + within_results), *citations(blocks)]


def _positions(items: list[Item]) -> dict[Item, _Position]:
    positions = {}
    last_turn_with_text = None
    for item in items:
        if is_own(item.block):
            positions[item] = _Position(item.turn, follows_text=item.turn == last_turn_with_text)
        if item.text:
            last_turn_with_text = item.turn
    return positions


def _compare_details(sent: RequestView, received: RequestView) -> Iterator[Violation]:
    message_keys = received.facts.message_keys
    documented = {*_IR_DETAILS, "citations", *message_keys}
    has_fewer_blocks = len(received.items) < len(sent.items)
    arrived = _details(received)
    for name, details in _details(sent).items():
        others = arrived.get(name, [])
        # What went missing with its block has a finding already.
        if has_fewer_blocks and len(others) != len(details) and name not in message_keys:
            continue
        # Only a free-text tool has a format, so it goes when the tool becomes a function, which has a finding.
        if name == "format" and _free_text_tools(received) < _free_text_tools(sent):
            continue
        values, other_values = [detail.value for detail in details], [detail.value for detail in others]
        if not holds(other_values, values):
            is_declared = is_documented(sent.places.protocol, "request", sent.places.document, name)
            rule = FIELD_LOST if name in documented or is_declared else UNDOCUMENTED_LOST
            index = _first_change(values, other_values)
            yield field_violation(rule, name, values, other_values or None)._replace(
                sent_at=_at(sent, details, index, name), received_at=_at(received, others, index, name)
            )


def _free_text_tools(view: RequestView) -> int:
    return sum(tool.kind == ToolKind.CUSTOM for tool in view.request.tools)


def _details(view: RequestView) -> dict[str, list[_Detail]]:
    shared_blocks = [item.block for item in view.items if not is_own(item.block)]
    holders: list[ToolSpec | Message | ContentBlock] = [*view.request.tools, *view.request.messages, *shared_blocks]
    found = defaultdict(list)
    for holder in holders:
        for name, value in _members(holder).items():
            if name not in FREE_MEMBERS and value not in (None, [], {}):
                found[camel(name) if view.facts.accepts_snake_case else name].append(_Detail(holder, value))
    return found


def _members(node: Node) -> dict[str, Any]:
    members = {name: getattr(node, name, None) for name in _IR_DETAILS} | node.extra
    if isinstance(node, Document):
        members["citations"] = node.citations
    return members


def _first_change(values: list[Any], others: list[Any]) -> int:
    changes = (
        index for index, (value, other) in enumerate(zip(values, others, strict=False)) if not holds(other, value)
    )
    return next(changes, min(len(values), len(others)))


def _at(view: RequestView, details: list[_Detail], index: int, name: str) -> str | None:
    """The member itself, or its holder if the wire has another name for it."""
    if index >= len(details):
        return None
    start = _holder_at(view, details[index].holder)
    owner = view.places.around(start, lambda value: camel(name) in map(camel, value))
    return view.places.of_path(escape(name), below=owner) or start


def _holder_at(view: RequestView, holder: ToolSpec | Message | ContentBlock) -> str | None:
    if isinstance(holder, ToolSpec):
        return view.places.of_tool(holder)
    if isinstance(holder, Message):
        return view.at_block(holder.content[0]) if holder.content else None
    return view.at_block(holder)
