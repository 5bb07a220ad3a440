"""Where the Responses API is served."""

from functools import partial

from nyro_conformance.framing import SSE
from nyro_conformance.protocols.facts.endpoints import Endpoints
from nyro_conformance.protocols.openai_responses.side_calls import TOKEN_COUNT, WEBSOCKET
from nyro_conformance.protocols.shared.addressing import address_in_body, body_asks_for_stream
from nyro_conformance.protocols.shared.openai_models import MODEL_LIST

ENDPOINTS = Endpoints(
    vendor="OpenAI",
    method="POST",
    path_endings=("/responses",),
    default_model="gpt-5-mini",
    key_place="bearer",
    judged_headers=("upgrade", "sec-websocket-version", "sec-websocket-key", "sec-websocket-accept"),
    turns_key="input",
    address=partial(address_in_body, "/v1/responses"),
    asks_for_stream=body_asks_for_stream,
    framing_asked=lambda _path: SSE,
    side_endpoints=None,
    token_count=TOKEN_COUNT,
    model_list=MODEL_LIST,
    websocket=WEBSOCKET,
)
