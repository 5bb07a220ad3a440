"""Each contender as a function from bytes to bytes. The peers take parsed JSON, so msgspec parses and writes it."""

from collections.abc import Callable, Iterable, Iterator
from importlib import import_module
from typing import Any

import msgspec

import nyro_ir as ir
from benchmarks.inputs import PROTOCOLS, Input

Converter = Callable[[Input, str], bytes]
FLOOR, OURS = "msgspec floor", "nyro_ir"

_decode = msgspec.json.Decoder().decode
_encode = msgspec.json.Encoder().encode


def contenders() -> dict[str, Converter]:
    return {FLOOR: _floor, OURS: ours, "llm-babel": _Babel(), "llm-rosetta": _Rosetta()}


def ours(item: Input, target: str) -> bytes:
    if item.kind == "requests":
        return ir.convert_request(item.protocol, target, item.chunks[0], path=item.path).content
    if item.kind == "responses":
        return ir.convert_response(item.protocol, target, item.chunks[0]).content
    return b"".join(ir.convert_stream(item.protocol, target, item.chunks))


def _floor(item: Input, target: str) -> bytes:
    return _framed(_payloads(item), _encode) if item.kind == "streams" else _encode(_decode(item.chunks[0]))


class _Babel:
    def __init__(self) -> None:
        self._registry = import_module("llm_transform.registry")
        self._encode = msgspec.json.Encoder(enc_hook=self._registry.materialize).encode
        self._names = {name: name for name in PROTOCOLS} | {"anthropic": "anthropic-messages"}

    def __call__(self, item: Input, target: str) -> bytes:
        route = self._names[item.protocol], self._names[target]
        if item.kind == "requests":
            return self._encode(self._registry.translate(*route, _request(item)))
        if item.kind == "responses":
            return self._encode(self._registry.translate_response(*route, _decode(item.chunks[0])))
        return _framed(self._registry.translate_stream(*route, _payloads(item)), self._encode)


class _Rosetta:
    """Its converters are called directly, which is faster than its pipeline."""

    def __init__(self) -> None:
        find = import_module("llm_rosetta").get_converter_for_provider
        names = {name: name.replace("-", "_") for name in PROTOCOLS} | {"gemini": "google"}
        self._converters = {protocol: find(name) for protocol, name in names.items()}

    def __call__(self, item: Input, target: str) -> bytes:
        reader, writer = self._converters[item.protocol], self._converters[target]
        if item.kind == "requests":
            return _encode(writer.request_to_provider(reader.request_from_provider(_request(item)))[0])
        if item.kind == "responses":
            return _encode(writer.response_to_provider(reader.response_from_provider(_decode(item.chunks[0]))))
        read, written = reader.create_stream_context(), writer.create_stream_context()
        events = []
        for payload in _payloads(item):
            for event in reader.stream_response_from_provider(payload, context=read):
                made = writer.stream_response_to_provider(event, context=written)
                events += made if isinstance(made, list) else [made]
        return _framed(filter(None, events), _encode)


def _request(item: Input) -> Any:
    body = _decode(item.chunks[0])
    if item.protocol == "gemini":
        # The peers read no path.
        body["model"] = "gemini-2.5-flash"
    return body


def _payloads(item: Input) -> Iterator[Any]:
    """The least that reads a stream whose chunks are whole events."""
    for chunk in item.chunks:
        data = chunk.partition(b"data:")[2]
        if data and not data.startswith(b" [DONE]"):
            yield _decode(data)


def _framed(events: Iterable[Any], encode: Callable[[Any], bytes]) -> bytes:
    return b"".join([b"data: %b\n\n" % encode(event) for event in events])
