"""Images, audio and files: the block that a target takes for them, or the reason that it takes none."""

from binascii import a2b_base64, b2a_base64
from urllib.parse import unquote_to_bytes

from nyro_ir.codecs.shared.writer import Writer
from nyro_ir.content import Audio, Document, File, Image, Media, Source, Text
from nyro_ir.exceptions import Untranslatable
from nyro_ir.protocol import ANTHROPIC, CHAT, GEMINI, RESPONSES, Protocol, same_vendor

PDF = "application/pdf"
PLAIN_TEXT = "text/plain"
AUDIO_TYPES = {"wav": "audio/wav", "mp3": "audio/mpeg"}
"""Chat's formats."""
AUDIO_FORMATS = {"audio/wav": "wav", "audio/x-wav": "wav", "audio/wave": "wav", "audio/mpeg": "mp3", "audio/mp3": "mp3"}

_WEB_IMAGES = ("image/jpeg", "image/png", "image/gif", "image/webp")
_BY_SUFFIX = {"jpg": "image/jpeg", "pdf": PDF, "txt": PLAIN_TEXT, **AUDIO_TYPES} | {
    kind[6:]: kind for kind in _WEB_IMAGES
}
_DETAILS = (None, "auto", "low", "high", "original")
_GOOGLE_FILES = "https://generativelanguage.googleapis.com/"
_OWN_BLOCKS: dict[Protocol, tuple[type, ...]] = {
    CHAT: (Image, Audio, File),
    RESPONSES: (Image, Audio, File),
    ANTHROPIC: (Image, Document),
    GEMINI: (Image, Audio, File),
}


def source_of(url: str) -> Source:
    if url.startswith("data:"):
        comma = url.find(",")
        if comma > 12 and url.endswith(";base64", 0, comma):
            return Source(url[5 : comma - 7], url[comma + 1 :])
    return Source(url=url)


def url_of(source: Source) -> str | None:
    if source.data is None:
        return source.url
    return f"data:{source.media_type or 'application/octet-stream'};base64,{source.data}"


def block_for(source: Source) -> Image | Audio | File:
    kind = (source.media_type or "").lower()
    return Image(source) if kind.startswith("image/") else Audio(source) if kind.startswith("audio/") else File(source)


def fit(block: Media, writer: Writer) -> Media | Text:
    """The block as the target takes it. Raises `Untranslatable` if it cannot."""
    target = writer.target
    if writer.exact and isinstance(block, _OWN_BLOCKS[target]):
        return block
    source = _portable(block, writer)
    kind = (source.media_type or "").partition(";")[0].lower()
    name = block.filename if type(block) is File else block.title if type(block) is Document else None
    made: Media | Text | None
    if type(block) is Image or kind.startswith("image/"):
        made = _image(block, source, kind, target)
    elif type(block) is Audio or kind.startswith("audio/"):
        takes = target == GEMINI or (target == CHAT and source.data is not None and kind in AUDIO_FORMATS)
        made = Audio(source) if takes else None
    else:
        made = _file(block, source, kind, name, target)
    if made is None:
        where = "by URL" if source.url else "by file id" if source.file_id else "inline"
        raise Untranslatable(f"{target} cannot take {kind or type(block).__name__.lower()} {where}")
    if type(made) is Image and made.detail not in _DETAILS:
        made.detail = None
        writer.lose(block, "detail", f"{target} has no such level of detail")
    if name and not isinstance(made, File | Document):
        writer.lose(block, "filename" if type(block) is File else "title", f"{target} has no place for it")
    made.cache_control, made.signature, made.issuer = block.cache_control, block.signature, block.issuer
    if type(made) is type(block):
        made.extra, made.hints, made.origin = block.extra, block.hints, block.origin
    return writer.derive(made, block)


def _image(block: Media, source: Source, kind: str, target: Protocol) -> Image | None:
    if target == CHAT and source.file_id is not None:
        return None
    if target != GEMINI and source.data is not None and kind not in _WEB_IMAGES:
        return None
    return Image(source, block.detail if type(block) is Image else None)


def _file(block: Media, source: Source, kind: str, name: str | None, target: Protocol) -> Media | Text | None:
    detail = block.detail if type(block) is File else None
    if target in (GEMINI, RESPONSES):
        if source.text is not None:
            data = b2a_base64(source.text.encode("utf-8", "replace"), newline=False).decode()
            source = Source(source.media_type or PLAIN_TEXT, data)
        return None if target == RESPONSES and kind.startswith("video/") else File(source, detail, name)
    text = source.text if source.text is not None else _text_of(source, kind)
    if text is None and kind not in (PDF, ""):
        return None
    if target == CHAT:
        return Text(text) if text is not None else File(source, None, name) if source.url is None else None
    source = Source(PLAIN_TEXT, text=text) if text is not None else source
    if type(block) is Document:
        return Document(source, name, block.context, block.citations)
    return Document(Source(PDF, source.data) if source.data is not None else source, name)


def _text_of(source: Source, kind: str) -> str | None:
    if source.data is None or not (kind.startswith("text/") or kind == "application/json"):
        return None
    try:
        return a2b_base64(source.data).decode()
    except ValueError:
        return None


def _portable(block: Media, writer: Writer) -> Source:
    """The source with a media type where one can be known, in standard base64, and within the target's reach."""
    source, target = block.source, writer.target
    kind, data, url = source.media_type, source.data, source.url
    if source.file_id is not None and (target == GEMINI or not same_vendor(writer.source, target)):
        raise Untranslatable(f"the file {source.file_id!r} is kept at another vendor, so {target} cannot read it")
    if url is not None and url.startswith("data:"):
        header, _, payload = url[5:].partition(",")
        data = (
            payload
            if header.endswith("base64")
            else b2a_base64(unquote_to_bytes(payload.encode(errors="replace")), newline=False).decode()
        )
        kind, url = header.partition(";")[0] or PLAIN_TEXT, None
    elif url is not None and target != GEMINI and (url.startswith(_GOOGLE_FILES) or not url.lower().startswith("http")):
        raise Untranslatable(f"only Google can read {url[:200]!r}")
    if data is not None and ("-" in data or "_" in data or len(data) % 4):
        data = "".join(data.split()).replace("-", "+").replace("_", "/")
        data += "=" * (-len(data) % 4)
    if kind is None:
        name = url.partition("?")[0] if url else block.filename if type(block) is File else None
        kind = _BY_SUFFIX.get((name or "").rpartition(".")[2].lower())
    elif kind.lower() == "image/jpg":
        kind = "image/jpeg"
    if data is url is source.file_id is source.text is None:
        raise Untranslatable(f"{target} cannot take media whose source is not known")
    return writer.amend(source, media_type=kind, data=data, url=url)
