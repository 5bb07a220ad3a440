"""Which protocol an entry speaks: by what the file states, then by the path, then by the bodies."""

from collections.abc import Iterator
from typing import Any

from nyro_conformance.pointers import dig, objects, string
from nyro_conformance.protocols.registry import protocol_at
from nyro_conformance.traffic.entries import Damage, Entry
from nyro_conformance.transcript import parsed, read_array, read_events
from nyro_ir.protocol import ANTHROPIC, CHAT, GEMINI, RESPONSES, Protocol

_PROMPTS = {
    GEMINI: ("contents", "generationConfig", "generation_config", "systemInstruction", "system_instruction"),
    RESPONSES: ("input", "previous_response_id", "instructions", "max_output_tokens", "conversation"),
}
_ANSWERS = {CHAT: ("choices",), RESPONSES: ("output",), GEMINI: ("candidates", "promptFeedback", "usageMetadata")}
# Both of these protocols have `messages`. A mark is a field, role, block type or tool member of one of them alone.
_MARKS = {
    CHAT: frozenset(
        """
        max_completion_tokens response_format stream_options reasoning_effort parallel_tool_calls stop n seed logprobs
        frequency_penalty presence_penalty logit_bias user store modalities functions verbosity web_search_options
        role:developer role:tool role:function first:system message:tool_calls
        block:image_url block:input_audio block:file tool:function
        """.split()  # noqa: SIM905
    ),
    ANTHROPIC: frozenset(
        """
        system stop_sequences top_k thinking output_config output_format context_management mcp_servers container
        anthropic_version cache_control block:image block:document block:tool_use block:tool_result block:thinking
        block:redacted_thinking block:server_tool_use block:search_result tool:input_schema tool:name
        """.split()  # noqa: SIM905
    ),
}
_ANTHROPIC_TYPES = ("message", "message_start", "message_delta", "message_stop", "ping")


def is_request_body(body: Any) -> bool:
    # A Responses answer repeats much of its request.
    if type(body) is not dict or any(_answer_protocols(body)):
        return False
    return any(key in body for key in ("messages", "max_tokens", *_PROMPTS[GEMINI], *_PROMPTS[RESPONSES]))


def is_error_body(body: Any) -> bool:
    return bool(dig(body, "error")) and not any(_answer_protocols(body))


def recognise(entry: Entry, given: Protocol | None) -> Protocol | None:
    """None for traffic that is no call of a model. `given` decides wherever the file and the path do not."""
    if entry.protocol:
        return entry.protocol
    path = entry.request.path if entry.request else ""
    by_path = protocol_at(path)
    # Any web application may have a /messages or a /responses.
    if by_path and (by_path in (CHAT, GEMINI) or "/v1/" in path or not entry.others_expected):
        return None if "/threads/" in path else by_path
    body = parsed(entry.request.body) if entry.request else None
    answered = _answered_in(entry)
    if entry.others_expected:
        # Token counts and embeddings are asked for with bodies like these, so the answer has to bear it out.
        if not is_request_body(body):
            return None
        return by_path if by_path and dig(body, "model") else (given or answered[0]) if answered else None
    candidates = [given] if given else answered or _asked_in(body) or _failed_in(entry)
    if len(candidates) == 1:
        return candidates[0]
    if candidates:
        raise Damage(f"this could be {' or '.join(candidates)}: say which with --protocol")
    raise Damage("neither a path nor the body shows a protocol: if this is a model's traffic, name one with --protocol")


def _answered_in(entry: Entry) -> list[Protocol]:
    if entry.reply is None or not entry.reply.is_success:
        return []
    data = entry.reply.body
    if type(body := parsed(data)) is dict:
        return list(_answer_protocols(body))[:1]
    events = read_array(data) if data.lstrip().startswith(b"[") else read_events(data)
    return [protocol for event in events for protocol in _answer_protocols(event.payload)][:1]


def _answer_protocols(body: Any) -> Iterator[Protocol]:
    """What a body calls itself counts before the members that it has."""
    kind, name = string(body, "type"), string(body, "object")
    if name.startswith("chat.completion"):
        yield CHAT
    if name == "response" or kind.startswith("response."):
        yield RESPONSES
    if kind in _ANTHROPIC_TYPES or kind.startswith("content_block_"):
        yield ANTHROPIC
    if type(body) is dict and not name:
        yield from (protocol for protocol, keys in _ANSWERS.items() if any(_holds(body, key) for key in keys))
        if "stop_reason" in body:
            yield ANTHROPIC


def _holds(body: Any, key: str) -> bool:
    # Bedrock's Converse has an `output` too, which is an object.
    return type(body.get(key)) is (dict if key in ("promptFeedback", "usageMetadata") else list)


def _asked_in(body: Any) -> list[Protocol]:
    if not is_request_body(body):
        return []
    if "messages" not in body:
        return [protocol for protocol, keys in _PROMPTS.items() if any(key in body for key in keys)] or list(_MARKS)
    marks = set(_marks(body))
    marked = [protocol for protocol, own in _MARKS.items() if marks & own]
    # Anthropic needs a token limit, but a gateway may serve its models through Chat.
    if not marked and "max_tokens" not in body and not string(body, "model").startswith("claude"):
        return [CHAT]
    return marked or list(_MARKS)


def _marks(body: Any) -> Iterator[str]:
    yield from body
    yield f"first:{string(body, 'messages', 0, 'role')}"
    for message in objects(body, "messages"):
        yield f"role:{string(message, 'role')}"
        yield from (f"message:{key}" for key in message)
        yield from (f"block:{string(block, 'type')}" for block in objects(message, "content"))
    yield from (f"tool:{key}" for tool in objects(body, "tools") for key in tool)


def _failed_in(entry: Entry) -> list[Protocol]:
    body = parsed(entry.reply.body) if entry.reply else None
    if not is_error_body(body):
        return []
    if string(body, "type") == "error":
        return [ANTHROPIC]
    # Chat and Responses have one envelope.
    return [GEMINI] if string(body, "error", "status") else [CHAT]
