"""What the laws share: messages taken through the codecs, and the way to say that a law is broken."""

import json
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, TypeVar

import nyro_ir as ir
from nyro_conformance.pointers import nodes
from nyro_conformance.sampling.templates import TAG
from nyro_generators.registry import sampled_protocols
from nyro_generators.wire import Answer, Request
from nyro_ir import AiRequest, AiResponse, Protocol, WireRequest, WireResponse
from nyro_ir.codecs import codec
from nyro_ir.framing import Frame, parser_for

Document = AiRequest | AiResponse
Wire = WireRequest | WireResponse
Message = Request | Answer | Document
"""From a wire, or authored."""
N = TypeVar("N", bound=ir.Node)


class Breach(AssertionError):
    """A law does not hold."""


def require(holds: object, what: str, *evidence: object) -> None:
    if not holds:
        raise Breach("\n  ".join((what, *map(ascii, evidence))))


def require_same(one: Any, other: Any, what: str) -> None:
    require(canonical(one) == canonical(other), what, one, other)


def canonical(value: Any) -> str:
    """Unlike `==`, it tells `true` from `1` and `1` from `1.0`."""
    return json.dumps(value, sort_keys=True)


def decoded(message: Message) -> Document:
    if isinstance(message, Request):
        return ir.decode_request(message.protocol, message.body, path=message.path, headers=message.headers)
    return ir.decode_response(*message) if isinstance(message, Answer) else message


def encoded(protocol: Protocol, document: Document) -> Wire:
    if isinstance(document, AiRequest):
        return ir.encode_request(protocol, document)
    return ir.encode_response(protocol, document)


def reread(protocol: Protocol, wire: Wire) -> Document:
    if isinstance(wire, WireRequest):
        return ir.decode_request(protocol, wire.content, path=wire.path, headers=wire.headers)
    return ir.decode_response(protocol, wire.content)


def read_frames(protocol: Protocol, chunks: Iterable[bytes]) -> list[Frame]:
    parser = parser_for(codec(protocol).framings)
    frames = [frame for chunk in chunks for frame in parser.feed(chunk)]
    return [*frames, *parser.close()]


class Translation(NamedTuple):
    source: Document
    target: Protocol
    wire: Wire

    def reports(self, pointer: str) -> bool:
        """Whether a loss names this place of the source, or one that holds it."""
        return any(f"{pointer}/".startswith(f"{loss.path}/") for loss in self.wire.losses)

    def written(self) -> str:
        path = self.wire.path if isinstance(self.wire, WireRequest) else ""
        return f"{path} {self.wire.headers} {self.wire.content.decode()}"


def translations(message: Message) -> Iterator[Translation]:
    """Toward each other protocol that can take it."""
    source = decoded(message)
    for target in sampled_protocols():
        if target != source.vendor.protocol:
            try:
                yield Translation(source, target, encoded(target, source))
            except ir.Untranslatable:
                continue


def found(document: ir.Node, kind: type[N]) -> list[tuple[str, N]]:
    return [(pointer, node) for pointer, node in ir.walk(document) if isinstance(node, kind)]


def tags(value: Any, pointer: str = "") -> Iterator[tuple[str, str]]:
    """Each tag in a JSON value, with the pointer of its string."""
    for place, leaf in nodes(value, pointer):
        if type(leaf) is str and "/hints/" not in place:
            yield from ((place, tag) for tag in TAG.findall(leaf))
