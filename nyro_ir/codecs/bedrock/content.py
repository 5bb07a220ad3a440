"""Bedrock's content blocks. Each is an object of one key, which says its kind."""

from collections.abc import Callable
from functools import partial
from typing import Any

from nyro_ir import carriers
from nyro_ir.codecs.bedrock import citations
from nyro_ir.codecs.bedrock.attachments import read_media, read_text_part, write_media, write_text_parts
from nyro_ir.codecs.bedrock.cache_points import read_point, with_point
from nyro_ir.codecs.bedrock.facts import FACTS
from nyro_ir.codecs.shared.answers import object_input
from nyro_ir.codecs.shared.reading import blank, each, hints, keep, need, omitted, take, take_any, within
from nyro_ir.codecs.shared.writer import Writer, present
from nyro_ir.content import (
    Audio,
    ContentBlock,
    Document,
    File,
    Image,
    Opaque,
    Reasoning,
    RedactedThinking,
    Refusal,
    SearchResult,
    ServerToolResult,
    ServerToolUse,
    Text,
    Thinking,
    ToolResult,
    ToolUse,
)
from nyro_ir.exceptions import DecodeError
from nyro_ir.jsonio import JsonObject, dumps_text, loads
from nyro_ir.protocol import BEDROCK as ME

_GUARD = "guardContent"
_JSON = "json"
"""The key of a result's JSON value, and the hint for the text that it becomes."""
_REASONING_TEXT = "reasoningContent/reasoningText"
_RESULT = "_result"
_SERVER_CALL = "server_tool_use"


def read_blocks(items: list[Any], at: str, *, from_model: bool = False) -> list[ContentBlock]:
    blocks: list[ContentBlock] = []

    def read(wire: JsonObject) -> None:
        if not read_point(wire, blocks[-1] if blocks else None):
            blocks.append(read_block(wire, from_model=from_model))

    each(items, read, at)
    return blocks


def read_block(wire: JsonObject, *, from_model: bool = False) -> ContentBlock:
    readers = _MODELS_READERS if from_model else _READERS
    for key in wire:
        if key in readers and wire[key] is not None:
            inner = need(wire, key, dict)
            block = within(inner, readers[key], key)
            if block is None:
                return Opaque({key: inner, **wire}, issuer=ME)
            return keep(keep(block, inner, ME, key), wire, ME)
    if (text := take(wire, "text", str)) is not None:
        return keep(Text(text), wire, ME)
    if wire.get(_JSON) is not None:
        value = Text(dumps_text(wire.pop(_JSON)))
        hints(value, ME).forms.append(_JSON)
        return keep(value, wire, ME)
    return Opaque(wire, issuer=ME)


def _tool_use(wire: JsonObject) -> ToolUse | ServerToolUse:
    name = need(wire, "name", str)
    if wire.get("type") == _SERVER_CALL:
        del wire["type"]
        return ServerToolUse(take(wire, "toolUseId", str), name, take_any(wire, "input"), name, issuer=ME)
    block = ToolUse(need(wire, "toolUseId", str), name, take_any(wire, "input"))
    if block.input is None:
        omitted(block, ME, "toolUse/input", {})
    if wire.get("type") == "tool_use":
        blank(block, ME, "type", wire.pop("type"), "toolUse")
    return block


def _tool_result(wire: JsonObject) -> ToolResult | ServerToolResult:
    if _server_type(wire) is not None:
        return _server_tool_result(wire)
    block = ToolResult(need(wire, "toolUseId", str))
    content = take(wire, "content", list)
    if content is None:
        omitted(block, ME, "toolResult/content", [])
    block.content = read_blocks(content or [], "content")
    if wire.get("status") in ("success", "error"):
        block.is_error = wire.pop("status") == "error"
    return block


def _server_tool_result(wire: JsonObject) -> ServerToolResult:
    tool = _server_type(wire)
    if tool is not None:
        del wire["type"]
    return ServerToolResult(take(wire, "toolUseId", str), take_any(wire, "content"), tool, issuer=ME)


def _server_type(result: JsonObject) -> str | None:
    kind = result.get("type")
    if type(kind) is str and kind.endswith(_RESULT) and kind != "tool_result":
        return kind.removesuffix(_RESULT)
    return None


