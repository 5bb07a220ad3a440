"""Where Bedrock Converse is served. The path names the model and the mode."""

from typing import Any
from urllib.parse import quote

from nyro_conformance.exchange import Request
from nyro_conformance.framing import EVENT_STREAM
from nyro_conformance.protocols.bedrock.side_calls import TOKEN_COUNT
from nyro_conformance.protocols.facts.endpoints import Addressing, Endpoints, bare_path
from nyro_ir.jsonio import JsonObject, dumps

ERROR_TYPE = "x-amzn-errortype"
_PLAIN = "/converse"
_STREAMED = "/converse-stream"


def _address(body: JsonObject, addressing: Addressing) -> Request:
    ending = _STREAMED if addressing.stream else _PLAIN
    # The id is one step of the path, also where it is an ARN with slashes.
    return Request(f"/model/{quote(addressing.model, safe='')}{ending}", {}, dumps(body))


def _asks_for_stream(path: str, _body: Any) -> bool:
    return bare_path(path).endswith(_STREAMED)


def is_for_claude(path: str) -> bool:
    """Bedrock hands a request on to the model, whose own refusals then apply."""
    return "anthropic.claude" in bare_path(path)


ENDPOINTS = Endpoints(
    vendor="AWS",
    method="POST",
    path_endings=(_PLAIN, _STREAMED),
    default_model="us.anthropic.claude-sonnet-4-5-20250929-v1:0",
    key_place="bearer",
    judged_headers=(ERROR_TYPE,),
    turns_key="messages",
    address=_address,
    asks_for_stream=_asks_for_stream,
    framing_asked=lambda _path: EVENT_STREAM,
    side_endpoints=None,
    token_count=TOKEN_COUNT,
    model_list=None,
    websocket=None,
)
