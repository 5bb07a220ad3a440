"""A case's count, list or upgrade, as its client sends it."""

import base64
import secrets

from nyro_conformance.exchange import CallKind, Request
from nyro_conformance.protocols.facts.endpoints import Addressing
from nyro_conformance.protocols.spec import ProtocolSpec

_KEY_BYTES = 16


def without_prompt(spec: ProtocolSpec, kind: CallKind, model: str) -> Request:
    headers = {name: value for name, value in spec.client.headers.items() if name != "content-type"}
    endpoints = spec.endpoints
    if kind == CallKind.MODELS:
        assert endpoints.model_list is not None
        return Request(endpoints.model_list.path, headers, b"", "GET")
    assert endpoints.websocket is not None
    handshake = {
        "connection": "Upgrade",
        "upgrade": "websocket",
        "sec-websocket-version": "13",
        "sec-websocket-key": base64.b64encode(secrets.token_bytes(_KEY_BYTES)).decode(),
    }
    path = endpoints.address({}, Addressing(model, False, {})).path
    return Request(path, {**headers, **endpoints.websocket.headers, **handshake}, b"", "GET")
