"""The registry of codecs. Each has a folder here; they share `shared`, and never import one another.

The IR imports each folder's Ext, so neither this module nor a folder's `__init__` may import the IR when it runs.
"""

from collections.abc import Callable, Mapping
from functools import cache
from importlib import import_module
from types import NoneType
from typing import TYPE_CHECKING, Any, get_args

import msgspec

from nyro_ir.exceptions import InvalidCodec, UnknownProtocol
from nyro_ir.jsonio import JsonObject
from nyro_ir.protocol import Protocol, protocol_named

if TYPE_CHECKING:
    from nyro_ir.bridges import Bridges
    from nyro_ir.codecs.shared.stream_reader import StreamReader
    from nyro_ir.codecs.shared.stream_writer import StreamWriter
    from nyro_ir.codecs.shared.writer import Writer
    from nyro_ir.errors import AiError
    from nyro_ir.facts import Facts
    from nyro_ir.framing import Framing
    from nyro_ir.request import AiRequest
    from nyro_ir.response import AiResponse

# Each module has a `CODEC`, and is imported on first use, so that importing the package stays cheap.
_BUILT_IN = {
    Protocol.OPENAI_CHAT: "nyro_ir.codecs.openai_chat.codec",
    Protocol.OPENAI_RESPONSES: "nyro_ir.codecs.openai_responses.codec",
    Protocol.ANTHROPIC: "nyro_ir.codecs.anthropic.codec",
    Protocol.GEMINI: "nyro_ir.codecs.gemini.codec",
    Protocol.BEDROCK: "nyro_ir.codecs.bedrock.codec",
}
_ADDED: "dict[Protocol, Codec]" = {}


class Codec(msgspec.Struct, frozen=True, kw_only=True):
    """All that `nyro_ir` knows of one protocol. Readers take the JSON value apart."""

    facts: "Facts"
    bridges: "Bridges"
    framings: "tuple[Framing, ...]"
    """A stream is read in any of them, and written in the first unless another is asked for."""
    read_request: "Callable[[JsonObject, str | None, Mapping[str, str] | None], AiRequest]"
    """From the body, the path and the headers."""
    write_request: "Callable[[AiRequest, Writer], tuple[str, dict[str, str], JsonObject]]"
    """To the path, the headers and the body."""
    read_response: "Callable[[JsonObject], AiResponse]"
    write_response: "Callable[[AiResponse, Writer], JsonObject]"
    read_error: "Callable[[int, Any, Mapping[str, str]], AiError]"
    """From the status, the body, and the headers with their names in lower case."""
    write_error: "Callable[[AiError], tuple[int, JsonObject]]"
    error_headers: "Callable[[AiError], dict[str, str]]"
    stream_reader: "type[StreamReader]"
    stream_writer: "type[StreamWriter]"


@cache
def codec(name: str) -> Codec:
    protocol = protocol_named(name)
    if protocol in _BUILT_IN:
        built_in: Codec = import_module(_BUILT_IN[protocol]).CODEC
        return built_in
    if protocol not in _ADDED:
        raise UnknownProtocol(f"the protocol {str(name)!r} is declared, but no codec is registered for it")
    return _ADDED[protocol]


def registered() -> tuple[Protocol, ...]:
    """The protocols that have a codec."""
    return (*_BUILT_IN, *_ADDED)


def register(new: Codec) -> None:
    """Add the codec of a protocol that `declare_protocol` has named."""
    for name in new.__struct_fields__:
        if not getattr(new, name):
            raise InvalidCodec(f"the codec lacks {name}")
    _check_facts(new.facts, "facts")
    protocol = protocol_named(new.facts.protocol)
    if protocol in _BUILT_IN or _ADDED.setdefault(protocol, new) is not new:
        raise InvalidCodec(f"{protocol} already has a codec")


def same_vendor(source: Protocol | None, target: Protocol) -> bool:
    """Whether state kept at `source`'s vendor can be named in `target`. Authored IR (None) belongs to everyone."""
    return source is None or source == target or codec(source).facts.vendor == codec(target).facts.vendor


def _check_facts(facts: msgspec.Struct, path: str) -> None:
    """A struct refuses a fact that is left out, but takes any value for it, and None would pass for false."""
    for field in msgspec.structs.fields(facts):
        value, place = getattr(facts, field.name), f"{path}.{field.name}"
        if value is None and NoneType not in get_args(field.type):
            raise InvalidCodec(f"the codec lacks {place}")
        if type(field.type) is type or isinstance(field.type, msgspec.StructMeta):
            if not isinstance(value, field.type):
                raise InvalidCodec(f"the codec's {place} must be a {field.type.__name__}, not {value!r}")
            if isinstance(value, msgspec.Struct):
                _check_facts(value, place)
