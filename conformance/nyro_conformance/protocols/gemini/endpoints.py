"""Where Gemini is served. The path names the model and the mode, and the query names the framing."""

from typing import Any
from urllib.parse import parse_qs, quote

from nyro_conformance.exchange import Request
from nyro_conformance.framing import JSON_ARRAY, SSE, Framing
from nyro_conformance.protocols.facts.endpoints import Addressing, Endpoints, bare_path
from nyro_conformance.protocols.gemini.cached_contents import CachedContents
from nyro_conformance.protocols.gemini.side_calls import MODEL_LIST, TOKEN_COUNT
from nyro_ir.jsonio import JsonObject, dumps

_PLAIN = ":generateContent"
_STREAMED = ":streamGenerateContent"


def _address(body: JsonObject, addressing: Addressing) -> Request:
    if not addressing.stream:
        ending = _PLAIN
    elif addressing.ingress.get("alt") == "json":
        ending = _STREAMED
    else:
        ending = f"{_STREAMED}?alt=sse"
    return Request(f"/v1beta/models/{quote(addressing.model)}{ending}", {}, dumps(body))


def _asks_for_stream(path: str, _body: Any) -> bool:
    return bare_path(path).endswith(_STREAMED)


def _framing_asked(path: str) -> Framing:
    query = parse_qs(path.partition("?")[2])
    return SSE if query.get("alt") == ["sse"] else JSON_ARRAY


ENDPOINTS = Endpoints(
    vendor="Google",
    method="POST",
    path_endings=(_PLAIN, _STREAMED),
    default_model="gemini-3-flash-preview",
    key_place="x-goog-api-key",
    judged_headers=(),
    turns_key="contents",
    address=_address,
    asks_for_stream=_asks_for_stream,
    framing_asked=_framing_asked,
    side_endpoints=CachedContents,
    token_count=TOKEN_COUNT,
    model_list=MODEL_LIST,
    websocket=None,
)
