"""Bedrock's cited text, which is a block of its own kind."""

from typing import Any

from nyro_ir.codecs.shared.citations import links
from nyro_ir.codecs.shared.parts import pieces_of
from nyro_ir.codecs.shared.reading import each, hints, keep, omitted, take, take_list
from nyro_ir.codecs.shared.writer import Writer, present
from nyro_ir.content import Citation, Text
from nyro_ir.jsonio import JsonObject
from nyro_ir.node import Node
from nyro_ir.protocol import BEDROCK as ME

KEY = "citationsContent"
_UNCITED = "uncited"
"""The hint for a block of this kind that has no citation."""


def read_cited_text(wire: JsonObject) -> Text:
    block = Text("")
    text = _take_pieces(block, wire, "content")
    block.text = text or ""
    if text is None:
        omitted(block, ME, f"{KEY}/content", [{"text": ""}])
    block.citations = each(take_list(block, wire, "citations", ME, KEY), read_citation, "citations")
    if not block.citations:
        hints(block, ME).forms.append(_UNCITED)
    return block


def read_citation(wire: JsonObject) -> Citation:
    citation = Citation(title=take(wire, "title", str), issuer=ME)
    citation.cited_text = _take_pieces(citation, wire, "sourceContent")
    location = wire.get("location")
    location = location if type(location) is dict else {}
    web = location.get("web")
    if type(web) is dict and type(web.get("url")) is str:
        citation.source = web.pop("url")
        keep(citation, location.pop("web"), ME, "location/web")
        keep(citation, wire.pop("location"), ME, "location")
    else:
        citation.kind = next(iter(location), "unlocated")
    return keep(citation, wire, ME)


def _take_pieces(node: Node, wire: JsonObject, key: str) -> str | None:
    """A list of texts as one. Any other value is left where it is."""
    parts = wire.get(key)
    if type(parts) is not list or not parts or not all(map(_is_only_text, parts)):
        return None
    texts = [part["text"] for part in wire.pop(key)]
    if len(texts) > 1:
        hints(node, ME).sizes = [len(text) for text in texts]
    return "".join(texts)


def _is_only_text(part: Any) -> bool:
    return type(part) is dict and len(part) == 1 and type(part.get("text")) is str


def write_text(block: Text, writer: Writer) -> JsonObject:
    cited = [write_citation(citation, writer) for citation in _sendable(block, writer)]
    if not cited and not _was_cited_text(block, writer):
        return {"text": block.text}
    return {KEY: present({"content": _write_pieces(block, block.text, writer), "citations": cited or None})}


def _was_cited_text(block: Text, writer: Writer) -> bool:
    return writer.spelt(block, _UNCITED) or (KEY in block.extra and writer.is_native(block))


def _sendable(block: Text, writer: Writer) -> list[Citation]:
    if writer.answering or writer.exact:
        return links(block, writer)
    # In a request, a citation has to point into a source that the model was given.
    for citation in block.citations:
        if not writer.issued(citation):
            writer.drop(citation)
    return [citation for citation in block.citations if writer.issued(citation)]


def write_citation(citation: Citation, writer: Writer) -> JsonObject:
    wire = present({"title": citation.title})
    if citation.cited_text is not None:
        wire["sourceContent"] = _write_pieces(citation, citation.cited_text, writer)
    if citation.source is not None:
        wire["location"] = {"web": {"url": citation.source}}
    return writer.finish(wire, citation)


def _write_pieces(node: Node, text: str, writer: Writer) -> list[JsonObject]:
    return [{"text": piece} for piece in pieces_of(node, text, writer) or [text]]
