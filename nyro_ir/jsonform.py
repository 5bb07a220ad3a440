"""The IR's JSON form: its structs field by field, with defaults left out and a format number at the top."""

import re
from typing import Any, TypeVar

import msgspec

from nyro_ir.errors import AiError
from nyro_ir.exceptions import DecodeError
from nyro_ir.jsonio import Body, JsonObject, private_copy
from nyro_ir.request import AiRequest
from nyro_ir.response import AiResponse

FORMAT = 1
Document = TypeVar("Document", AiRequest, AiResponse, AiError)
T = TypeVar("T")


def to_json(document: AiRequest | AiResponse | AiError) -> JsonObject:
    return {"format": FORMAT, **msgspec.to_builtins(document)}


def from_json(kind: type[Document], body: Body) -> Document:
    """A document that names no format is of format 1."""
    value = private_copy(body)
    if type(value) is dict and (number := value.pop("format", 1)) != FORMAT:
        raise DecodeError(f"this release reads format {FORMAT} of the IR, not {number!r}", "/format")
    return typed(value, kind)


def typed(value: Any, kind: type[T]) -> T:
    """A JSON value as a struct. Raises `DecodeError` with the pointer of what does not fit."""
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        message, _, place = str(error).partition(" - at `")
        steps = re.findall(r"\.([^.\[`]+)|\[(\d+)\]", place)
        raise DecodeError(message, "".join(f"/{key or index}" for key, index in steps)) from None
    except UnicodeError:
        raise DecodeError("a key or a tag holds a lone surrogate") from None


def json_schema(kind: type[AiRequest | AiResponse | AiError]) -> JsonObject:
    """The JSON Schema of `to_json`'s output."""
    schema = msgspec.json.schema(kind)
    schema["$defs"][kind.__name__]["properties"]["format"] = {"const": FORMAT}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}
