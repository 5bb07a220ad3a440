"""Anthropic's content blocks."""

from collections.abc import Callable

from nyro_ir import carriers
from nyro_ir.codecs.anthropic.facts import FACTS
from nyro_ir.codecs.claude.limits import as_taken_if_failed
from nyro_ir.codecs.shared import media
from nyro_ir.codecs.shared.answers import object_input
from nyro_ir.codecs.shared.cache_marks import marked, read_mark, with_mark_outside
from nyro_ir.codecs.shared.citations import links
from nyro_ir.codecs.shared.parts import LIST, read_parts, read_text, shortest
from nyro_ir.codecs.shared.reading import blank, each, keep, need, omitted, take, take_any, take_list, take_text, within
from nyro_ir.codecs.shared.writer import Writer, present
from nyro_ir.content import (
    Audio,
    Citation,
    ContainerUpload,
    ContentBlock,
    Document,
    File,
    Image,
    Media,
    Opaque,
    Reasoning,
    RedactedThinking,
    Refusal,
    SearchResult,
    ServerToolResult,
    ServerToolUse,
    Source,
    Text,
    Thinking,
    ToolResult,
    ToolUse,
)
from nyro_ir.jsonio import JsonObject
from nyro_ir.node import Node
from nyro_ir.protocol import ANTHROPIC as ME

_LINK = "web_search_result_location"
_RESULT = "_tool_result"
_TEXT_EDITOR = "text_editor_code_execution"


def read_block(wire: JsonObject) -> ContentBlock:
    kind = need(wire, "type", str)
    read = _READERS.get(kind)
    if read is not None:
        block = read(wire)
    elif kind.endswith(_RESULT) and kind != f"text_editor{_RESULT}":
        tool = _server_type(kind.removesuffix(_RESULT))
        block = ServerToolResult(take(wire, "tool_use_id", str), take_any(wire, "content"), tool, issuer=ME)
    else:
        return Opaque({"type": kind, **wire}, issuer=ME)
    if wire:
        block.cache_control = read_mark(wire, ME)
        keep(block, wire, ME)
    return block


def read_citation(wire: JsonObject) -> Citation:
    kind = need(wire, "type", str)
    citation = Citation(cited_text=take(wire, "cited_text", str), issuer=ME)
    if kind == _LINK and type(wire.get("url")) is str:
        citation.source, citation.title = wire.pop("url"), take(wire, "title", str)
    else:
        citation.kind = kind
    return keep(citation, wire, ME)


def _text(wire: JsonObject) -> Text:
    block = read_text(wire, ME)
    if wire:
        block.citations = each(take_list(block, wire, "citations", ME), read_citation, "citations")
    return block


def _source(wire: JsonObject) -> Source:
    kind = wire.get("type")
    if kind == "base64":
        source = Source(take(wire, "media_type", str), need(wire, "data", str))
    elif kind == "text":
        source = Source(take(wire, "media_type", str), text=need(wire, "data", str))
    elif kind == "url":
        source = Source(take(wire, "media_type", str), url=need(wire, "url", str))
    elif kind == "file":
        source = Source(file_id=need(wire, "file_id", str))
    else:
        return keep(Source(), wire, ME)
    del wire["type"]
    return keep(source, wire, ME)


def _document(wire: JsonObject) -> Document:
    source = need(wire, "source", dict)
    block = Document(Source(), take(wire, "title", str), take(wire, "context", str), take(wire, "citations", dict))
    if source.get("type") == "content":
        del source["type"]
        block.content = read_parts(source.pop("content", None), block, read_block, ME, "source/content")
        keep(block.source, source, ME)
    else:
        block.source = within(source, _source, "source")
    return block


def _search_result(wire: JsonObject) -> SearchResult:
    content = each(need(wire, "content", list), read_block, "content")
    return SearchResult(content, need(wire, "source", str), need(wire, "title", str))


def _thinking(wire: JsonObject) -> Thinking:
    block = Thinking("", issuer=ME)
    block.thinking = take_text(block, wire, "thinking", ME)
    block.signature = take_text(block, wire, "signature", ME) or None
    return block


def _tool_use(wire: JsonObject) -> ToolUse:
    block = ToolUse("", need(wire, "name", str), take_any(wire, "input"))
    block.id = take_text(block, wire, "id", ME)
    if block.input is None:
        omitted(block, ME, "input", {})
    return block


def _tool_result(wire: JsonObject) -> ToolResult:
    block = ToolResult(need(wire, "tool_use_id", str), is_error=take(wire, "is_error", bool))
    content = take_any(wire, "content")
    if content == []:
        blank(block, ME, "content", [])
    elif content is not None:
        block.content = read_parts(content, block, read_block, ME, "content")
    return block


def _server_tool_use(wire: JsonObject, tool: str | None = None) -> ServerToolUse:
    name = take(wire, "name", str)
    tool = tool or (_server_type(name) if name and name != "mcp" else None)
    return ServerToolUse(take(wire, "id", str), name, take_any(wire, "input"), tool, issuer=ME)


def _server_type(name: str) -> str:
    """One word for a tool, whose call and result do not have the same name."""
    if name == _TEXT_EDITOR:
        return "text_editor"
    if name.startswith("tool_search_tool_"):
        return "tool_search"
    return name


_READERS: dict[str, Callable[[JsonObject], ContentBlock]] = {
    "text": _text,
    "image": lambda wire: Image(within(need(wire, "source", dict), _source, "source")),
    "document": _document,
    "search_result": _search_result,
    "thinking": _thinking,
    "redacted_thinking": lambda wire: RedactedThinking(need(wire, "data", str), issuer=ME),
    "tool_use": _tool_use,
    "tool_result": _tool_result,
    "server_tool_use": _server_tool_use,
    "mcp_tool_use": lambda wire: _server_tool_use(wire, "mcp"),
    "container_upload": lambda wire: ContainerUpload(need(wire, "file_id", str), issuer=ME),
}


