"""Images, audio and files: the block that a target takes for them, or the reason that it takes none."""

from binascii import a2b_base64, b2a_base64
from urllib.parse import unquote_to_bytes

from msgspec.structs import replace

from nyro_ir.codecs import codec, registered, same_vendor
from nyro_ir.codecs.shared.writer import Writer
from nyro_ir.content import Audio, Document, File, Image, Media, Source, Text
from nyro_ir.exceptions import Untranslatable
from nyro_ir.facts import Attachment

PDF = "application/pdf"
PLAIN_TEXT = "text/plain"

_WEB_IMAGES = ("image/jpeg", "image/png", "image/gif", "image/webp")
_IMAGE_STARTS = {"iVBORw0KGg": "image/png", "/9j/": "image/jpeg", "R0lGOD": "image/gif", "UklGR": "image/webp"}
"""The signature of each format, in base64."""
_BY_SUFFIX = {
    "jpg": "image/jpeg",
    "jpeg": "image/jpeg",
    "png": "image/png",
    "gif": "image/gif",
    "webp": "image/webp",
    "pdf": PDF,
    "txt": PLAIN_TEXT,
    "wav": "audio/wav",
    "mp3": "audio/mpeg",
}
_DETAILS = (None, "auto", "low", "high", "original")
_DATA, _BASE64 = "data:", ";base64"
_NEEDS_A_KEY = ("https://generativelanguage.googleapis.com/",)
"""File stores whose URLs look like any other, but open only with their vendor's key."""


def source_of(url: str) -> Source:
    """A data URL is taken apart only if `url_of` would put it together again as it was."""
    if url.startswith(_DATA):
        header, comma, data = url.partition(",")
        media_type = header[len(_DATA) : -len(_BASE64)]
        if comma and media_type and header.endswith(_BASE64):
            return Source(media_type, data)
    return Source(url=url)


def url_of(source: Source) -> str | None:
    if source.data is None:
        return source.url
    return f"data:{source.media_type or 'application/octet-stream'};base64,{source.data}"


def block_for(source: Source) -> Image | Audio | File:
    media_type = (source.media_type or "").lower()
    if media_type.startswith("image/"):
        return Image(source)
    if media_type.startswith("audio/"):
        return Audio(source)
    return File(source)


def fit(block: Media, writer: Writer) -> Media | Text:
    """The block as the target takes it. Raises `Untranslatable` if it cannot."""
    target, support = writer.target, writer.facts.media
    if writer.exact and isinstance(block, support.native_blocks):
        return block
    source = _portable(block, writer)
    media_type = (source.media_type or "").partition(";")[0].lower()
    attachment = Attachment(block, source, media_type, _name_of(block))
    made: Media | Text | None
    if type(block) is Image or media_type.startswith("image/"):
        made = support.image(attachment)
    elif type(block) is Audio or media_type.startswith("audio/"):
        made = support.audio(attachment)
    else:
        made = support.file(attachment)
    if made is None:
        raise Untranslatable(f"{target} cannot take {media_type or type(block).__name__.lower()} {_how_sent(source)}")
    if type(made) is Image and made.detail not in _DETAILS:
        made.detail = None
        writer.lose(block, "detail", f"{target} has no such level of detail")
    if attachment.name and _name_of(made) is None:
        writer.lose(block, "filename" if type(block) is File else "title", f"{target} has no place for it")
    made.cache_control, made.signature, made.issuer = block.cache_control, block.signature, block.issuer
    if type(made) is type(block):
        made.extra, made.hints, made.origin = block.extra, block.hints, block.origin
    return writer.derive(made, block)


# What codecs build their `MediaSupport` from.


def is_public_url(url: str) -> bool:
    return url[:4].lower() == "http" and not url.startswith(_NEEDS_A_KEY)


def refused(attachment: Attachment) -> None:
    """For a kind of media that the API does not take."""


def any_image(attachment: Attachment) -> Image:
    block = attachment.block
    return Image(attachment.source, block.detail if type(block) is Image else None)


def web_image(attachment: Attachment) -> Image | None:
    """Inline, only the formats that browsers show. The type of one that is fetched is for its server to say."""
    if attachment.source.data is not None and attachment.media_type not in _WEB_IMAGES:
        return None
    return any_image(attachment)


