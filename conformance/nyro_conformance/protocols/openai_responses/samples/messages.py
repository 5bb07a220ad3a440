"""OpenAI Responses' requests and responses."""

from nyro_conformance.protocols.shared import openai_samples as openai
from nyro_conformance.sampling import templates as t
from nyro_conformance.sampling.templates import BOOLEAN, Template, TemplateWriter, many, prefixed, text, word

_TEXT = {"type": "input_text", "text": text}
_IMAGE = {
    "type": "input_image",
    "image_url": (prefixed("data:image/png;base64,", t.image), t.URL),
    "detail": openai.DETAIL,
}
_FILE = {"type": "input_file", "*": (openai.PDF, openai.PDF, {"file_url": t.URL}, {"file_id": word})}
_PART = t.quirky(t.UNKNOWN_BLOCK, (_TEXT, _TEXT, _TEXT, _IMAGE, (_FILE, _FILE, openai.AUDIO)))
_OPTIONAL_TYPE: Template = ({}, {"type": "message"})
_USER = {"*": _OPTIONAL_TYPE, "role": "user", "content": (text, many(_PART, 1, 3))}
_INSTRUCTION = {"*": _OPTIONAL_TYPE, "role": ("system", "developer"), "content": (text, many(_TEXT))}
_LINKS = many({"type": "url_citation", **openai.LINK}, 0, 1)
_OUTPUT_TEXT = {"type": "output_text", "text": text, "annotations": _LINKS, "logprobs": []}
_MESSAGE = {
    "type": "message",
    "id": prefixed("msg_"),
    "role": "assistant",
    "status": "completed",
    "content": (many(_OUTPUT_TEXT), many(_OUTPUT_TEXT), [{"type": "refusal", "refusal": text}]),
}
_REASONING = {
    "type": "reasoning",
    "id": prefixed("rs_"),
    "summary": many({"type": "summary_text", "text": text}, 0, 2),
    "encrypted_content?": t.signature,
}
_HOSTED_CALL = (
    {
        "type": "web_search_call",
        "id": prefixed("ws_"),
        "status": "completed",
        "action": {"type": "search", "query": word},
    },
    {
        "type": "code_interpreter_call",
        "id": prefixed("ci_"),
        "status": "completed",
        "code": word,
        "container_id": word,
        "outputs": many({"type": "logs", "logs": word}, 0, 1),
    },
)
_PREAMBLE: Template = ([], [], [_REASONING], [_REASONING], [t.quirky(t.UNKNOWN_BLOCK, _HOSTED_CALL)])


def _call(call_id: Template, name: Template, item_id: str) -> Template:
    call = {"type": "function_call", "call_id": call_id, "name": name, "arguments": t.arguments}
    return call | {item_id: prefixed("fc_"), "status?": "completed"}


def _round(calls: list[tuple[str, str]]) -> Template:
    output = (text, text, many((_TEXT, _TEXT, _IMAGE)))
    results = [{"type": "function_call_output", "call_id": call_id, "output": output} for call_id, _ in calls]
    call_id, name = calls[0]
    free_text = [
        {"type": "custom_tool_call", "call_id": call_id, "name": name, "input": text},
        {"type": "custom_tool_call_output", "call_id": call_id, "output": text},
    ]
    usual = t.joined(_PREAMBLE, [_call(*call, "id?") for call in calls], (results, results[::-1]))
    return usual, usual, usual, free_text


def _tool(name: str) -> Template:
    usual = {"type": "function", "name": name, "description?": text, "parameters": t.schema, "strict?": BOOLEAN}
    form = ({"type": "text"}, {"type": "grammar", **openai.GRAMMAR})
    custom = {"type": "custom", "name": name, "description?": text, "format?": form}
    namespace = {"type": "namespace", "name": f"in_{name}", "description": word, "tools": [usual]}
    return (
        usual,
        usual,
        usual,
        usual,
        custom,
        (namespace, {"type": "web_search"}, {"type": "file_search", "vector_store_ids": [word]}),
    )


_NAMED = {"type": "function", "name": t.TOOL_NAME}
_ALLOWED = {"type": "allowed_tools", "mode": ("auto", "required"), "tools": many(_NAMED)}
_TOOLS = {"tools": t.declared(_tool), "tool_choice?": ("auto", "none", "required", _NAMED, _ALLOWED)}
_ASSISTANT_TURN = t.joined(_PREAMBLE, [({"role": "assistant", "content": text}, _MESSAGE), _USER])
_EXCHANGE = (_ASSISTANT_TURN, t.called(_round), t.called(_round), [_INSTRUCTION, _USER])
_ITEMS = t.joined(many(_INSTRUCTION, 0, 1), [_USER], t.runs(_EXCHANGE, 0, 2))
_FORMAT = (openai.PLAIN_FORMAT, {"type": "json_schema", **openai.OUTPUT_SCHEMA})

REQUEST = {
    "model": word,
    "input": (text, _ITEMS, _ITEMS, _ITEMS, _ITEMS),
    "instructions?": text,
    "*tools": ({}, _TOOLS, _TOOLS),
    "*streaming?": openai.STREAMING,
    **openai.SETTINGS,
    "max_output_tokens?": (2048, 16, 1025, 64_000),
    "reasoning?": {"effort?": t.EFFORT, "summary?": ("auto", "concise", "detailed")},
    "text?": {"format?": _FORMAT, "verbosity?": openai.VERBOSITY},
    "background?": BOOLEAN,
    "context_management??": [{"type": "compaction", "compact_threshold": 9000}],
    "include?": ([], ["reasoning.encrypted_content"], ["message.output_text.logprobs"]),
    "max_tool_calls?": (3, 1),
    "truncation?": ("auto", "disabled"),
    "*state??": ({"previous_response_id": word}, {"conversation": (word, {"id": word})}, {"prompt": {"id": word}}),
    "access_programs??": {},
    "background_options??": {},
    "image??": {},
    "storage_routing??": {},
}


def _usage(writer: TemplateWriter) -> Template:
    fresh, cached, written, visible, hidden = many(t.COUNT, 5, 5)(writer)
    counts = {
        "input_tokens": fresh + cached + written,
        "input_tokens_details": {"cached_tokens": cached, "cache_write_tokens?": written},
        "output_tokens": visible + hidden,
        "output_tokens_details": {"reasoning_tokens": hidden},
        "total_tokens": fresh + cached + written + visible + hidden,
    }
    return writer.write(counts)


_CALLS = many(_call(prefixed("call_"), t.TOOL_NAME, "id"), 1, 3)
_COMPLETED = {
    "status": "completed",
    "incomplete_details": None,
    "output": t.joined(_PREAMBLE, ([_MESSAGE], _CALLS, t.joined([_MESSAGE], _CALLS))),
}
_INCOMPLETE = {
    "status": "incomplete",
    "incomplete_details": {"reason": ("max_output_tokens", "content_filter")},
    "output": t.joined(_PREAMBLE, many(_MESSAGE, 0, 1)),
}

RESPONSE = {
    "id": prefixed("resp_"),
    "object": "response",
    "created_at": openai.CREATED,
    "model": word,
    "*": (_COMPLETED, _COMPLETED, _COMPLETED, _INCOMPLETE),
    "error": None,
    "instructions": None,
    "metadata": None,
    "parallel_tool_calls": True,
    "temperature": 1,
    "tool_choice": "auto",
    "tools": [],
    "top_p": 1,
    "usage": _usage,
    "service_tier?": "default",
    "conversation?": {"id": word},
}
