"""What a program has of an answer once an SDK has read a stream: role, text, calls, stop reason and token counts."""

from nyro_conformance.pointers import dig, objects, string
from nyro_ir.protocol import ANTHROPIC, CHAT, GEMINI, RESPONSES


def _joined(holders, *path):
    return "".join(string(holder, *path) for holder in holders)


def _last(holders, *path):
    return next(filter(None, (dig(holder, *path) for holder in reversed(holders))), None)


def _chat_chunks(chunks):
    choices = [choice for chunk in chunks for choice in objects(chunk, "choices")]
    calls = [call for choice in choices for call in objects(choice, "delta", "tool_calls")]
    return {
        "text": _joined(choices, "delta", "content"),
        "arguments": _joined(calls, "function", "arguments"),
        "stop": _last(choices, "finish_reason"),
        "usage": _last(chunks, "usage", "total_tokens"),
    }


def _completion(completion):
    choice = dig(completion, "choices", 0)
    calls = objects(choice, "message", "tool_calls")
    return {
        "role": dig(choice, "message", "role"),
        "text": string(choice, "message", "content"),
        "calls": [[call.get("id"), dig(call, "function", "name")] for call in calls],
        "arguments": [dig(call, "function", "arguments") for call in calls],
        "stop": dig(choice, "finish_reason"),
        "usage": dig(completion, "usage", "total_tokens"),
    }


def _of_type(holders, kind):
    return [holder for holder in holders if string(holder, "type") == kind]


def _response_events(events):
    return {"text": _joined(_of_type(events, "response.output_text.delta"), "delta")}


def _response(response):
    items = objects(response, "output")
    parts = [part for item in _of_type(items, "message") for part in objects(item, "content")]
    calls = _of_type(items, "function_call")
    return {
        "text": _joined(parts, "text"),
        "calls": [[call.get("call_id"), call.get("name"), call.get("arguments")] for call in calls],
        "usage": dig(response, "usage", "total_tokens"),
    }


def _message_events(events):
    return {
        "text": _joined(events, "delta", "text"),
        "thinking": _joined(events, "delta", "thinking"),
        "arguments": _joined(events, "delta", "partial_json"),
        "stop": _last(events, "delta", "stop_reason"),
    }


def _message(message):
    blocks = objects(message, "content")
    return {
        "role": message.get("role"),
        "text": _joined(blocks, "text"),
        "thinking": _joined(blocks, "thinking"),
        "calls": [[call.get("id"), call.get("name"), call.get("input")] for call in _of_type(blocks, "tool_use")],
        "blocks as they were handed over": sorted(map(str, message["stopped"])),
        "stop": message.get("stop_reason"),
        "usage": dig(message, "usage", "output_tokens"),
    }


def _history(contents):
    parts = [part for content in contents for part in objects(content, "parts")]
    calls = [part["functionCall"] for part in parts if "functionCall" in part]
    return {
        "role": {string(content, "role") for content in contents} - {""},
        "text": _joined(parts, "text"),
        "calls": [[dig(call, "name"), dig(call, "args")] for call in calls],
    }


def _gemini_chunks(chunks):
    candidates = [candidate for chunk in chunks for candidate in objects(chunk, "candidates")]
    return {
        **_history([candidate.get("content") for candidate in candidates]),
        "stop": _last(candidates, "finishReason"),
        "usage": _last(chunks, "usageMetadata", "totalTokenCount"),
    }


_WAYS = {
    CHAT: {"plain": _chat_chunks, "helper": _completion},
    RESPONSES: {"plain": _response_events, "helper": _response},
    ANTHROPIC: {"plain": _message_events, "helper": _message},
    GEMINI: {"plain": _gemini_chunks, "helper": _history},
}


def differences(protocol, way, value, intended):
    """The parts of the answer that are other than in the stream that was meant."""
    answer, intended_answer = map(_WAYS[protocol][way], (value, intended))
    return [key for key in answer if answer[key] != intended_answer[key]]
