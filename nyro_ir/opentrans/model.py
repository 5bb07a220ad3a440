"""The flat types. `extra` is the IR's JSON form of all that the fields do not hold; `metadata` is the caller's."""

from enum import StrEnum
from typing import Any

import msgspec

from nyro_ir.jsonio import JsonObject


class PartType(StrEnum):
    TEXT = "text"
    IMAGE_URL = "image_url"
    IMAGE_BASE64 = "image_base64"
    TOOL_CALL = "tool_call"
    TOOL_RESULT = "tool_result"


class EventType(StrEnum):
    RESPONSE_START = "response_start"
    CONTENT_DELTA = "content_delta"
    RESPONSE_STOP = "response_stop"
    USAGE = "usage"


class Flat(msgspec.Struct, kw_only=True, omit_defaults=True, repr_omit_defaults=True):
    extra: JsonObject = {}


class ContentPart(Flat):
    type: str
    text: str = ""
    image_url: str = ""
    mime_type: str = ""
    data: str = ""
    call_id: str = ""
    name: str = ""
    arguments: Any = None
    """A JSON value. In a stream, the next piece of its text."""
    result: Any = None
    """Text. Any other JSON value is sent as its JSON text."""


class Message(Flat):
    role: str
    content: list[ContentPart] = []
    name: str = ""


class Tool(Flat):
    name: str
    description: str = ""
    parameters: Any = None


class Request(Flat):
    model: str = ""
    messages: list[Message] = []
    temperature: float | None = None
    top_p: float | None = None
    max_tokens: int | None = None
    stream: bool = False
    tools: list[Tool] = []
    metadata: JsonObject = {}


class Usage(Flat):
    """A count that the provider did not give is 0."""

    input_tokens: int = 0
    output_tokens: int = 0
    total_tokens: int = 0


class Response(Flat):
    id: str = ""
    model: str = ""
    role: str = "assistant"
    output: list[ContentPart] = []
    stop_reason: str = ""
    """A `StopReason`."""
    usage: Usage | None = None
    metadata: JsonObject = {}


class StreamEvent(Flat):
    type: str
    id: str = ""
    model: str = ""
    role: str = "assistant"
    delta: ContentPart | None = None
    stop_reason: str = ""
    """A `StopReason`, or "error" when the stream failed or was cut."""
    usage: Usage | None = None
    sequence: int = 0
    metadata: JsonObject = {}
