"""Blocks that only their own protocol has, but whose meaning any protocol can be told."""

from nyro_ir.bridges import StandIn
from nyro_ir.codecs import codec
from nyro_ir.codecs.shared.tool_repair import ToolRepair
from nyro_ir.codecs.shared.writer import Writer
from nyro_ir.content import VENDOR_TYPES, ContentBlock
from nyro_ir.request import Message


def stand_in_for(block: ContentBlock, tools: ToolRepair, writer: Writer) -> StandIn | None:
    issuer = block.issuer or writer.source
    if type(block) not in VENDOR_TYPES or issuer is None or issuer == writer.target:
        return None
    stand_in = codec(issuer).bridges.stand_in(block, tools.name_of)
    if stand_in is not None:
        writer.lose(block, None, stand_in.reason)
        writer.renames.answer_as = stand_in.answer_as or writer.renames.answer_as
    return stand_in


def with_stand_ins(messages: list[Message], tools: ToolRepair, writer: Writer) -> list[Message]:
    """An item that has no role was decoded as the assistant's. What stands in for it may be anyone's."""
    result = []
    for message in messages:
        if message.role != "assistant" or VENDOR_TYPES.isdisjoint(map(type, message.content)):
            result.append(message)
            continue
        for block in message.content:
            stand_in = stand_in_for(block, tools, writer)
            if stand_in is None:
                result.append(writer.amend(message, content=[block]))
            elif stand_in.blocks:
                result.append(writer.amend(message, role=stand_in.role, content=stand_in.blocks))
    return result
