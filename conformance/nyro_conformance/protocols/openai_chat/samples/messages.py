"""OpenAI Chat's requests and responses."""

from typing import Any

from nyro_conformance.protocols.shared import openai_samples as openai
from nyro_conformance.sampling import templates as t
from nyro_conformance.sampling.templates import BOOLEAN, Template, TemplateWriter, many, text, word

_TEXT = {"type": "text", "text": text}
_TEXT_CONTENT = (text, many(_TEXT))
_IMAGE = {"url": (t.prefixed("data:image/png;base64,", t.image), t.URL), "detail?": openai.DETAIL}
_RARE_PART = (openai.AUDIO, {"type": "file", "file": (openai.PDF, openai.PDF, {"file_id": word})})
_PART = t.quirky(t.UNKNOWN_BLOCK, (_TEXT, _TEXT, _TEXT, {"type": "image_url", "image_url": _IMAGE}, _RARE_PART))
_USER = {"role": "user", "content": (text, many(_PART, 1, 3)), "name??": word}
_INSTRUCTION = {"role": ("system", "developer"), "content": _TEXT_CONTENT, "name??": word}
_ASSISTANT = {"role": "assistant", "content": (*_TEXT_CONTENT, [{"type": "refusal", "refusal": text}]), "name??": word}
_THOUGHT = t.quirky(({"reasoning_content": text}, {"reasoning": text}), {})


def _call(call_id: Template, name: Template) -> Template:
    usual = {"id": call_id, "type": "function", "function": {"name": name, "arguments": t.arguments}}
    return t.quirky({"id": call_id, "type": "custom", "custom": {"name": name, "input": text}}, usual)


def _round(calls: list[tuple[str, str]]) -> Template:
    calling = {"role": "assistant", "content?": text, "*": _THOUGHT, "tool_calls": [_call(*call) for call in calls]}
    results = [{"role": "tool", "tool_call_id": call_id, "content": _TEXT_CONTENT} for call_id, _ in calls]
    return [calling, *results], [calling, *reversed(results)]


def _tool(name: str) -> Template:
    function = {"name": name, "description?": text, "parameters?": t.schema, "strict?": BOOLEAN}
    usual = {"type": "function", "function": function}
    form = ({"type": "text"}, {"type": "grammar", "grammar": openai.GRAMMAR})
    return usual, usual, usual, {"type": "custom", "custom": {"name": name, "description?": text, "format?": form}}


_NAMED = {"type": "function", "function": {"name": t.TOOL_NAME}}
_ALLOWED = {"type": "allowed_tools", "allowed_tools": {"mode": ("auto", "required"), "tools": many(_NAMED)}}
_TOOLS = {"tools": t.declared(_tool), "tool_choice?": ("auto", "none", "required", _NAMED, _ALLOWED)}
_FUNCTIONS = {
    "functions": t.declared(lambda name: {"name": name, "description?": text, "parameters": t.schema}),
    "function_call?": ("auto", "none", {"name": t.TOOL_NAME}),
}
_EXCHANGE = ([_ASSISTANT, _USER], t.called(_round), t.called(_round), [_INSTRUCTION, _USER])

REQUEST = {
    "model": word,
    "messages": t.joined(many(_INSTRUCTION, 0, 1), [_USER], t.runs(_EXCHANGE, 0, 2)),
    "*tools": ({}, _TOOLS, _TOOLS, _TOOLS, _FUNCTIONS),
    "*limit?": ({"max_completion_tokens": t.LIMIT}, {"max_tokens": t.LIMIT}),
    "*streaming?": openai.STREAMING,
    **openai.SETTINGS,
    "stop?": (text, many(text, 1, 4)),
    "seed?": (7, 0, -1, 2**63 - 1),
    "presence_penalty?": t.PENALTY,
    "frequency_penalty?": t.PENALTY,
    "reasoning_effort?": t.EFFORT,
    "response_format?": (openai.PLAIN_FORMAT, {"type": "json_schema", "json_schema": openai.OUTPUT_SCHEMA}),
    "audio??": {"voice": word, "format": "wav"},
    "logit_bias?": lambda _: {"50256": -100},
    "logprobs?": BOOLEAN,
    "modalities??": (["text"], ["text", "audio"]),
    "n?": (1, 2),
    "prediction?": {"type": "content", "content": text},
    "verbosity?": openai.VERBOSITY,
    "web_search_options??": {"search_context_size?": "low"},
}


def _usage(writer: TemplateWriter) -> Template:
    fresh, cached, written, visible, hidden = many(t.COUNT, 5, 5)(writer)
    prompt, output = fresh + cached + written, visible + hidden
    counts = {
        "prompt_tokens": prompt,
        "completion_tokens": output,
        "total_tokens": prompt + output,
        "prompt_tokens_details?": {"cached_tokens": cached, "cache_write_tokens??": written, "audio_tokens?": 0},
        "completion_tokens_details?": {"reasoning_tokens": hidden},
    }
    return writer.write(counts)


_LINKS = many({"type": "url_citation", "url_citation": openai.LINK}, 0, 2)
_TEXT_MESSAGE = {
    "role": "assistant",
    "content": text,
    "refusal": None,
    "reasoning_content??": text,
    "annotations?": _LINKS,
}
_CALL_MESSAGE = {
    "role": "assistant",
    "content": (None, text),
    "refusal": None,
    "reasoning_content??": text,
    "tool_calls": many(_call(t.prefixed("call_"), t.TOOL_NAME), 1, 3),
}
_CHOICE = (
    {"message": _TEXT_MESSAGE, "finish_reason": t.quirky(("eos", t.UNKNOWN), ("stop", "length", "content_filter"))},
    {"message": _CALL_MESSAGE, "finish_reason": "tool_calls"},
    {"message": _CALL_MESSAGE, "finish_reason": "tool_calls"},
    {"message": {"role": "assistant", "content": None, "refusal": text}, "finish_reason": "stop"},
)


def _choices(writer: TemplateWriter) -> list[Any]:
    numbers = range(2 if writer.dice.chance(writer.quirks) else 1)
    return [writer.write({"index": number, "*": _CHOICE, "logprobs": None}) for number in numbers]


RESPONSE = {
    "id": t.prefixed("chatcmpl-"),
    "object": "chat.completion",
    "created": openai.CREATED,
    "model": word,
    "choices": _choices,
    "usage": _usage,
    "service_tier?": "default",
    "system_fingerprint?": word,
}
