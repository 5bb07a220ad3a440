"""Where Anthropic's Messages API is served."""

from nyro_conformance.exchange import Request
from nyro_conformance.framing import SSE
from nyro_conformance.protocols.anthropic.side_calls import MODEL_LIST, TOKEN_COUNT
from nyro_conformance.protocols.facts.endpoints import Addressing, Endpoints
from nyro_conformance.protocols.shared.addressing import address_in_body, body_asks_for_stream
from nyro_ir.jsonio import JsonObject

_BETA = "anthropic-beta"


def _address(body: JsonObject, addressing: Addressing) -> Request:
    request = address_in_body("/v1/messages", body, addressing)
    if _BETA in addressing.ingress:
        request.headers[_BETA] = addressing.ingress[_BETA]
    return request


ENDPOINTS = Endpoints(
    vendor="Anthropic",
    method="POST",
    path_endings=("/messages",),
    default_model="claude-sonnet-4-5",
    key_place="x-api-key",
    judged_headers=("anthropic-version", _BETA),
    turns_key="messages",
    address=_address,
    asks_for_stream=body_asks_for_stream,
    framing_asked=lambda _path: SSE,
    side_endpoints=None,
    token_count=TOKEN_COUNT,
    model_list=MODEL_LIST,
    websocket=None,
)