def write_blocks(blocks: list[ContentBlock], writer: Writer, *, from_model: bool = False) -> list[JsonObject]:
    written = []
    for block in blocks:
        if (wire := write_block(block, writer, from_model=from_model)) is not None:
            written.append(wire)
    return written


def write_content(
    blocks: list[ContentBlock], holder: Node, writer: Writer, *, from_model: bool = False
) -> str | list[JsonObject]:
    return shortest(write_blocks(blocks, writer, from_model=from_model), as_list=writer.spelt(holder, LIST))


def write_block(block: ContentBlock, writer: Writer, *, from_model: bool = False) -> JsonObject | None:
    wire: JsonObject
    match block:
        case Text():
            wire = {"type": "text", "text": block.text}
            if block.citations and (cited := [write_citation(link, writer) for link in _citations(block, writer)]):
                wire["citations"] = cited
        case ToolUse():
            value = block.input if writer.exact and block.input is not None else object_input(block, writer) or {}
            wire = {"type": "tool_use", "id": block.id, "name": block.name, "input": value}
        case ToolResult():
            block = as_taken_if_failed(block if writer.exact else with_mark_outside(block, writer), writer)
            content = write_content(block.content, block, writer)
            wire = {"type": "tool_result", "tool_use_id": block.tool_use_id}
            wire |= present({"content": None if content == [] else content, "is_error": block.is_error})
        case Thinking() | RedactedThinking():
            # Reasoning cannot hold a cache mark.
            return writer.finish(_write_reasoning(block), block)
        case Refusal():
            wire = {"type": "text", "text": block.refusal}
        case Image() | Audio() | File() | Document() | SearchResult():
            return _write_attachment(block, writer, from_model)
        case _:
            return _write_vendor_block(block, writer)
    return marked(wire, block, writer)


def _write_reasoning(block: Reasoning) -> JsonObject:
    opaque = carriers.for_client(block, FACTS)
    if type(block) is Thinking:
        return {"type": "thinking", "thinking": block.thinking, "signature": opaque or ""}
    return {"type": "redacted_thinking", "data": opaque}


def _write_attachment(block: Media | SearchResult, writer: Writer, from_model: bool) -> JsonObject | None:
    if type(block) is SearchResult:
        content = write_blocks(block.content, writer)
        wire = {"type": "search_result", "source": block.source, "title": block.title, "content": content}
        return marked(wire, block, writer)
    if type(block) is Document and block.content is not None:
        source = {"type": "content", "content": write_content(block.content, block, writer)}
        return marked(_write_document(block, writer.finish(source, block.source)), block, writer)
    if from_model and not writer.exact:
        writer.drop(block)
        return None
    fitted = media.fit(block, writer)
    assert isinstance(fitted, Image | Document)
    source = _write_source(fitted.source, writer)
    if type(fitted) is Image:
        return marked({"type": "image", "source": source}, fitted, writer)
    return marked(_write_document(fitted, source), fitted, writer)


def _write_vendor_block(block: ContentBlock, writer: Writer) -> JsonObject | None:
    """A block that only its issuer can read."""
    wire: JsonObject
    match block:
        case ServerToolUse() if writer.issued(block):
            kind = "mcp_tool_use" if block.server_type == "mcp" else "server_tool_use"
            wire = present({"type": kind, "id": block.id, "name": block.name, "input": block.input})
        case ServerToolResult() if writer.issued(block):
            tool = _TEXT_EDITOR if block.server_type == "text_editor" else block.server_type
            wire = present({"type": f"{tool}{_RESULT}", "tool_use_id": block.tool_use_id, "content": block.content})
        case ContainerUpload() if writer.issued(block):
            wire = {"type": "container_upload", "file_id": block.file_id}
        case Opaque() if writer.issued(block):
            return block.data
        case _:
            writer.drop(block)
            return None
    return marked(wire, block, writer)


def _citations(block: Text, writer: Writer) -> list[Citation]:
    if writer.answering:
        return links(block, writer)
    # In a request the API checks a link's encrypted index, which only its own links have.
    for citation in block.citations:
        if not writer.issued(citation):
            writer.drop(citation)
    return [citation for citation in block.citations if writer.issued(citation)]


def write_citation(citation: Citation, writer: Writer) -> JsonObject:
    kind = _LINK if citation.kind is None else citation.kind
    wire = present({"type": kind, "url": citation.source, "title": citation.title})
    if citation.cited_text is not None:
        wire["cited_text"] = citation.cited_text
    if not writer.exact and citation.kind is None:
        wire = {"title": None, "cited_text": "", "encrypted_index": ""} | wire
    return writer.finish(wire, citation)


def _write_document(block: Document, source: JsonObject) -> JsonObject:
    details = {"title": block.title, "context": block.context, "citations": block.citations}
    return {"type": "document", "source": source, **present(details)}


def _write_source(source: Source, writer: Writer) -> JsonObject:
    wire: JsonObject = {}
    if source.data is not None:
        wire = {"type": "base64", "media_type": source.media_type, "data": source.data}
    elif source.text is not None:
        wire = {"type": "text", "media_type": source.media_type, "data": source.text}
    elif source.url is not None:
        wire = {"type": "url", "url": source.url, "media_type": source.media_type if writer.exact else None}
    elif source.file_id is not None:
        wire = {"type": "file", "file_id": source.file_id}
    return writer.finish(present(wire), source)
