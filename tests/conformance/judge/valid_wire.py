"""Small valid messages of each protocol, written with no codec, and a way to damage them."""

import json
from copy import deepcopy

from nyro_conformance.framing import EVENT_STREAM, events_of
from nyro_ir.protocol import ANTHROPIC, BEDROCK, CHAT, GEMINI, RESPONSES

WITH_SSE = (CHAT, RESPONSES, ANTHROPIC, GEMINI)
GONE = object()
SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}}
PATHS = {
    CHAT: "/v1/chat/completions",
    RESPONSES: "/v1/responses",
    ANTHROPIC: "/v1/messages",
    GEMINI: "/v1beta/models/gemini-3-pro:generateContent",
    BEDROCK: "/model/us.anthropic.claude-x/converse",
}


def changed(value, *edits):
    """A copy with each (pointer, value) applied. GONE removes, and a last step such as `+1` inserts at 1."""
    value = json.loads(json.dumps(value))
    for pointer, new in edits:
        *steps, last = pointer.split("/")[1:]
        holder = value
        for step in steps:
            holder = holder[int(step) if type(holder) is list else step]
        key = int(last) if type(holder) is list else last
        if new is GONE:
            del holder[key]
        elif last.startswith("+"):
            holder.insert(key, deepcopy(new))
        else:
            holder[key] = deepcopy(new)
    return value


def as_sse(payloads):
    """A string is sent as it is, and an object that has a type is named for it."""
    return "".join(
        f"data: {payload}\n\n"
        if type(payload) is str
        else (f"event: {payload['type']}\n" if "type" in payload else "") + f"data: {json.dumps(payload)}\n\n"
        for payload in payloads
    )


def as_stream(protocol, payloads):
    if protocol in WITH_SSE:
        return as_sse(payloads).encode("utf-8", "surrogatepass")
    return b"".join(EVENT_STREAM.write(events_of(payloads)))


_CHAT_CALL = {"id": "c1", "type": "function", "function": {"name": "weather", "arguments": "{}"}}
_USE = {"type": "tool_use", "id": "c1", "name": "weather", "input": {}}
_GEMINI_CALL = {"functionCall": {"name": "weather", "args": {}}, "thoughtSignature": "U0lH"}

