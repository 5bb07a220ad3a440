"""The short words by which Bedrock names the formats of media."""

_MEDIA_TYPES = {
    "image": {"png": "image/png", "jpeg": "image/jpeg", "gif": "image/gif", "webp": "image/webp"},
    "document": {
        "pdf": "application/pdf",
        "csv": "text/csv",
        "doc": "application/msword",
        "docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
        "xls": "application/vnd.ms-excel",
        "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
        "html": "text/html",
        "txt": "text/plain",
        "md": "text/markdown",
    },
    "video": {
        "mkv": "video/x-matroska",
        "mov": "video/quicktime",
        "mp4": "video/mp4",
        "webm": "video/webm",
        "flv": "video/x-flv",
        "mpeg": "video/mpeg",
        "mpg": "video/mpg",
        "wmv": "video/x-ms-wmv",
        "three_gp": "video/3gpp",
    },
    "audio": {
        "mp3": "audio/mpeg",
        "mpeg": "audio/mpeg",
        "mka": "audio/x-matroska",
        "mkv": "audio/x-matroska",
        **{word: f"audio/{word}" for word in ("opus", "wav", "aac", "flac", "mp4", "ogg", "x-aac", "m4a", "mpga")},
        "pcm": "audio/pcm",
        "webm": "audio/webm",
    },
}
"""By the key of the block. The first word for a media type is the one that is written."""
_WORDS = {key: {kind: word for word, kind in reversed(kinds.items())} for key, kinds in _MEDIA_TYPES.items()}


def media_type_of(key: str, word: str) -> str:
    """An unknown word becomes the subtype. Some clients write the whole media type in place of a word."""
    prefix = "application/" if key == "document" else f"{key}/"
    return _MEDIA_TYPES[key].get(word) or prefix + word.removeprefix(prefix)


def word_of(key: str, media_type: str) -> str:
    return _WORDS[key].get(media_type) or media_type.partition("/")[2]


def taken_as(key: str, media_type: str) -> str | None:
    """The usual name of a format that the API takes, from any of its names, such as `audio/x-wav`."""
    word = word_of(key, media_type)
    return _MEDIA_TYPES[key].get(word) or _MEDIA_TYPES[key].get(word.removeprefix("x-"))