def with_true_image_type(attachment: Attachment) -> Attachment:
    """For an API that refuses an image whose bytes are not of its stated type."""
    data = attachment.source.data or ""
    for start, media_type in _IMAGE_STARTS.items():
        if data.startswith(start) and media_type != attachment.media_type:
            return attachment._replace(source=replace(attachment.source, media_type=media_type), media_type=media_type)
    return attachment


def base64_of(text: str) -> str:
    return _base64(text.encode("utf-8", "replace"))


def any_file(attachment: Attachment) -> File:
    """Plain text is sent in base64, as any other file is."""
    block, source = attachment.block, attachment.source
    if source.text is not None:
        source = Source(source.media_type or PLAIN_TEXT, base64_of(source.text))
    return File(source, block.detail if type(block) is File else None, attachment.name)


def named_only_inline(attachment: Attachment) -> Attachment:
    """For an API that refuses a name beside a file's id or URL."""
    source = attachment.source
    return attachment if source.url is None and source.file_id is None else attachment._replace(name=None)


def text_of(attachment: Attachment) -> str | None:
    """The text of a file that is one."""
    source, media_type = attachment.source, attachment.media_type
    if source.text is not None:
        return source.text
    if source.data is None or not (media_type.startswith("text/") or media_type == "application/json"):
        return None
    try:
        return a2b_base64(source.data).decode()
    except ValueError:
        return None


def may_be_pdf(attachment: Attachment) -> bool:
    return attachment.media_type in (PDF, "")


def _name_of(block: Media | Text) -> str | None:
    if type(block) is File:
        return block.filename
    if type(block) is Document:
        return block.title
    return None


def _how_sent(source: Source) -> str:
    if source.url:
        return "by URL"
    if source.file_id:
        return "by file id"
    return "inline"


def _portable(block: Media, writer: Writer) -> Source:
    """The source with a media type where one can be known, in standard base64, and within the target's reach."""
    source, target, support = block.source, writer.target, writer.facts.media
    media_type, data, url = source.media_type, source.data, source.url
    if source.file_id is not None and not (support.file_ids and same_vendor(writer.source, target)):
        raise Untranslatable(f"the file {source.file_id!r} is kept at another vendor, so {target} cannot read it")
    if url is not None and url.startswith(_DATA):
        media_type, data = _read_data_url(url)
        url = None
    elif url is not None and not support.reads_url(url):
        raise Untranslatable(f"{target} cannot take this URL: only {_vendors_that_read(url)} can read {url[:200]!r}")
    if data is None and url is None and source.file_id is None and source.text is None:
        raise Untranslatable(f"{target} cannot take media whose source is not known")
    if data is not None:
        data = _in_standard_base64(data)
    if media_type is None:
        media_type = _type_by_suffix(block, url)
    elif media_type.lower().startswith("image/"):
        # The APIs refuse a parameter, and the common mistake of `jpg`.
        media_type = media_type.partition(";")[0]
        media_type = "image/jpeg" if media_type.lower() == "image/jpg" else media_type
    return writer.amend(source, media_type=media_type, data=data, url=url)


def _read_data_url(url: str) -> tuple[str, str]:
    """The media type, and the data in base64."""
    header, _, payload = url.removeprefix(_DATA).partition(",")
    if not header.endswith("base64"):
        payload = _base64(unquote_to_bytes(payload.encode(errors="replace")))
    return header.partition(";")[0] or PLAIN_TEXT, payload


def _vendors_that_read(url: str) -> str:
    everyone = (codec(protocol).facts for protocol in registered())
    return " or ".join(sorted({facts.vendor for facts in everyone if facts.media.reads_url(url)}))


def _in_standard_base64(data: str) -> str:
    """Some SDKs write the URL-safe alphabet, or leave the padding out."""
    if "-" not in data and "_" not in data and len(data) % 4 == 0:
        return data
    data = "".join(data.split()).replace("-", "+").replace("_", "/")
    return data + "=" * (-len(data) % 4)


def _type_by_suffix(block: Media, url: str | None) -> str | None:
    if url:
        name = url.partition("?")[0]
    elif type(block) is File and block.filename:
        name = block.filename
    else:
        return None
    return _BY_SUFFIX.get(name.rpartition(".")[2].lower())


def _base64(raw: bytes) -> str:
    return b2a_base64(raw, newline=False).decode()
