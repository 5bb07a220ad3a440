"""The parts of a Responses message or tool output."""

from nyro_ir.codecs.openai.facts import AUDIO_TYPES
from nyro_ir.codecs.openai.shapes import (
    add_breakpoint,
    read_audio,
    read_file,
    read_link,
    write_audio,
    write_file,
    write_link,
)
from nyro_ir.codecs.shared import media
from nyro_ir.codecs.shared.citations import placed_links
from nyro_ir.codecs.shared.parts import read_text
from nyro_ir.codecs.shared.reading import default, each, hints, keep, need, take, take_list
from nyro_ir.codecs.shared.writer import Writer, present
from nyro_ir.content import (
    MEDIA_TYPES,
    Audio,
    Citation,
    ContentBlock,
    File,
    Image,
    Media,
    Opaque,
    Refusal,
    Source,
    Text,
)
from nyro_ir.jsonio import JsonObject
from nyro_ir.protocol import RESPONSES as ME

_TEXT_TYPES = ("input_text", "output_text", "text")
_LINK = "url_citation"
_AUDIO_URL = "audio_url"
_PART_TYPES = MEDIA_TYPES | {Text, Refusal}


def read_input_part(wire: JsonObject) -> ContentBlock:
    return _read_part(wire, "input_text")


def read_output_part(wire: JsonObject) -> ContentBlock:
    return _read_part(wire, "output_text")


def _read_part(wire: JsonObject, usual_text: str) -> ContentBlock:
    kind = need(wire, "type", str)
    block: ContentBlock
    if kind in _TEXT_TYPES:
        block = read_text(wire, ME)
        if kind != usual_text:
            hints(block, ME).forms.append(kind)
        if wire:
            if annotations := take_list(block, wire, "annotations", ME):
                block.citations = each(annotations, read_annotation, "annotations")
            default(block, wire, "logprobs", [], ME)
    elif kind == "refusal":
        block = Refusal(need(wire, kind, str))
    elif kind == "input_image":
        block = Image(_read_source(wire, "image_url"), take(wire, "detail", str))
    elif kind == "input_file":
        block = read_file(wire, ME)
        block.source.url, block.detail = take(wire, "file_url", str), take(wire, "detail", str)
    elif kind == "input_audio" and wire.get(kind) is None:
        block = Audio(_read_source(wire, _AUDIO_URL))
        hints(block, ME).forms.append(_AUDIO_URL)
    elif kind == "input_audio":
        block = read_audio(wire, ME)
    else:
        return Opaque({"type": kind, **wire}, part=True, issuer=ME)
    return keep(block, wire, ME)


def _read_source(wire: JsonObject, key: str) -> Source:
    url = take(wire, key, str)
    source = Source() if url is None else media.source_of(url)
    source.file_id = take(wire, "file_id", str)
    return source


def read_annotation(wire: JsonObject) -> Citation:
    kind = need(wire, "type", str)
    return read_link(wire, ME) if kind == _LINK and wire.get("url") else keep(Citation(kind=kind, issuer=ME), wire, ME)


def write_annotations(block: Text, writer: Writer) -> list[JsonObject]:
    annotations = []
    for link, span in placed_links(block, 0, writer, in_bytes=False):
        wire = {"type": _LINK, **write_link(link, span, writer)} if link.kind is None else {"type": link.kind}
        annotations.append(writer.finish(wire, link))
    return annotations


def is_part(block: ContentBlock) -> bool:
    return block.part if type(block) is Opaque else type(block) in _PART_TYPES


def write_part(block: ContentBlock, writer: Writer, *, from_model: bool = False) -> JsonObject | None:
    if type(block) is not Text and isinstance(block, Media):
        if from_model and not writer.exact:
            writer.drop(block)
            return None
        block = media.fit(block, writer)
    wire: JsonObject
    match block:
        case Text():
            wire = _write_text(block, writer, from_model)
        case Refusal() if writer.exact or writer.answering:
            wire = {"type": "refusal", "refusal": block.refusal}
        case Refusal():
            wire = {"type": "output_text" if from_model else "input_text", "text": block.refusal}
        case Image() | File() | Audio():
            wire = _write_media(block, writer)
        case Opaque() if writer.issued(block):
            wire = dict(block.data)
        case _:
            writer.drop(block)
            return None
    if not from_model and isinstance(block, (Text, Image, File)):
        add_breakpoint(wire, block, writer)
    return writer.finish(wire, block)


def _write_media(block: Image | File | Audio, writer: Writer) -> JsonObject:
    source = block.source
    if type(block) is Image:
        # The schema requires a level of detail.
        detail = block.detail if writer.exact else block.detail or "auto"
        image = {"image_url": media.url_of(source), "file_id": source.file_id, "detail": detail}
        return present({"type": "input_image", **image})
    if type(block) is File:
        file = write_file(block, writer)
        return present({"type": "input_file", **file, "file_url": source.url, "detail": block.detail})
    if writer.spelt(block, _AUDIO_URL) or not _has_format_word(source):
        return present({"type": "input_audio", _AUDIO_URL: media.url_of(source), "file_id": source.file_id})
    return write_audio(block, writer)


def _has_format_word(source: Source) -> bool:
    """Whether the audio fits the older form, which is Chat's."""
    kind = source.media_type or ""
    known = kind in AUDIO_TYPES.values() or kind.startswith("audio/x-")
    return known and source.data is not None and source.file_id is None


def _write_text(block: Text, writer: Writer, from_model: bool) -> JsonObject:
    kind = "output_text" if from_model else "input_text"
    if block.hints is not None and writer.is_native(block):
        kind = next((form for form in _TEXT_TYPES if writer.spelt(block, form)), kind)
    wire: JsonObject = {"type": kind, "text": block.text}
    if writer.answering and not writer.exact:
        # The SDKs' types require both lists.
        wire["annotations"] = write_annotations(block, writer) if block.citations else []
        wire["logprobs"] = []
    elif block.citations and writer.exact:
        wire["annotations"] = write_annotations(block, writer)
    elif block.citations:
        writer.lose(block, "citations", "only a message that the API itself wrote can have them")
    return wire
