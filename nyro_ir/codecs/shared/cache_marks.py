"""Cache breakpoints in the shape of `cache_control`, which more than one protocol has."""

from nyro_ir.codecs.shared.reading import constant, keep, take
from nyro_ir.codecs.shared.writer import Writer
from nyro_ir.content import Block, CacheControl, CacheTtl, ToolResult
from nyro_ir.jsonio import JsonObject
from nyro_ir.protocol import Protocol
from nyro_ir.request import ToolSpec


def read_mark(wire: JsonObject, origin: Protocol) -> CacheControl | None:
    rest = take(wire, "cache_control", dict)
    if rest is None:
        return None
    mark = CacheControl()
    constant(mark, rest, "type", "ephemeral", origin)
    if rest.get("ttl") in ("5m", "1h"):
        mark.ttl = CacheTtl(rest.pop("ttl"))
    return keep(mark, rest, origin)


def marked(wire: JsonObject, node: Block | ToolSpec, writer: Writer) -> JsonObject:
    """The finished wire object of a node that can hold a mark."""
    mark = node.cache_control
    if mark is not None and writer.facts.holds_cache_marks(writer.source):
        ttl = {} if mark.ttl == CacheTtl.AUTO else {"ttl": str(mark.ttl)}
        wire["cache_control"] = writer.finish({"type": "ephemeral", **ttl}, mark)
        writer.marks.append((wire, node, mark))
    return writer.finish(wire, node)


def with_mark_outside(result: ToolResult, writer: Writer) -> ToolResult:
    """A breakpoint may be refused within a result, so the last one there becomes the result's own."""
    if all(block.cache_control is None for block in result.content):
        return result
    mark, content = result.cache_control, []
    for block in reversed(result.content):
        if block.cache_control is not None:
            if mark is not None:
                writer.lose(block, "cache_control", "a result has one breakpoint, after it")
            mark = mark or block.cache_control
            block = writer.amend(block, cache_control=None)
        content.append(block)
    return writer.amend(result, content=content[::-1], cache_control=mark)


def limit_marks(writer: Writer, room: int, key: str = "cache_control") -> None:
    """Keep the marks of the highest priority, later ones first, and no long-lived one after a short-lived one."""
    by_rank = sorted(range(len(writer.marks)), key=lambda index: (-writer.marks[index][2].breakpoint_priority, -index))
    kept = set(by_rank[:room])
    after_short = False
    for index, (wire, node, mark) in enumerate(writer.marks):
        if index not in kept:
            del wire[key]
            writer.lose(node, "cache_control", "there are more breakpoints than the API takes")
        elif mark.ttl != CacheTtl.EPHEMERAL_1H:
            after_short = True
        elif after_short:
            del wire[key]["ttl"]
            writer.lose(mark, "ttl", "a 1h breakpoint may not follow a 5m one")
