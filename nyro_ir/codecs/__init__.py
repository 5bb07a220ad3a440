"""One codec for each protocol, with the same files in each. Codecs share `shared` and never import one another."""

from collections.abc import Callable, Mapping
from functools import cache
from importlib import import_module
from typing import Any

import msgspec

from nyro_ir.codecs.shared.stream_reader import StreamReader
from nyro_ir.codecs.shared.stream_writer import StreamWriter
from nyro_ir.codecs.shared.writer import Writer
from nyro_ir.errors import AiError
from nyro_ir.jsonio import JsonObject
from nyro_ir.protocol import Protocol, protocol_named
from nyro_ir.request import AiRequest
from nyro_ir.response import AiResponse


class Codec(msgspec.Struct, frozen=True):
    """What each codec package exports as `CODEC`. Readers take the JSON value apart."""

    protocol: Protocol
    read_request: Callable[[JsonObject, str | None, Mapping[str, str] | None], AiRequest]
    write_request: Callable[[AiRequest, Writer], tuple[str, dict[str, str], JsonObject]]
    read_response: Callable[[JsonObject], AiResponse]
    write_response: Callable[[AiResponse, Writer], JsonObject]
    read_error: Callable[[int, Any], AiError]
    write_error: Callable[[AiError], tuple[int, JsonObject]]
    stream_reader: type[StreamReader]
    stream_writer: type[StreamWriter]


@cache
def codec(protocol: str) -> Codec:
    """Loaded on first use, so that importing the package stays cheap."""
    found: Codec = import_module(f"{__name__}.{protocol_named(protocol).name.lower()}").CODEC
    return found