REQUESTS = {
    CHAT: {
        "model": "gpt",
        "messages": [
            {"role": "user", "content": [{"type": "text", "text": "Is it warm?"}]},
            {"role": "assistant", "tool_calls": [_CHAT_CALL]},
            {"role": "tool", "tool_call_id": "c1", "content": "21"},
        ],
        "tools": [{"type": "function", "function": {"name": "weather", "parameters": SCHEMA}}],
    },
    RESPONSES: {
        "model": "gpt",
        "input": [
            {"role": "user", "content": [{"type": "input_text", "text": "Is it warm?"}]},
            {"type": "function_call", "call_id": "c1", "name": "weather", "arguments": "{}"},
            {"type": "function_call_output", "call_id": "c1", "output": "21"},
        ],
        "tools": [{"type": "function", "name": "weather", "parameters": SCHEMA, "strict": False}],
    },
    ANTHROPIC: {
        "model": "claude",
        "max_tokens": 2000,
        "messages": [
            {"role": "user", "content": [{"type": "text", "text": "Is it warm?"}]},
            {"role": "assistant", "content": [_USE]},
            {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c1", "content": "21"}]},
        ],
        "tools": [{"name": "weather", "input_schema": SCHEMA}],
    },
    GEMINI: {
        "contents": [
            {"role": "user", "parts": [{"text": "Is it warm?"}]},
            {"role": "model", "parts": [_GEMINI_CALL]},
            {"role": "user", "parts": [{"functionResponse": {"name": "weather", "response": {"output": "21"}}}]},
        ],
        "tools": [{"functionDeclarations": [{"name": "weather", "parameters": SCHEMA}]}],
    },
    BEDROCK: {
        "messages": [
            {"role": "user", "content": [{"text": "Is it warm?"}]},
            {"role": "assistant", "content": [{"toolUse": {"toolUseId": "c1", "name": "weather", "input": {}}}]},
            {"role": "user", "content": [{"toolResult": {"toolUseId": "c1", "content": [{"text": "21"}]}}]},
        ],
        "toolConfig": {"tools": [{"toolSpec": {"name": "weather", "inputSchema": {"json": SCHEMA}}}]},
    },
}

_TEXT_PART = {"type": "output_text", "text": "Yes.", "annotations": []}
_MESSAGE = {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": [_TEXT_PART]}
_CALL = {"type": "function_call", "id": "fc_1", "call_id": "c2", "name": "weather", "arguments": "{}"}
_CALL["status"] = "completed"
_RESPONSE = {
    **{"id": "resp_1", "object": "response", "created_at": 1, "model": "gpt", "status": "completed"},
    **{"output": [_MESSAGE, _CALL], "parallel_tool_calls": True, "tool_choice": "auto", "tools": []},
}
_COMPLETION = {"id": "chat_1", "object": "chat.completion", "created": 1, "model": "gpt"}
_METADATA = {"usage": {"inputTokens": 9, "outputTokens": 2, "totalTokens": 11}, "metrics": {"latencyMs": 7}}

ANSWERS = {
    CHAT: {
        **_COMPLETION,
        "choices": [{"index": 0, "message": {"role": "assistant", "content": "Yes."}, "finish_reason": "stop"}],
    },
    RESPONSES: _RESPONSE,
    ANTHROPIC: {
        **{"id": "msg_1", "type": "message", "role": "assistant", "model": "claude", "stop_reason": "end_turn"},
        **{"content": [{"type": "text", "text": "Yes."}], "usage": {"input_tokens": 9, "output_tokens": 2}},
    },
    GEMINI: {"candidates": [{"content": {"role": "model", "parts": [{"text": "Yes."}]}, "finishReason": "STOP"}]},
    BEDROCK: {
        "output": {"message": {"role": "assistant", "content": [{"text": "Yes."}]}},
        "stopReason": "end_turn",
        **_METADATA,
    },
}

ERRORS = {
    CHAT: {"error": {"message": "No.", "type": "invalid_request_error"}},
    RESPONSES: {"error": {"message": "No.", "type": "invalid_request_error"}},
    ANTHROPIC: {"type": "error", "error": {"message": "No.", "type": "invalid_request_error"}},
    GEMINI: {"error": {"message": "No.", "code": 400, "status": "INVALID_ARGUMENT"}},
    BEDROCK: {"message": "No."},
}


def chunk(finish=None, **delta):
    choice = {"index": 0, "delta": delta, "finish_reason": finish}
    return {**_COMPLETION, "object": "chat.completion.chunk", "choices": [choice]}


def _numbered(*events):
    return [{"type": f"response.{kind}", "sequence_number": 10 * n, **rest} for n, (kind, rest) in enumerate(events)]


_IN_MESSAGE = {"output_index": 0, "item_id": "msg_1", "content_index": 0}
_IN_CALL = {"output_index": 1, "item_id": "fc_1"}

STREAMS = {
    CHAT: [
        chunk(role="assistant"),
        chunk(content="Yes."),
        chunk(tool_calls=[{"index": 0, "id": "c2", "type": "function", "function": {"name": "weather"}}]),
        chunk(tool_calls=[{"index": 0, "function": {"arguments": "{}"}}]),
        chunk("tool_calls"),
        "[DONE]",
    ],
    RESPONSES: _numbered(
        ("created", {"response": {**_RESPONSE, "status": "in_progress", "output": []}}),
        ("output_item.added", {"output_index": 0, "item": {**_MESSAGE, "content": []}}),
        ("content_part.added", {**_IN_MESSAGE, "part": {**_TEXT_PART, "text": ""}}),
        ("output_text.delta", {**_IN_MESSAGE, "delta": "Yes.", "logprobs": []}),
        ("output_text.done", {**_IN_MESSAGE, "text": "Yes.", "logprobs": []}),
        ("content_part.done", {**_IN_MESSAGE, "part": _TEXT_PART}),
        ("output_item.done", {"output_index": 0, "item": _MESSAGE}),
        ("output_item.added", {"output_index": 1, "item": {**_CALL, "arguments": ""}}),
        ("function_call_arguments.delta", {**_IN_CALL, "delta": "{}"}),
        ("function_call_arguments.done", {**_IN_CALL, "arguments": "{}"}),
        ("output_item.done", {"output_index": 1, "item": _CALL}),
        ("completed", {"response": _RESPONSE}),
    ),
    ANTHROPIC: [
        {"type": "message_start", "message": {**ANSWERS[ANTHROPIC], "content": [], "stop_reason": None}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": "Yes."}},
        {"type": "content_block_stop", "index": 0},
        {"type": "content_block_start", "index": 1, "content_block": {**_USE, "id": "c2"}},
        {"type": "content_block_delta", "index": 1, "delta": {"type": "input_json_delta", "partial_json": "{}"}},
        {"type": "content_block_stop", "index": 1},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": {"output_tokens": 2}},
        {"type": "message_stop"},
    ],
    GEMINI: [{"candidates": [{"content": {"role": "model", "parts": [{"text": "Well. "}]}}]}, ANSWERS[GEMINI]],
    BEDROCK: [
        {"messageStart": {"role": "assistant"}},
        {"contentBlockDelta": {"contentBlockIndex": 0, "delta": {"text": "Yes."}}},
        {"contentBlockStop": {"contentBlockIndex": 0}},
        {"contentBlockStart": {"contentBlockIndex": 1, "start": {"toolUse": {"toolUseId": "c2", "name": "weather"}}}},
        {"contentBlockDelta": {"contentBlockIndex": 1, "delta": {"toolUse": {"input": "{}"}}}},
        {"contentBlockStop": {"contentBlockIndex": 1}},
        {"messageStop": {"stopReason": "tool_use"}},
        {"metadata": _METADATA},
    ],
}
