"""Bedrock's requests and responses."""

import json
from base64 import b64encode

from nyro_conformance.sampling import templates as t
from nyro_conformance.sampling.templates import BOOLEAN, COUNT, Template, TemplateWriter, many, prefixed, text, word
from nyro_ir.jsonio import JsonObject


def _union(key: str, member: Template) -> Template:
    """It has exactly one key, so it gets no unknown one."""
    return lambda writer: {key: writer.write(member)}


def _redacted(writer: TemplateWriter) -> str:
    return b64encode(writer.word().encode()).decode()


_UNKNOWN_BLOCK = _union(t.UNKNOWN, {"payload": word})
_CACHE_POINT: Template = ([], [], [], [], [_union("cachePoint", {"type": "default", "ttl?": "5m"})])
_TEXT = _union("text", text)
_S3 = _union("s3Location", {"uri": prefixed("s3://bucket/")})
_IMAGE = _union("image", {"format": "png", "source": (_union("bytes", t.image), _union("bytes", t.image), _S3)})
_SOURCE_OF_DOCUMENT = (
    {"format": "pdf", "source": (_union("bytes", t.media), _S3)},
    {"format": "txt", "source": (_union("text", word), _union("content", many(_union("text", word))))},
)
_DOCUMENT = _union(
    "document", {"name": word, "*": _SOURCE_OF_DOCUMENT, "context?": word, "citations?": {"enabled": BOOLEAN}}
)
_RARE_PART = (
    _DOCUMENT,
    _DOCUMENT,
    _union("video", {"format": "mp4", "source": (_union("bytes", t.media), _S3)}),
    _union("audio", {"format": "wav", "source": _union("bytes", t.media)}),
    _union("searchResult", {"source": t.URL, "title": word, "content": many({"text": word})}),
    _union("guardContent", _union("text", {"text": word})),
)
_PART = t.quirky(_UNKNOWN_BLOCK, (_TEXT, _TEXT, _IMAGE, _RARE_PART))
_USER = {"role": "user", "content": t.joined([_TEXT], many(_PART, 0, 2), _CACHE_POINT)}
_THINKING = _union("reasoningContent", _union("reasoningText", {"text": text, "signature": t.signature}))
_REDACTED = _union("reasoningContent", _union("redactedContent", _redacted))
_CITATION = {"title?": word, "location": _union("web", {"url": t.URL, "domain?": word})}
_CITED = _union("citationsContent", {"content": [_union("text", word)], "citations": many(_CITATION)})
_OUTPUT_TEXT = (_TEXT, _TEXT, _TEXT, _TEXT, _CITED)


def _code_run(writer: TemplateWriter) -> Template:
    call_id = f"tooluse_{writer.word()}"
    call = {"toolUseId": call_id, "name": "nova_code_interpreter", "input": {"snippet": writer.word()}}
    result = {"toolUseId": call_id, "content": [{"json": {"stdOut": writer.word()}}], "status": "success"}
    return [
        {"toolUse": call | {"type": "server_tool_use"}},
        {"toolResult": result | {"type": "nova_code_interpreter_result"}},
    ]


_PREAMBLE: Template = ([], [], [_THINKING], many((_THINKING, _REDACTED)), _code_run)


def _call(call_id: Template, name: Template) -> Template:
    return _union("toolUse", {"toolUseId": call_id, "name": name, "input": t.value})


def _result(call_id: str) -> Template:
    content = ([_TEXT], [_union("json", t.value)], many((_TEXT, _TEXT, _IMAGE)))
    return _union("toolResult", {"toolUseId": call_id, "content": content, "status?": ("success", "error")})


def _round(calls: list[tuple[str, str]]) -> Template:
    results = [_result(call_id) for call_id, _ in calls]
    return [
        {
            "role": "assistant",
            "content": t.joined(_PREAMBLE, many(_OUTPUT_TEXT, 0, 1), [_call(*call) for call in calls]),
        },
        {"role": "user", "content": t.joined((results, results[::-1]), many(_TEXT, 0, 1))},
    ]


def _tool(name: str) -> Template:
    spec = {"name": name, "description?": word, "inputSchema": _union("json", t.schema), "strict?": BOOLEAN}
    return _union("toolSpec", spec)


def _schema_text(writer: TemplateWriter) -> str:
    return json.dumps(t.schema(writer), indent=writer.dice.pick((None, 1)))


