"""Requests that name their model and their mode in the body, and go to one fixed path."""

from typing import Any

from nyro_conformance.exchange import Request
from nyro_conformance.pointers import dig
from nyro_conformance.protocols.facts.endpoints import Addressing
from nyro_ir.jsonio import JsonObject, dumps


def address_in_body(path: str, body: JsonObject, addressing: Addressing) -> Request:
    body = body | {"model": addressing.model}
    # A request that does not stream keeps its own way to say so: false, null or nothing.
    if body.get("stream"):
        del body["stream"]
    # The APIs refuse these options in a request that does not stream.
    options = body.pop("stream_options", None)
    if addressing.stream:
        body["stream"] = True
        if options:
            body["stream_options"] = options
    return Request(path, {}, dumps(body))


def body_asks_for_stream(_path: str, body: Any) -> bool:
    return dig(body, "stream") is True
