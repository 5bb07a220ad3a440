"""Anthropic messages that once broke a law, each cut down to its cause."""

from typing import Any

from nyro_ir.jsonio import JsonObject

_USER = {"role": "user", "content": "Hello."}
_CITED_NOTHING = {"type": "text", "text": "", "citations": [{"type": "web_search_result_location", "url": "zq0001qz"}]}
_TITLED = {"type": "document", "source": {"type": "content", "content": "Body."}, "title": "zq0001qz"}


def _request(*history: JsonObject, **members: Any) -> JsonObject:
    return {"model": "m", "messages": [*history, _USER], "max_tokens": 64, **members}


REQUEST_BODIES = {
    "a budget above every effort": _request(max_tokens=64_000, thinking={"type": "enabled", "budget_tokens": 40_000}),
    "a title that is sent as text": _request({"role": "user", "content": [_TITLED]}),
    "a citation on no text": _request(_USER, {"role": "assistant", "content": [_CITED_NOTHING]}),
}
RESPONSE_BODIES = {"a citation on no text": {"content": [_CITED_NOTHING], "stop_reason": "end_turn"}}
