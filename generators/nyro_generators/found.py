"""Examples that once broke a law, each cut down to its cause."""

from typing import Any

from nyro_generators.wire import Answer, Request
from nyro_ir.protocol import ANTHROPIC, CHAT, RESPONSES, Protocol

_ASKED = {"role": "user", "content": "Hello."}
_FUNCTION = {"type": "function", "function": {"name": "look_up"}}
_GRAMMAR = {"syntax": "lark", "definition": "start: /a/", "x_unknown": "zq0001qz"}
_OLD_CALL = {"id": "call_1", "type": "function", "function": {"name": "retired", "arguments": "{}"}}
_LINK = {"type": "web_search_result_location", "url": "zq0001qz"}
_CITED_NOTHING = {"type": "text", "text": "", "citations": [_LINK]}
_TITLED = {"type": "document", "source": {"type": "content", "content": "Body."}, "title": "zq0001qz"}
_SUMMARIES = [{"type": "summary_text", "text": "One."}, {"type": "summary_text", "text": "Two.", "x_unknown": 1}]


def _request(protocol: Protocol, *turns: Any, **members: Any) -> Request:
    body = {"model": "m", "input" if protocol == RESPONSES else "messages": [*turns, _ASKED]}
    return Request(protocol, body | members, "", {})


def _reply(*content: Any) -> tuple[Any, ...]:
    return _ASKED, {"role": "assistant", "content": list(content)}


REQUESTS = {
    "a forced tool that only the history has": _request(
        CHAT,
        _ASKED,
        {"role": "assistant", "tool_calls": [_OLD_CALL]},
        {"role": "tool", "tool_call_id": "call_1", "content": "Found."},
        tools=[_FUNCTION],
        tool_choice={"type": "function", "function": {"name": "retired"}},
    ),
    "an empty refusal": _request(CHAT, *_reply({"type": "refusal", "refusal": ""})),
    "a blank refusal": _request(CHAT, *_reply({"type": "refusal", "refusal": " "})),
    "an unknown key in a refusal": _request(CHAT, *_reply({"type": "refusal", "refusal": "No.", "x_unknown": 1})),
    "an unknown key in a grammar": _request(
        RESPONSES, tools=[{"type": "custom", "name": "patch", "format": {"type": "grammar", **_GRAMMAR}}]
    ),
    "an unknown key in a deprecated function": _request(
        CHAT, functions=[{"name": "f", "x_unknown": "zq0001qz"}], function_call={"name": "f", "x_unknown": "zq0002qz"}
    ),
    "one call at a time, and none at all": _request(
        CHAT, tools=[_FUNCTION], tool_choice="none", parallel_tool_calls=False
    ),
    "a budget above every effort": _request(
        ANTHROPIC, max_tokens=64_000, thinking={"type": "enabled", "budget_tokens": 40_000}
    ),
    "a title that is sent as text": _request(ANTHROPIC, {"role": "user", "content": [_TITLED]}, max_tokens=64),
    "a citation on no text": _request(ANTHROPIC, *_reply(_CITED_NOTHING), max_tokens=64),
}
ANSWERS = {
    "a citation on no text": Answer(ANTHROPIC, {"content": [_CITED_NOTHING], "stop_reason": "end_turn"}),
    "an unknown key in a later summary": Answer(
        RESPONSES, {"status": "completed", "output": [{"type": "reasoning", "id": "rs_1", "summary": _SUMMARIES}]}
    ),
}
