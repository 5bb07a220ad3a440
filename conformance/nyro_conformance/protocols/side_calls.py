"""What kind of call a request is, and whose."""

import base64
import hashlib
import re
from typing import NamedTuple

from nyro_conformance.exchange import CallKind, Request
from nyro_conformance.framing import parsed
from nyro_conformance.protocols.facts.endpoints import bare_path
from nyro_conformance.protocols.facts.recognition import Fit
from nyro_conformance.protocols.facts.side_calls import CountedPrompt
from nyro_conformance.protocols.registry import protocol_at, spec_of, specs
from nyro_ir.jsonio import dumps, loads
from nyro_ir.protocol import Protocol

_READING = ("GET", "HEAD")
_MODELS = re.compile(r"/models(?:/([^/]+))?$")
_WEBSOCKET_GUID = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"


class Called(NamedTuple):
    protocol: Protocol
    kind: CallKind


def called_by(request: Request) -> Called | None:
    """It reads no body."""
    if request.method in _READING:
        return _upgrade(request) if request.headers.get("upgrade", "").lower() == "websocket" else _models(request)
    if request.method == "POST" and (counter := count_at(request.path)):
        return Called(counter, CallKind.COUNT)
    protocol = protocol_at(request.path, request.method)
    return None if protocol is None else Called(protocol, CallKind.GENERATION)


def count_at(path: str) -> Protocol | None:
    for spec in specs():
        count = spec.endpoints.token_count
        if count is not None and bare_path(path).endswith(count.path_endings):
            return spec.protocol
    return None


def _upgrade(request: Request) -> Called | None:
    protocol = protocol_at(request.path)
    return Called(protocol, CallKind.UPGRADE) if protocol and spec_of(protocol).endpoints.websocket else None


def asks_for_models(request: Request) -> bool:
    return request.method in _READING and _MODELS.search(bare_path(request.path)) is not None


def _models(request: Request) -> Called | None:
    if not asks_for_models(request):
        return None
    fits = {spec.protocol: spec.endpoints.model_list.fits(request) for spec in specs() if spec.endpoints.model_list}
    best = max(fits, key=fits.__getitem__)
    return None if fits[best] is Fit.NONE else Called(best, CallKind.MODELS)


def model_asked_about(path: str) -> str | None:
    """None for the whole list."""
    found = _MODELS.search(bare_path(path))
    return found[1] if found else None


def count_of(protocol: Protocol, generation: Request) -> Request:
    """The count of a request for a plain answer."""
    count = spec_of(protocol).endpoints.token_count
    assert count is not None
    path, body = count.ask(generation.path, loads(generation.body))
    return Request(path, generation.headers, dumps(body))


def counted_prompt(protocol: Protocol, request: Request) -> CountedPrompt | None:
    """None if the count has no prompt in the protocol's terms."""
    count, body = spec_of(protocol).endpoints.token_count, parsed(request.body)
    return count.prompt_of(request.path, body) if count and type(body) is dict else None


def websocket_accept(key: str) -> str:
    """What a server answers to the key of a handshake, by RFC 6455, 4.2.2."""
    digest = hashlib.sha1((key + _WEBSOCKET_GUID).encode(), usedforsecurity=False).digest()
    return base64.b64encode(digest).decode()