def _reasoning(wire: JsonObject) -> Reasoning | None:
    if (inner := take(wire, "reasoningText", dict)) is None:
        data = take(wire, "redactedContent", str)
        return None if data is None else RedactedThinking(data, issuer=ME)
    block = Thinking("", issuer=ME)
    if inner.get("text") is None:
        omitted(block, ME, f"{_REASONING_TEXT}/text", "")
    block.thinking = take(inner, "text", str, "reasoningText") or ""
    if inner.get("signature") == "":
        blank(block, ME, "signature", inner.pop("signature"), _REASONING_TEXT)
    block.signature = take(inner, "signature", str, "reasoningText")
    return keep(block, inner, ME, _REASONING_TEXT)


def _search_result(wire: JsonObject) -> SearchResult:
    content = each(need(wire, "content", list), read_text_part, "content")
    return SearchResult(content, need(wire, "source", str), need(wire, "title", str))


def _guarded(wire: JsonObject) -> ContentBlock | None:
    """The model reads it as any other text or image. What is left of it stays in `extra`, even if that is nothing."""
    if type(text := wire.get("text")) is dict:
        return Text(need(text, "text", str, "text"))
    if type(image := wire.get("image")) is dict:
        return within(image, partial(read_media, "image"), "image")
    return None


_READERS: dict[str, Callable[[JsonObject], ContentBlock | None]] = {
    "toolUse": _tool_use,
    "toolResult": _tool_result,
    "reasoningContent": _reasoning,
    "searchResult": _search_result,
    citations.KEY: citations.read_cited_text,
    _GUARD: _guarded,
    **{key: partial(read_media, key) for key in ("image", "audio", "video", "document")},
}
# A result in the model's own turn is of a tool that Bedrock ran.
_MODELS_READERS = _READERS | {"toolResult": _server_tool_result}


def write_blocks(blocks: list[ContentBlock], writer: Writer) -> list[JsonObject]:
    written = []
    for block in blocks:
        if (wire := write_block(block, writer)) is not None:
            written += with_point(wire, block, writer)
    return written


def write_block(block: ContentBlock, writer: Writer) -> JsonObject | None:
    wire: JsonObject
    is_guarded = _GUARD in block.extra and writer.is_native(block)
    match block:
        case Text() if is_guarded:
            wire = {_GUARD: {"text": {"text": block.text}}}
        case Text():
            wire = _write_json(block, writer) or citations.write_text(block, writer)
        case Refusal():
            wire = {"text": block.refusal}
        case ToolUse():
            value = block.input if writer.exact and block.input is not None else object_input(block, writer) or {}
            wire = {"toolUse": {"toolUseId": block.id, "name": block.name, "input": value}}
        case ToolResult():
            wire = {"toolResult": _write_result(block, writer)}
        case Thinking() | RedactedThinking():
            wire = {"reasoningContent": _write_reasoning(block)}
        case Image() | Audio() | File() | Document() if writer.exact or not writer.answering:
            wire = write_media(block, writer)
            wire = {_GUARD: wire} if is_guarded and type(block) is Image else wire
        case SearchResult():
            content = write_text_parts(block.content, writer)
            wire = {"searchResult": {"source": block.source, "title": block.title, "content": content}}
        case _:
            return _write_vendor_block(block, writer)
    return writer.finish(wire, block)


def _write_json(block: Text, writer: Writer) -> JsonObject | None:
    """None unless the text came as a JSON value, and still is one."""
    if not writer.exact or not writer.spelt(block, _JSON):
        return None
    try:
        return present({_JSON: loads(block.text)}) or None
    except DecodeError:
        return None


def _write_result(block: ToolResult, writer: Writer) -> JsonObject:
    wire: JsonObject = {"toolUseId": block.tool_use_id, "content": write_blocks(block.content, writer)}
    if block.is_error is not None:
        wire["status"] = "error" if block.is_error else "success"
    return wire


def _write_reasoning(block: Reasoning) -> JsonObject:
    opaque = carriers.for_client(block, FACTS)
    if type(block) is Thinking:
        return {"reasoningText": present({"text": block.thinking, "signature": opaque})}
    return {"redactedContent": opaque}


def _write_vendor_block(block: ContentBlock, writer: Writer) -> JsonObject | None:
    """A block that only its issuer can read."""
    match block:
        case ServerToolUse() if writer.issued(block):
            call = {"toolUseId": block.id, "name": block.name, "input": block.input, "type": _SERVER_CALL}
            return writer.finish({"toolUse": present(call)}, block)
        case ServerToolResult() if writer.issued(block):
            kind = None if block.server_type is None else block.server_type + _RESULT
            result = {"toolUseId": block.tool_use_id, "content": block.content, "type": kind}
            return writer.finish({"toolResult": present(result)}, block)
        case Opaque() if writer.issued(block):
            return block.data
    writer.drop(block)
    return None
