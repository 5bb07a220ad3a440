"""Anthropic's requests and responses."""

from nyro_conformance.sampling import templates as t
from nyro_conformance.sampling.templates import BOOLEAN, COUNT, Template, TemplateWriter, many, prefixed, text, word

_CACHE_CONTROL = {"type": "ephemeral", "ttl?": ("5m", "1h")}
_TEXT = {"type": "text", "text": text, "cache_control??": _CACHE_CONTROL}
_URL_SOURCE = {"type": "url", "url": t.URL}
_IMAGE = {"type": "image", "source": ({"type": "base64", "media_type": "image/png", "data": t.image}, _URL_SOURCE)}
_DOCUMENT = {
    "type": "document",
    "source": (
        {"type": "base64", "media_type": "application/pdf", "data": t.media},
        {"type": "text", "media_type": "text/plain", "data": word},
        {"type": "content", "content": (word, many(_TEXT))},
        _URL_SOURCE,
    ),
    "title?": word,
    "context?": word,
    "citations?": {"enabled": BOOLEAN},
}
_SEARCH_RESULT = {"type": "search_result", "source": t.URL, "title": word, "content": many(_TEXT)}
_RARE_PART = (_DOCUMENT, _DOCUMENT, _SEARCH_RESULT, _SEARCH_RESULT, {"type": "container_upload", "file_id": word})
_PART = t.quirky(t.UNKNOWN_BLOCK, (_TEXT, _TEXT, _TEXT, _IMAGE, _RARE_PART))
_USER = {"role": "user", "content": (text, many(_PART, 1, 3))}
_THINKING = {"type": "thinking", "thinking": text, "signature": t.signature}
_CITATION = {
    "type": "web_search_result_location",
    "url": t.URL,
    "title": word,
    "cited_text": word,
    "encrypted_index": word,
}
_OUTPUT_TEXT = {"type": "text", "text": text, "citations??": many(_CITATION)}


def _search(writer: TemplateWriter) -> Template:
    call_id = f"srvtoolu_{writer.word()}"
    hit = {"type": "web_search_result", "url": t.URL, "title": word, "encrypted_content": word}
    call = {"type": "server_tool_use", "id": call_id, "name": "web_search", "input": lambda _: {"query": writer.word()}}
    return writer.write([call, {"type": "web_search_tool_result", "tool_use_id": call_id, "content": many(hit, 0, 1)}])


_REDACTED = {"type": "redacted_thinking", "data": t.signature}
_PREAMBLE: Template = ([], [], [_THINKING], many((_THINKING, _REDACTED)), t.quirky([t.UNKNOWN_BLOCK], _search))


def _call(call_id: Template, name: Template) -> Template:
    return {"type": "tool_use", "id": call_id, "name": name, "input": t.value}


def _round(calls: list[tuple[str, str]]) -> Template:
    content = ({"content": text}, {"content": many((_TEXT, _TEXT, _IMAGE), 0, 2)}, {"content?": text})
    results = [{"type": "tool_result", "tool_use_id": key, "*": content, "is_error?": BOOLEAN} for key, _ in calls]
    return [
        {
            "role": "assistant",
            "content": t.joined(_PREAMBLE, many(_OUTPUT_TEXT, 0, 1), [_call(*call) for call in calls]),
        },
        {"role": "user", "content": t.joined((results, results[::-1]), many(_TEXT, 0, 1))},
    ]


def _tool(name: str) -> Template:
    tool = {
        "name": name,
        "description?": text,
        "input_schema": t.schema,
        "strict?": BOOLEAN,
        "cache_control??": _CACHE_CONTROL,
    }
    return tool | {"type??": "custom"}


_ONE_AT_A_TIME = {"disable_parallel_tool_use?": BOOLEAN}
_TOOLS = {
    "tools": t.joined(t.declared(_tool), ([], [], [], [{"type": "web_search_20250305", "name": "web_search"}])),
    "tool_choice?": (
        {"type": ("auto", "any"), **_ONE_AT_A_TIME},
        {"type": "tool", "name": t.TOOL_NAME, **_ONE_AT_A_TIME},
        {"type": "none"},
    ),
}
_ASSISTANT_TURN = [{"role": "assistant", "content": (text, t.joined(_PREAMBLE, many(_OUTPUT_TEXT)))}, _USER]
_FORMAT = {"type": "json_schema", "schema": t.schema}

REQUEST = {
    "model": word,
    "max_tokens": t.LIMIT,
    "messages": t.joined([_USER], t.runs((_ASSISTANT_TURN, t.called(_round), t.called(_round)), 0, 2)),
    "system?": (text, many(_TEXT)),
    "*tools": ({}, _TOOLS, _TOOLS),
    "stream?": BOOLEAN,
    "temperature?": t.SHARE,
    "top_p?": t.SHARE,
    "top_k?": (40, 0),
    "stop_sequences?": many(text, 0, 6),
    "thinking?": (
        {"type": "enabled", "budget_tokens": (1024, 5000, 40_000)},
        {"type": "adaptive", "display?": ("summarized", "omitted")},
        {"type": "disabled"},
    ),
    "*format?": (
        {"output_config": {"effort?": ("low", "medium", "high", "max"), "format?": _FORMAT}},
        {"output_format": _FORMAT},
    ),
    "container??": (word, {"id": word}),
    "inference_geo?": word,
    "service_tier?": ("auto", "standard_only"),
    "cache_control?": _CACHE_CONTROL,
    "metadata?": {"user_id": word},
    "speed??": "fast",
    "diagnostics??": {"previous_message_id": word},
    "billing_policy??": {"type": "billing_policy", "bill_to": "self"},
    "compaction??": {"type": "summarize", "instructions": word},
    "fallbacks??": [{"model": word}],
    "fallback_credit_token??": word,
    "server_timeout_minutes??": 20,
    "resumption??": {"type": "enabled"},
    "thread??": {"type": "create"},
}

_STOP_REASONS = ("end_turn", "max_tokens", "refusal", "pause_turn", "model_context_window_exceeded")
_TEXT_CONTENT = t.joined(_PREAMBLE, many(_OUTPUT_TEXT))
_CALLING = t.joined(_PREAMBLE, many(_OUTPUT_TEXT, 0, 1), many(_call(prefixed("toolu_"), t.TOOL_NAME), 1, 3))

RESPONSE = {
    "id": prefixed("msg_"),
    "type": "message",
    "role": "assistant",
    "model": word,
    "*": (
        {"content": _TEXT_CONTENT, "stop_reason": t.quirky(t.UNKNOWN, _STOP_REASONS), "stop_sequence": None},
        {"content": _CALLING, "stop_reason": "tool_use", "stop_sequence": None},
        {"content": _CALLING, "stop_reason": "tool_use", "stop_sequence": None},
        {"content": _TEXT_CONTENT, "stop_reason": "stop_sequence", "stop_sequence": word},
    ),
    "usage": {
        "input_tokens": COUNT,
        "output_tokens": (5, 1, 17, 1000),
        "cache_read_input_tokens?": COUNT,
        "cache_creation_input_tokens?": COUNT,
        "output_tokens_details??": {"thinking_tokens": (1, 0)},
        "service_tier?": "standard",
    },
}


def headers(writer: TemplateWriter) -> dict[str, str]:
    return {"anthropic-beta": writer.word()} if writer.dice.chance(20) else {}
