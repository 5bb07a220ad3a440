"""Cache points. On the wire one is an item of its own, and in the IR a mark on the block or the tool before it."""

from nyro_ir.codecs.shared.reading import constant, keep
from nyro_ir.codecs.shared.writer import Writer
from nyro_ir.content import Block, CacheControl, CacheTtl
from nyro_ir.jsonio import JsonObject
from nyro_ir.protocol import BEDROCK as ME
from nyro_ir.request import ToolSpec

KEY = "cachePoint"


def read_point(wire: JsonObject, before: Block | ToolSpec | None) -> bool:
    """Whether the item is a cache point that has become the mark of the node before it."""
    rest = wire.get(KEY)
    if type(rest) is not dict or len(wire) > 1 or before is None or before.cache_control is not None:
        return False
    mark = CacheControl()
    constant(mark, rest, "type", "default", ME)
    if rest.get("ttl") in ("5m", "1h"):
        mark.ttl = CacheTtl(rest.pop("ttl"))
    before.cache_control = keep(mark, rest, ME)
    return True


def with_point(wire: JsonObject, node: Block | ToolSpec, writer: Writer) -> list[JsonObject]:
    """The item that was written for a node, and its cache point if it has a mark."""
    mark = node.cache_control
    if mark is None:
        return [wire]
    if writer.answering and not writer.exact:
        writer.lose(node, "cache_control", "an answer has no cache points")
        return [wire]
    ttl = {} if mark.ttl == CacheTtl.AUTO else {"ttl": str(mark.ttl)}
    point = {KEY: writer.finish({"type": "default", **ttl}, mark)}
    writer.marks.append((point, node, mark))
    return [wire, point]
