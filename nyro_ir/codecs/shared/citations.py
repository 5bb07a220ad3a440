"""Which citations a target shows, and where they point. Some wires count bytes, and others characters."""

from codecs import getincrementaldecoder

from nyro_ir.codecs.shared.writer import Writer
from nyro_ir.content import Citation, Span, Text


def links(block: Text, writer: Writer) -> list[Citation]:
    """The citations that the target can show: its own, and other vendors' links."""
    kept = []
    for citation in block.citations:
        is_link = citation.kind is None and citation.source
        if writer.exact or is_link or (citation.kind and writer.issued(citation)):
            kept.append(citation)
        else:
            writer.drop(citation)
    return kept


def placed_links(block: Text, offset: int, writer: Writer, *, in_bytes: bool) -> list[tuple[Citation, Span]]:
    """`offset` is where the text starts in the wire's. A citation without a location covers the whole text."""
    spans = [(link, link.location or Span()) for link in links(block, writer)]
    if writer.exact or not spans:
        return spans
    foreign = {place or 0 for _, span in spans if span.in_bytes != in_bytes for place in (span.start, span.end)}
    recounted = _recount(block.text, foreign, to_bytes=in_bytes)
    length = len(_utf8(block.text) if in_bytes else block.text)
    placed = []
    for link, span in spans:
        start, end = span.start or 0, span.end
        if span.in_bytes != in_bytes:
            start, end = recounted[start], None if end is None else recounted[end]
        placed.append((link, Span(start + offset, (length if end is None else end) + offset)))
    return placed


def _recount(text: str, places: set[int], *, to_bytes: bool) -> dict[int, int]:
    """Each place in the other unit, in one pass over the text."""
    raw, decode = _utf8(text), getincrementaldecoder("utf-8")("ignore").decode
    recounted, done, count = {}, 0, 0
    for place in sorted(places):
        if place > done:
            count += len(_utf8(text[done:place]) if to_bytes else decode(raw[done:place]))
            done = place
        recounted[place] = count
    return recounted


def _utf8(text: str) -> bytes:
    return text.encode("utf-8", "replace")
