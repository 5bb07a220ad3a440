"""What the model drew or spoke, for a client whose protocol has no place for it."""

from collections.abc import Iterator

import nyro_ir as ir
from nyro_ir.content import ContentBlock, Media
from nyro_ir.folding import block_deltas


def as_link(block: ContentBlock, client: ir.Protocol) -> ContentBlock:
    """A Markdown link with the data in it, which chat programs show."""
    if not isinstance(block, Media) or not block.source.data or block.origin == client:
        return block
    if not ir.encode_response(client, ir.AiResponse(content=[block])).losses:
        return block
    return ir.Text(f"![](data:{block.source.media_type};base64,{block.source.data})")


def with_links(delta: ir.AiStreamDelta, client: ir.Protocol) -> Iterator[ir.AiStreamDelta]:
    if type(delta) is ir.ItemStart and (link := as_link(delta.block, client)) is not delta.block:
        yield from block_deltas(delta.index, link, delta.choice)
    else:
        yield delta