_SYSTEM_TOOLS: Template = ([], [], [], [_union("systemTool", {"name": "nova_grounding"})])
_TOOL_CONFIG = {
    "tools": t.joined(t.declared(_tool), _CACHE_POINT, _SYSTEM_TOOLS),
    "toolChoice?": (_union("auto", {}), _union("any", {}), _union("tool", {"name": t.TOOL_NAME})),
}
_ASSISTANT_TURN = [{"role": "assistant", "content": t.joined(_PREAMBLE, many(_OUTPUT_TEXT))}, _USER]
_EFFORT = ("low", "medium", "high")
_MODEL_FIELDS = (
    {"thinking": ({"type": "enabled", "budget_tokens": (1024, 5000)}, {"type": "disabled"})},
    {"thinking": {"type": "adaptive"}, "output_config?": {"effort": _EFFORT}},
    {"top_k": (40, 0)},
    {"reasoning_effort": _EFFORT},
    {"reasoning_config": _EFFORT},
    {"inferenceConfig": {"topK": 20}},
    {"anthropic_beta": [word]},
)
_FORMAT = {
    "type": "json_schema",
    "structure": _union("jsonSchema", {"schema": _schema_text, "name?": word, "description?": word}),
}

PATH = (
    "/model/us.anthropic.claude-x-v1%3A0/converse",
    "/model/us.anthropic.claude-x-v1%3A0/converse-stream",
    prefixed("/model/", lambda writer: f"{writer.word()}/converse"),
    "/model/arn%3Aaws%3Abedrock%3Aus-east-1%3A000000000000%3Aapplication-inference-profile%2Fa1/converse",
)
REQUEST = {
    "*": (
        {"messages": t.joined([_USER], t.runs(_ASSISTANT_TURN, 0, 2)), "toolConfig?": _TOOL_CONFIG},
        {
            "messages": t.joined([_USER], t.runs((t.called(_round), _ASSISTANT_TURN), 1, 2)),
            "toolConfig": _TOOL_CONFIG,
        },
    ),
    "system?": (t.joined(many(_TEXT), _CACHE_POINT), []),
    "inferenceConfig?": {
        "maxTokens?": t.LIMIT,
        "temperature?": t.SHARE,
        "topP?": t.SHARE,
        "stopSequences?": many(text, 0, 6),
    },
    "additionalModelRequestFields?": _MODEL_FIELDS,
    "outputConfig?": ({"textFormat": _FORMAT}, {"effort": _EFFORT}),
    "guardrailConfig??": {"guardrailIdentifier": word, "guardrailVersion": "1", "trace?": "enabled"},
    "additionalModelResponseFieldPaths??": ["/stop_sequence"],
    "requestMetadata?": lambda writer: {"team": writer.word()},
    "performanceConfig??": {"latency": ("optimized", "standard")},
    "serviceTier??": {"type": ("flex", "default")},
    "projectIdentifier??": word,
    "promptVariables??": lambda writer: {"topic": {"text": writer.word()}},
}

_STOP_REASONS = (
    *("end_turn", "max_tokens", "stop_sequence", "guardrail_intervened", "content_filtered"),
    *("malformed_model_output", "model_context_window_exceeded"),
)
_TEXT_CONTENT = t.joined(_PREAMBLE, many(_OUTPUT_TEXT))
_CALLING = t.joined(_PREAMBLE, many(_OUTPUT_TEXT, 0, 1), many(_call(prefixed("tooluse_"), t.TOOL_NAME), 1, 3))


def _output(content: Template) -> Template:
    return _union("message", {"role": "assistant", "content": content})


def _usage(writer: TemplateWriter) -> JsonObject:
    counts = {"inputTokens": COUNT, "outputTokens": (5, 1, 17), "cacheReadInputTokens?": COUNT}
    usage: JsonObject = writer.write(counts | {"cacheWriteInputTokens?": COUNT})
    total = sum(count or 0 for key, count in usage.items() if key.endswith("Tokens"))
    usage |= {"totalTokens": total} | writer.write({"serverToolUsage?": {}})
    return usage


RESPONSE = {
    "*": (
        {"output": _output(_TEXT_CONTENT), "stopReason": t.quirky(t.UNKNOWN, _STOP_REASONS)},
        {"output": _output(_CALLING), "stopReason": "tool_use"},
    ),
    "usage": _usage,
    "metrics": {"latencyMs": (189, 0)},
    "additionalModelResponseFields??": {"stop_sequence": word},
    "performanceConfig??": {"latency": "optimized"},
    "serviceTier??": {"type": "flex"},
    "trace??": {"promptRouter": {"invokedModelId": word}},
}
