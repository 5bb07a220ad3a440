"""The body of a Chat message, in a request or in a choice. `holder` keeps its hints, nested under `at`."""

from nyro_ir.codecs.openai.shapes import read_link, write_link
from nyro_ir.codecs.openai_chat import reasoning
from nyro_ir.codecs.openai_chat.content import (
    PART,
    read_function_call,
    read_listed_call,
    read_part,
    write_call,
    write_part,
)
from nyro_ir.codecs.shared.citations import placed_links
from nyro_ir.codecs.shared.parts import LIST, read_parts, shortest
from nyro_ir.codecs.shared.reading import blank, default, each, hints, keep, need, omitted, take, take_list, within
from nyro_ir.codecs.shared.writer import Writer
from nyro_ir.content import (
    Citation,
    ContentBlock,
    Opaque,
    Reasoning,
    RedactedThinking,
    Refusal,
    Text,
    Thinking,
    ToolUse,
)
from nyro_ir.jsonio import JsonObject
from nyro_ir.node import Node
from nyro_ir.protocol import CHAT as ME
from nyro_ir.renames import LEGACY_CALL

LINK = "url_citation"


def read_content(wire: JsonObject, holder: Node, at: str = "", *, from_model: bool = False) -> list[ContentBlock]:
    content = wire.pop("content", ...)
    path = f"{at}/content" if at else "content"
    if content is ... or content == [] or (from_model and content == ""):
        omitted(holder, ME, path, None)
        if content is not ...:
            blank(holder, ME, "content", content, at)
    elif content is not None:
        return read_parts(content, holder, read_part, ME, path)
    return []


def read_model_turn(wire: JsonObject, holder: Node, at: str = "") -> list[ContentBlock]:
    blocks = read_content(wire, holder, at, from_model=True)
    if not wire:
        return blocks
    below = f"{at}/" if at else ""
    default(holder, wire, "annotations", [], ME, at)
    if wire.get("annotations") and (text := next((block for block in blocks if type(block) is Text), None)):
        text.citations = each(need(wire, "annotations", list, at), read_annotation, f"{below}annotations")
    if not reasoning.KEYS.isdisjoint(wire):
        blocks[:0] = reasoning.read(wire, holder, at)
    default(holder, wire, "refusal", "", ME, at)
    if refusal := take(wire, "refusal", str, at):
        blocks.append(Refusal(refusal))
    legacy = wire.get(LEGACY_CALL)
    # Some hosts send the key with empty strings in it.
    if type(legacy) is dict and legacy.get("name"):
        call = within(wire.pop(LEGACY_CALL), lambda inner: read_function_call(inner, ""), below + LEGACY_CALL)
        hints(call, ME).forms.append(LEGACY_CALL)
        blocks.append(call)
    if calls := take_list(holder, wire, "tool_calls", ME, at):
        blocks += each(calls, read_listed_call, f"{below}tool_calls")
    return blocks


def read_annotation(wire: JsonObject) -> Citation:
    kind = need(wire, "type", str)
    inner = wire.get(LINK)
    if kind == LINK and type(inner) is dict and inner.get("url"):
        return keep(read_link(wire.pop(LINK), ME, LINK), wire, ME)
    return keep(Citation(kind=kind, issuer=ME), wire, ME)


def write_annotations(block: Text, offset: int, writer: Writer) -> list[JsonObject]:
    annotations = []
    for link, span in placed_links(block, offset, writer, in_bytes=False):
        wire: JsonObject = {"type": link.kind}
        if link.kind is None:
            wire = {"type": LINK, LINK: write_link(link, span, writer)}
        annotations.append(writer.finish(wire, link))
    return annotations


def write_model_turn(blocks: list[ContentBlock], holder: Node | None, writer: Writer) -> JsonObject:
    wire: JsonObject = {"role": "assistant", "content": None}
    parts: list[JsonObject] = []
    thoughts: list[Reasoning] = []
    offset = 0
    for block in blocks:
        if type(block) is not Text and _write_beside_content(block, wire, thoughts, writer):
            continue
        if (part := write_part(block, writer, from_model=True)) is not None:
            parts.append(part)
        if type(block) is Text:
            if block.citations:
                _add_annotations(block, offset, wire, writer)
            offset += len(block.text)
    if parts and writer.answering and not writer.exact:
        # An answer's content is a string, never a list.
        wire["content"] = "".join([part.get("text", "") for part in parts])
    elif parts:
        wire["content"] = shortest(parts, as_list=holder is not None and writer.spelt(holder, LIST))
    if thoughts:
        reasoning.write(thoughts, wire, holder, writer)
    return wire


def _write_beside_content(block: ContentBlock, wire: JsonObject, thoughts: list[Reasoning], writer: Writer) -> bool:
    """Whether the block has a key of the message to itself, and so is no content part."""
    if type(block) is ToolUse:
        if not writer.spelt(block, LEGACY_CALL):
            wire.setdefault("tool_calls", []).append(write_call(block, writer))
        elif LEGACY_CALL in wire:
            writer.lose(block, None, "the deprecated form has room for one call")
        else:
            wire[LEGACY_CALL] = write_call(block, writer)
    elif type(block) is Opaque and block.call and writer.issued(block):
        wire.setdefault("tool_calls", []).append(block.data)
    elif (type(block) is Thinking or type(block) is RedactedThinking) and not writer.spelt(block, PART):
        thoughts.append(block)
    elif type(block) is Refusal and _fits_refusal_key(block, writer):
        wire["refusal"] = wire.get("refusal", "") + block.refusal
    else:
        return False
    return True


def _add_annotations(block: Text, offset: int, wire: JsonObject, writer: Writer) -> None:
    if not writer.answering and not writer.exact:
        writer.lose(block, "citations", "a request has no place for them")
    elif annotations := write_annotations(block, offset, writer):
        wire.setdefault("annotations", []).extend(annotations)


def _fits_refusal_key(block: Refusal, writer: Writer) -> bool:
    """An empty `refusal` key says that there is none, and the key has no room for other members."""
    if writer.spelt(block, PART):
        return False
    return bool(block.refusal and not block.extra) if writer.exact else writer.answering
