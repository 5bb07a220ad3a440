"""What Bedrock Converse refuses in a block, and in the blocks of one message."""

import re
from collections.abc import Iterator
from typing import Any

from nyro_conformance.pointers import dig, string
from nyro_conformance.protocols.bedrock.needed_members import is_padded_base64
from nyro_conformance.protocols.bedrock.rules import (
    API,
    BLANK_TEXT,
    CALL_ID,
    DOCUMENT_ALONE,
    DOCUMENT_NAME,
    EMPTY_TEXT,
    ERROR_RESULT,
    MEDIA_COUNT,
)
from nyro_conformance.protocols.bedrock.unions import keys_set, kind_of, of_kind
from nyro_conformance.protocols.shared.images import type_of_image
from nyro_conformance.protocols.shared.members import Members, entries, located, optional
from nyro_conformance.rules import Violation
from nyro_ir.jsonio import JsonObject

_ID = re.compile(r"[a-zA-Z0-9_.:-]{1,64}")
TOOL_NAME = re.compile(r"[a-zA-Z0-9_-]{1,64}")
_S3 = re.compile(r"s3://[a-z0-9][.a-z0-9-]{1,61}[a-z0-9](/.*)?")
# The description says "alphanumeric", so the letters of other scripts are not held against a name.
_DOCUMENT_NAME = re.compile(r"(?!.*\s\s)[\w\s()\[\]-]{1,200}", re.DOTALL)
_MOST = {"image": 20, "document": 5}
_MEDIA: Members = {"format": str, "source": dict}
_BLOCKS: dict[str, Members] = {
    "image": _MEDIA,
    "video": _MEDIA,
    "audio": _MEDIA,
    "document": {"name": str, "source": dict, "format": optional(str)},
    "toolUse": {"toolUseId": str, "name": str, "input": dict},
    "toolResult": {"toolUseId": str, "content": list, "status": optional(str)},
    "cachePoint": {"type": str},
}
_FORMATS = {
    "image": ("png", "jpeg", "gif", "webp"),
    "document": ("pdf", "csv", "doc", "docx", "xls", "xlsx", "html", "txt", "md"),
}
"""Bedrock takes more formats of video than its model lists, so video and audio are left to the schema."""
_ROLE_OF = {"toolUse": "assistant", "reasoningContent": "assistant", "image": "user", "document": "user"}
_FOREIGN_BLOCKS = ("type", "inlineData", "fileData", "functionCall", "functionResponse", "image_url", "cache_control")


def check_block(pointer: str, block: Any, role: str) -> Iterator[Violation]:
    """Also of the instructions, and of a result's content."""
    kind = kind_of(block)
    if any(key in _FOREIGN_BLOCKS for key in keys_set(block)):
        yield API.foreign(
            f"The block at {pointer} is in another protocol's shape.", received=block, received_at=pointer
        )
    elif not kind:
        yield API.member(f"The block at {pointer} is not an object of one member.", received=block, received_at=pointer)
    elif _ROLE_OF.get(kind, role) != role:
        yield API.role(f"The {kind} block at {pointer} is in a {role} turn.", received_at=pointer)
    elif kind == "text":
        yield from API.check_members(pointer, block, {"text": str})
        if role == "system" and block["text"] == "":
            yield EMPTY_TEXT(f"The text block at {pointer} is empty.", received_at=pointer)
    elif kind in _BLOCKS:
        place, content = f"{pointer}/{kind}", block[kind]
        yield from list(API.check_members(place, content, _BLOCKS[kind])) or _check_content(place, kind, content, role)


def _check_content(pointer: str, kind: str, content: JsonObject, role: str) -> Iterator[Violation]:
    if "source" in _BLOCKS[kind]:
        yield from _check_media(pointer, kind, content)
    # A result with such an id has a call with it too, or is an orphan.
    if kind == "toolUse" and not _ID.fullmatch(content["toolUseId"]):
        message = f"The id at {pointer} does not match {_ID.pattern}."
        yield CALL_ID(message, received=content["toolUseId"], received_at=f"{pointer}/toolUseId")
    if kind == "toolUse":
        yield from API.check_name(pointer, content, TOOL_NAME)
    if kind == "toolResult":
        yield from _check_result(pointer, content, role)


