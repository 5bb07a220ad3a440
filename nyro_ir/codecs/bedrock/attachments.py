"""Bedrock's images, audio, videos and documents. A video is a `File`."""

from nyro_ir.codecs.bedrock import formats
from nyro_ir.codecs.bedrock.facts import is_s3_url
from nyro_ir.codecs.shared.parts import read_text
from nyro_ir.codecs.shared.reading import each, hints, keep, need, omitted, take, within
from nyro_ir.codecs.shared.writer import Writer, present
from nyro_ir.content import Audio, ContentBlock, Document, File, Image, Media, Source, Text
from nyro_ir.exceptions import Untranslatable
from nyro_ir.jsonio import JsonObject
from nyro_ir.protocol import BEDROCK as ME

UNNAMED = "Document"
_FORMAT = "format:"
"""Starts the hint that holds a format's word, where that is not the usual one."""


def read_media(key: str, wire: JsonObject) -> Media:
    """`wire` is the object under the block's key."""
    word, rest = take(wire, "format", str), need(wire, "source", dict)
    parts = take(rest, "content", list, "source") if key == "document" else None
    source = within(rest, _read_source, "source")
    if word is not None:
        source.media_type = formats.media_type_of(key, word)
        if formats.word_of(key, source.media_type) != word:
            hints(source, ME).forms.append(_FORMAT + word)
    if key == "image":
        return Image(source)
    if key == "audio":
        return Audio(source)
    if key == "video":
        return File(source)
    block = Document(source, take(wire, "name", str), take(wire, "context", str), take(wire, "citations", dict))
    if block.title is None:
        omitted(block, ME, "document/name", UNNAMED)
    if parts is not None:
        block.content = each(parts, read_text_part, "source/content")
    return block


def read_text_part(wire: JsonObject) -> ContentBlock:
    return keep(read_text(wire, ME), wire, ME)


def _read_source(wire: JsonObject) -> Source:
    source = Source(data=take(wire, "bytes", str), text=take(wire, "text", str))
    location = wire.get("s3Location")
    if type(location) is dict and type(location.get("uri")) is str and is_s3_url(location["uri"]):
        source.url = location.pop("uri")
        keep(source, wire.pop("s3Location"), ME, "s3Location")
    return keep(source, wire, ME)


def write_media(block: Media, writer: Writer) -> JsonObject:
    key, source = key_of(block), block.source
    wire = present({"format": _write_format(key, source, writer), "source": _write_source(source, writer)})
    if type(block) is Document:
        name = UNNAMED if block.title is None else block.title
        wire |= present({"name": name, "context": block.context, "citations": block.citations})
        if block.content is not None:
            wire["source"]["content"] = write_text_parts(block.content, writer)
    elif type(block) is File and key == "document":
        wire["name"] = block.filename or UNNAMED
    elif type(block) is File and block.filename:
        writer.lose(block, "filename", "a video has no name")
    return {key: wire}


def key_of(block: Media) -> str:
    if type(block) is Image:
        return "image"
    if type(block) is Audio:
        return "audio"
    if type(block) is File and (block.source.media_type or "video/").startswith("video/"):
        return "video"
    return "document"


def write_text_parts(blocks: list[ContentBlock], writer: Writer) -> list[JsonObject]:
    """What a document or a search result is made of."""
    parts = []
    for block in blocks:
        if type(block) is not Text:
            writer.drop(block)
            continue
        for field in ("cache_control", "citations"):
            if getattr(block, field):
                writer.lose(block, field, "bedrock has no place for it inside another block")
        parts.append(writer.finish({"text": block.text}, block))
    return parts


def _write_format(key: str, source: Source, writer: Writer) -> str | None:
    if source.media_type is None:
        return None
    for form in source.hints.forms if source.hints and writer.exact else ():
        word = form.removeprefix(_FORMAT)
        if formats.media_type_of(key, word) == source.media_type:
            return word
    return formats.word_of(key, source.media_type)


def _write_source(source: Source, writer: Writer) -> JsonObject:
    if source.file_id is not None or (source.url or "").lower().startswith(("http:", "https:", "data:")):
        raise Untranslatable("bedrock cannot take media by file id, or by a URL outside S3")
    location = None if source.url is None else {"uri": source.url}
    return writer.finish(present({"bytes": source.data, "text": source.text, "s3Location": location}), source)
