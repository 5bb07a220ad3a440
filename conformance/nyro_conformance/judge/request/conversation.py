"""A request's messages as one flat list, so that merged, split and regrouped turns read alike."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from nyro_conformance.judge.texts import Position, ReceivedTexts
from nyro_ir.content import ContentBlock, Media, Opaque, Refusal, Text, ToolResult, ToolUse
from nyro_ir.request import INSTRUCTION_ROLES, AiRequest

SYSTEM, USER, ASSISTANT, TOOL = "system", "user", "assistant", "tool"


@dataclass(eq=False)
class Item:
    role: str
    block: ContentBlock
    place: int
    """Its index in the list."""
    turn: int
    """Counts the changes of role before it, leaving instructions aside. The first instructions are turn 0."""
    speaker: str | None = None
    within: ToolResult | None = None
    """The result that this media came in."""
    arrived: Position | None = None
    """For an item that was sent: where the upstream has it."""

    @property
    def text(self) -> str:
        if isinstance(self.block, Text):
            return self.block.text
        return self.block.refusal if isinstance(self.block, Refusal) else ""

    @property
    def call_id(self) -> str | None:
        """The id of a call, or the id that a result names."""
        if isinstance(self.block, ToolUse):
            return self.block.id
        return self.block.tool_use_id if isinstance(self.block, ToolResult) else None


def flatten(request: AiRequest, read: Callable[[ContentBlock], ContentBlock] | None = None) -> list[Item]:
    items: list[Item] = []
    turn, last_role = 0, SYSTEM
    for role, block, speaker in _blocks(request, read):
        # An item before all others, such as a list of tools, does not begin the conversation.
        is_preamble = turn == 0 and isinstance(block, Opaque)
        if role not in (SYSTEM, last_role) and not is_preamble:
            turn, last_role = turn + 1, role
        items.append(Item(role, block, len(items), turn, speaker))
        if isinstance(block, ToolResult):
            for inner in block.content:
                if isinstance(inner, Media):
                    items.append(Item(TOOL, inner, len(items), turn, within=block))
    return items


def _blocks(
    request: AiRequest, read: Callable[[ContentBlock], ContentBlock] | None
) -> Iterator[tuple[str, ContentBlock, str | None]]:
    yield from ((SYSTEM, block, None) for block in request.system)
    for message in request.messages:
        role = SYSTEM if message.role in INSTRUCTION_ROLES else message.role
        content = map(read, message.content) if read else message.content
        # Results answer the turn before them, wherever they stand in their message.
        for block in sorted(content, key=lambda block: not isinstance(block, ToolResult)):
            if isinstance(block, ToolResult):
                yield TOOL, block, None
            elif not isinstance(block, Text) or block.text or block.signature:
                yield role, block, message.name


def counterpart(item: Item, received: list[Item]) -> Item | None:
    """The received item in which a sent one begins."""
    return None if item.arrived is None else received[item.arrived[0]]


def collect_texts(items: list[Item]) -> ReceivedTexts:
    return ReceivedTexts((item.role, item.place, item.text) for item in items if item.text)


def result_texts(result: ToolResult) -> list[str]:
    return [block.text for block in result.content if isinstance(block, Text)]
