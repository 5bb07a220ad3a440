"""What OpenAI's responses nearly always hold: above all, the settings of the request, with their defaults."""

from copy import deepcopy
from typing import Any

from nyro_conformance.pointers import dig, objects, string
from nyro_conformance.protocols.shared.usual_members import add_missing, add_obfuscation, openai_tier
from nyro_ir.jsonio import JsonObject

_ECHOED: JsonObject = {
    "background": False,
    "frequency_penalty": 0.0,
    "instructions": None,
    "max_output_tokens": None,
    "max_tool_calls": None,
    "metadata": {},
    "parallel_tool_calls": True,
    "presence_penalty": 0.0,
    "previous_response_id": None,
    "prompt_cache_key": None,
    "prompt_cache_retention": None,
    "reasoning": {"effort": None, "summary": None},
    "safety_identifier": None,
    "store": True,
    "temperature": 1.0,
    "text": {"format": {"type": "text"}, "verbosity": "medium"},
    "tool_choice": "auto",
    "tools": [],
    "top_logprobs": 0,
    "top_p": 1.0,
    "truncation": "disabled",
    "user": None,
}
_PADDED_EVENTS = (
    "response.output_text.delta",
    "response.function_call_arguments.delta",
    "response.custom_tool_call_input.delta",
    "response.reasoning_summary_text.delta",
)


def add_usual_members(payloads: list[JsonObject], request: Any) -> None:
    settings = _settings(request)
    for payload in payloads:
        response = payload.get("response", payload)
        if response.get("object") == "response":
            _add_to_response(response, settings, request)
    add_obfuscation([payload for payload in payloads if payload.get("type") in _PADDED_EVENTS], request)


def _settings(request: Any) -> JsonObject:
    settings = {key: deepcopy(value) for key in _ECHOED if (value := dig(request, key)) is not None}
    add_missing(settings, _ECHOED)
    for tool in objects(settings, "tools"):
        if tool.get("type") == "function":
            add_missing(tool, {"description": None, "parameters": None, "strict": True})
    return settings


def _add_to_response(response: JsonObject, settings: JsonObject, request: Any) -> None:
    for key, value in settings.items():
        # The encoder does not see the request, so it writes a null or the default for the settings that SDKs require.
        if response.get(key) in (None, _ECHOED[key]):
            response[key] = value
    status = response.get("status")
    tier = openai_tier(request)
    if status == "in_progress":
        tier = string(request, "service_tier") or "auto"
    completed_at = response["created_at"] + 1 if status == "completed" else None
    add_missing(
        response, {"service_tier": tier, "completed_at": completed_at, "billing": {"payer": "developer"}, "usage": None}
    )
