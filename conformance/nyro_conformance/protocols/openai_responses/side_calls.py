"""The token count of the Responses API, and its WebSocket."""

from nyro_conformance.protocols.facts.side_calls import CountedPrompt, TokenCount, WebSocket
from nyro_conformance.protocols.shared.token_counts import refused_members, without_members

_PATH = "/v1/responses"
_OF_AN_ANSWER = (
    "background",
    "include",
    "max_output_tokens",
    "max_tool_calls",
    "metadata",
    "prompt_cache_key",
    "prompt_cache_retention",
    "safety_identifier",
    "service_tier",
    "store",
    "stream",
    "stream_options",
    "temperature",
    "top_logprobs",
    "top_p",
    "user",
)
"""ResponseCreateParams has these, and InputTokenCountParams does not."""

TOKEN_COUNT = TokenCount(
    path_endings=("/responses/input_tokens",),
    ask=lambda path, body: (path.replace(_PATH, f"{_PATH}/input_tokens"), without_members(body, _OF_AN_ANSWER)),
    prompt_of=lambda _path, body: CountedPrompt(_PATH, without_members(body, _OF_AN_ANSWER)),
    refusals=lambda _path, body: refused_members(body, _OF_AN_ANSWER),
    count_key="input_tokens",
    other_members={"object": "response.input_tokens"},
)
WEBSOCKET = WebSocket(headers={"openai-beta": "responses_websockets=2026-02-06"}, fallback_status=426)
