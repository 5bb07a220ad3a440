"""Content blocks, in their JSON form, as the five part types and back."""

from nyro_ir.content import File, Image, Text, ToolResult, ToolUse
from nyro_ir.exceptions import DecodeError
from nyro_ir.jsonio import JsonObject, dumps_text
from nyro_ir.opentrans.model import ContentPart, PartType
from nyro_ir.opentrans.remainders import lift, restored, without_empty

OTHER_BLOCKS = "other_blocks"
"""The key of `extra` for blocks of no part type. Each has the `position` that counts the parts before it."""


def flatten(blocks: list[JsonObject], holder: JsonObject) -> list[ContentPart]:
    parts: list[ContentPart] = []
    for block in blocks:
        if (part := part_of(block)) is not None:
            parts.append(part)
        else:
            holder.setdefault(OTHER_BLOCKS, []).append({"position": len(parts), "block": block})
    return parts


def expand(parts: list[ContentPart], holder: JsonObject) -> list[JsonObject]:
    """Takes the other blocks out of `holder`."""
    before: dict[int, list[JsonObject]] = {}
    for other in holder.pop(OTHER_BLOCKS, []):
        before.setdefault(min(other["position"], len(parts)), []).append(other["block"])
    blocks = []
    for position, part in enumerate(parts):
        blocks += [*before.get(position, []), block_of(part)]
    return blocks + before.get(len(parts), [])


def part_of(block: JsonObject) -> ContentPart | None:
    """Takes the block apart, unless it is of no part type."""
    kind = block["type"]
    if kind == "text":
        part = ContentPart(PartType.TEXT, block.pop("text"))
    elif kind == "tool_use":
        part = ContentPart(PartType.TOOL_CALL, call_id=block.pop("id"), name=block.pop("name"))
        part.arguments = block.pop("input", None)
        if isinstance(part.arguments, str) and "kind" not in block:
            block.setdefault("arguments", dumps_text(part.arguments))
    elif kind == "tool_result":
        part = ContentPart(PartType.TOOL_RESULT, call_id=block.pop("tool_use_id"), name=lift(block, "name"))
        texts = _texts(block.get("content", []))
        part.result = texts[0].pop("text") if len(texts) == 1 else _joined(texts)
    elif _is_image(block):
        source = block["source"]
        shape = PartType.IMAGE_BASE64 if source.get("data") else PartType.IMAGE_URL
        part = ContentPart(
            shape, image_url=lift(source, "url"), mime_type=lift(source, "media_type"), data=lift(source, "data")
        )
    else:
        return None
    if kind != "file":
        del block["type"]
    part.extra = without_empty(block)
    return part


def block_of(part: ContentPart) -> JsonObject:
    extra = dict(part.extra)
    is_file = extra.pop("type", None) == "file"
    match part.type:
        case PartType.TEXT:
            return restored(extra, Text) | {"type": "text", "text": part.text}
        case PartType.IMAGE_URL | PartType.IMAGE_BASE64:
            place = {"url": part.image_url} if part.type == PartType.IMAGE_URL else {"data": part.data}
            source = extra.get("source", {}) | place | ({"media_type": part.mime_type} if part.mime_type else {})
            return restored(extra, File if is_file else Image, source=source, type="file" if is_file else "image")
        case PartType.TOOL_CALL:
            # Text that a caller gives for a function is the JSON as written.
            as_written = isinstance(part.arguments, str) and extra.keys().isdisjoint(("arguments", "kind"))
            given = {"arguments" if as_written else "input": part.arguments}
            return restored(extra, ToolUse) | {"type": "tool_use", "id": part.call_id, "name": part.name, **given}
        case PartType.TOOL_RESULT:
            content = _with_result(extra.get("content", []), part.result)
            return restored(extra, ToolResult, name=part.name, content=content) | {
                "type": "tool_result",
                "tool_use_id": part.call_id,
            }
    raise DecodeError(f"{part.type!r} is not one of the part types: {', '.join(PartType)}", "/type")


def _is_image(block: JsonObject) -> bool:
    if block["type"] not in ("image", "file"):
        return False
    source = block["source"]
    # Gemini names an image by URL as it does any file.
    shown = block["type"] == "image" or source.get("media_type", "").startswith("image/")
    return shown and bool(source.get("data")) != bool(source.get("url"))


def _texts(content: list[JsonObject]) -> list[JsonObject]:
    return [block for block in content if block["type"] == "text"]


def _joined(texts: list[JsonObject]) -> str | None:
    return "\n".join(block["text"] for block in texts) if texts else None


def _with_result(content: list[JsonObject], result: object) -> list[JsonObject]:
    """Several texts stay apart until the result is edited, and then become one."""
    texts = _texts(content)
    if len(texts) != 1 and result == _joined(texts):
        return content
    others = [block for block in content if block["type"] != "text"]
    if result is not None:
        first = texts[0] if texts else {"type": "text"}
        text = result if isinstance(result, str) else dumps_text(result)
        others.insert(content.index(first) if texts else 0, first | {"text": text})
    return others