def _check_result(pointer: str, result: JsonObject, role: str) -> Iterator[Violation]:
    if result.get("status") == "error" and all(block == {"text": ""} for block in result["content"]):
        yield ERROR_RESULT(f"The failed result at {pointer} has no content.", received=result, received_at=pointer)
    # The result of a tool that Bedrock runs stands in the model's turn, and has a type.
    if role != "user" and not result.get("type"):
        yield API.role(f"The result at {pointer} is in a {role} turn.", received_at=pointer)
    for place, block in located(result, "content", pointer):
        yield from check_block(place, block, "user")


def _check_media(pointer: str, kind: str, media: JsonObject) -> Iterator[Violation]:
    stated, source = media.get("format"), media["source"]
    data, address = source.get("bytes"), string(source, "s3Location", "uri")
    if stated is not None and kind in _FORMATS and stated not in _FORMATS[kind]:
        message = f"The {kind} at {pointer} has a format that is none of {', '.join(_FORMATS[kind])}."
        yield API.media(message, received=stated, received_at=f"{pointer}/format")
    elif kind_of(source) in ("", "url", "data", "base64"):
        message = f"The source of the {kind} at {pointer} is not one of `bytes` and `s3Location`."
        yield API.media(message, received=source, received_at=f"{pointer}/source")
    elif data is not None and not (type(data) is str and data and is_padded_base64(data)):
        message = f"The bytes of the {kind} at {pointer} are not plain base64."
        yield API.media(message, received=data, received_at=f"{pointer}/source/bytes")
    elif address and not _S3.fullmatch(address):
        message = f"The address of the {kind} at {pointer} is not one in S3."
        yield API.media(message, received=address, received_at=f"{pointer}/source/s3Location/uri")
    elif kind == "image" and data and (found := type_of_image(data)) not in (None, f"image/{stated}"):
        message = f"The image at {pointer} is said to be {stated}, but its bytes are {found}."
        yield API.media(message, received=stated, received_at=f"{pointer}/format")


def check_texts(pointer: str, message: JsonObject) -> Iterator[Violation]:
    blocks = list(located(message, "content", pointer))
    texts = {place: text for place, block in blocks if type(text := dig(block, "text")) is str}
    # The model itself writes blank blocks between others, and beside its reasoning, and Bedrock takes them back.
    has_more = "".join(texts.values()).strip() or any(dig(block, "reasoningContent") for _, block in blocks)
    has_document = any(dig(block, "document") for _, block in blocks)
    for place, text in texts.items():
        if not text:
            yield EMPTY_TEXT(f"The text block at {place} is empty.", received_at=place)
        elif text.isspace():
            rule = BLANK_TEXT if has_more or has_document else EMPTY_TEXT
            yield rule(f"The text block at {place} is only whitespace.", received=text, received_at=f"{place}/text")


def check_media_of_turns(body: JsonObject) -> Iterator[Violation]:
    names: set[str] = set()
    for pointer, message in located(body, "messages"):
        kinds = list(map(kind_of, entries(message, "content")))
        for kind, most in _MOST.items():
            if kinds.count(kind) > most:
                refusal = f"The message at {pointer} has {kinds.count(kind)} {kind}s, but the API takes {most}."
                yield MEDIA_COUNT(refusal, received_at=pointer)
        if "document" in kinds and "text" not in kinds:
            yield DOCUMENT_ALONE(f"The message at {pointer} has a document, and no text.", received_at=pointer)
        for place, document in _documents(pointer, message):
            yield from _check_name(place, document.get("name"), names)


def _documents(pointer: str, message: Any) -> Iterator[tuple[str, JsonObject]]:
    yield from of_kind(message, "content", "document", pointer)
    for place, result in of_kind(message, "content", "toolResult", pointer):
        yield from of_kind(result, "content", "document", place)


def _check_name(pointer: str, name: Any, earlier: set[str]) -> Iterator[Violation]:
    if type(name) is not str:
        return
    if not _DOCUMENT_NAME.fullmatch(name):
        message = f"The name of the document at {pointer} has a character or a length that the API refuses."
        yield DOCUMENT_NAME(message, received=name, received_at=f"{pointer}/name")
    elif name in earlier:
        message = f"The document at {pointer} has the name of an earlier one."
        yield DOCUMENT_NAME(message, received=name, received_at=f"{pointer}/name")
    earlier.add(name)
