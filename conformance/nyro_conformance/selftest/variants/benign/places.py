"""Where each protocol keeps turns, calls, results and tools, in a request, an answer or an event."""

import re
from collections.abc import Callable
from typing import Any

from nyro_conformance.pointers import dig, objects
from nyro_ir.jsonio import JsonObject
from nyro_ir.protocol import ANTHROPIC, CHAT, GEMINI, RESPONSES, Protocol

TURNS = {CHAT: "messages", RESPONSES: "input", ANTHROPIC: "messages", GEMINI: "contents"}
CALL_ID = {CHAT: "id", RESPONSES: "call_id", ANTHROPIC: "id", GEMINI: "id"}
RESULT_ID = {CHAT: "tool_call_id", RESPONSES: "call_id", ANTHROPIC: "tool_use_id", GEMINI: "id"}
RESULT = {CHAT: "content", RESPONSES: "output", ANTHROPIC: "content", GEMINI: "response"}
_USERS_OWN = frozenset(
    {"args", "response", "parametersJsonSchema", "responseJsonSchema", "labels", "default", "example", "partMetadata"}
)
"""Members of a Gemini message whose keys are data."""


def turns(protocol: Protocol, body: JsonObject) -> list[JsonObject]:
    return objects(body, TURNS[protocol])


def members(holders: list[JsonObject], *keys: str) -> list[JsonObject]:
    """The objects under these keys, each alone or in a list."""
    found = [holder.get(key) for holder in holders for key in keys]
    return [item for value in found for item in (value if type(value) is list else [value]) if type(item) is dict]


def blocks(protocol: Protocol, payload: JsonObject) -> list[JsonObject]:
    """Chat's messages and deltas, Responses' items, Anthropic's blocks, or Gemini's parts."""
    if protocol == CHAT:
        return turns(CHAT, payload) + members(objects(payload, "choices"), "message", "delta")
    if protocol == RESPONSES:
        return members([payload, *members([payload], "response")], "input", "output", "item")
    if protocol == ANTHROPIC:
        return members([payload, *members([payload], "messages", "message")], "content", "content_block")
    return members(turns(GEMINI, payload) + members(objects(payload, "candidates"), "content"), "parts")


def of_type(items: list[JsonObject], *types: str) -> list[JsonObject]:
    return [item for item in items if item.get("type") in types]


def calls(protocol: Protocol, payload: JsonObject) -> list[JsonObject]:
    found = blocks(protocol, payload)
    if protocol in (CHAT, GEMINI):
        return members(found, "tool_calls", "functionCall")
    return of_type(found, "function_call", "custom_tool_call", "tool_use")


def results(protocol: Protocol, body: JsonObject) -> list[JsonObject]:
    found = blocks(protocol, body)
    if protocol == CHAT:
        return [message for message in found if message.get("role") == "tool"]
    if protocol == GEMINI:
        return members(found, "functionResponse")
    return of_type(found, "function_call_output", "custom_tool_call_output", "tool_result")


def functions(protocol: Protocol, body: JsonObject) -> list[JsonObject]:
    tools = members([body], "tools")
    if protocol in (CHAT, GEMINI):
        return members(tools, "function", "functionDeclarations")
    return [tool for tool in tools if tool.get("type") == "function" or "input_schema" in tool]


def settings(protocol: Protocol, body: JsonObject) -> JsonObject:
    holder: JsonObject = body.setdefault("generationConfig", {}) if protocol == GEMINI else body
    return holder


def is_plain_text(part: Any) -> bool:
    """A part with nothing on it that a string could not hold."""
    is_text = type(dig(part, "text")) is str and part.get("type", "text") in ("text", "input_text", "output_text")
    return is_text and not any(value for key, value in part.items() if key not in ("type", "text"))


def text_part(protocol: Protocol, text: str) -> JsonObject:
    return (
        {"text": text}
        if protocol == GEMINI
        else {"type": "input_text" if protocol == RESPONSES else "text", "text": text}
    )


def in_camel_case(value: Any) -> Any:
    return respelt(value, lambda key, _: _camel(key))


def respelt(value: Any, spell: Callable[[str, int], str], depth: int = 0) -> Any:
    """A Gemini message with the API's own keys spelt anew, each by its name and its depth."""
    if type(value) is list:
        return [respelt(item, spell, depth) for item in value]
    if type(value) is not dict:
        return value
    result = {}
    for key, item in value.items():
        if key == "properties" and type(item) is dict:
            item = {name: respelt(schema, spell, depth + 1) for name, schema in item.items()}
        elif _camel(key) not in _USERS_OWN:
            item = respelt(item, spell, depth + 1)
        result[spell(key, depth)] = item
    return result


def _camel(key: str) -> str:
    return re.sub("(?<=[a-z])_([a-z])", lambda match: match[1].upper(), key)


def as_parts(protocol: Protocol, holder: JsonObject, key: str) -> list[JsonObject]:
    content = holder.get(key) or []
    if type(content) is not str:
        return list(content)
    is_output = protocol == RESPONSES and holder.get("role") == "assistant"
    return [{"type": "output_text", "text": content, "annotations": []} if is_output else text_part(protocol, content)]


def responses(payload: JsonObject) -> list[JsonObject]:
    return [one for one in (payload, *members([payload], "response")) if one.get("object") == "response"]
