"""A request's messages as one flat list, so that merged, split and regrouped turns read alike."""

from collections.abc import Iterator
from dataclasses import dataclass

from nyro_conformance.judge.texts import Position
from nyro_ir.content import ContentBlock, Media, Refusal, Text, ToolResult
from nyro_ir.request import INSTRUCTION_ROLES, AiRequest

SYSTEM, USER, ASSISTANT, TOOL = "system", "user", "assistant", "tool"


@dataclass(eq=False)
class Item:
    role: str
    block: ContentBlock
    place: int
    turn: int
    """Counts the changes of role before it, leaving instructions aside. The first instructions are turn 0."""
    speaker: str | None = None
    within: ToolResult | None = None
    """The result that this media came in."""
    arrived: Position | None = None
    """For an item that was sent: where the upstream has it."""

    @property
    def text(self) -> str:
        block = self.block
        return block.text if isinstance(block, Text) else block.refusal if isinstance(block, Refusal) else ""


def flatten(request: AiRequest) -> list[Item]:
    items: list[Item] = []
    turn, last_role = 0, SYSTEM
    for role, block, speaker in _blocks(request):
        if role not in (SYSTEM, last_role):
            turn, last_role = turn + 1, role
        items.append(Item(role, block, len(items), turn, speaker))
        if isinstance(block, ToolResult):
            for inner in block.content:
                if isinstance(inner, Media):
                    items.append(Item(TOOL, inner, len(items), turn, within=block))
    return items


def _blocks(request: AiRequest) -> Iterator[tuple[str, ContentBlock, str | None]]:
    yield from ((SYSTEM, block, None) for block in request.system)
    for message in request.messages:
        role = SYSTEM if message.role in INSTRUCTION_ROLES else message.role
        # Results answer the turn before them, wherever they stand in their message.
        for block in sorted(message.content, key=lambda block: not isinstance(block, ToolResult)):
            if isinstance(block, ToolResult):
                yield TOOL, block, None
            elif not isinstance(block, Text) or block.text or block.signature:
                yield role, block, message.name


def twin(item: Item, received: list[Item]) -> Item | None:
    """The received item in which a sent one begins."""
    return None if item.arrived is None else received[item.arrived[0]]
