"""Blocks that only their own protocol has, but whose meaning any protocol can be told."""

from nyro_ir.bridges import StandIn
from nyro_ir.codecs import codec
from nyro_ir.codecs.shared.tool_repair import ToolRepair
from nyro_ir.codecs.shared.writer import Writer
from nyro_ir.content import VENDOR_TYPES, ContentBlock, Opaque
from nyro_ir.jsonio import escape
from nyro_ir.losses import lost_from_declaration
from nyro_ir.protocol import Protocol
from nyro_ir.request import Message


def stand_in_for(block: ContentBlock, tools: ToolRepair, writer: Writer) -> StandIn | None:
    issuer = block.issuer or writer.source
    if type(block) not in VENDOR_TYPES or issuer is None or issuer == writer.target:
        return None
    stand_in = codec(issuer).bridges.stand_in(block, tools.name_of)
    if stand_in is None:
        return None
    writer.renames.answer_as = stand_in.answer_as or writer.renames.answer_as
    if type(block) is Opaque and not stand_in.blocks:
        _lose_around_tools(block, stand_in, issuer, writer)
    else:
        writer.lose(block, None, stand_in.reason)
    return stand_in


def _lose_around_tools(block: Opaque, stand_in: StandIn, issuer: Protocol, writer: Writer) -> None:
    """The tools that a block declares arrive, so it is not lost as a whole."""
    writer.lose(block, "data/type", stand_in.reason)
    for key in block.data:
        if key not in ("type", "role", "tools"):
            writer.lose(block, f"data/{escape(key)}", f"only {issuer} knows this key")
    for path, spec in codec(issuer).bridges.declarations_in(block).items():
        for within, reason in lost_from_declaration(spec, issuer, writer.facts):
            writer.lose(block, path + within, reason)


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
