"""What an API assumes anyway, spelt out or left out."""

from typing import Any

from nyro_conformance.pointers import dig, objects
from nyro_conformance.selftest.variants.benign import places
from nyro_conformance.selftest.variants.benign.stages import Draft, answer, request
from nyro_ir.jsonio import JsonObject, dumps
from nyro_ir.protocol import ANTHROPIC, CHAT, GEMINI, RESPONSES, Protocol

_LIMITS = {
    CHAT: "max_completion_tokens",
    RESPONSES: "max_output_tokens",
    ANTHROPIC: "max_tokens",
    GEMINI: "maxOutputTokens",
}
_SAMPLING: dict[Protocol, JsonObject] = {
    CHAT: {"temperature": 1, "top_p": 1, "n": 1, "presence_penalty": 0, "frequency_penalty": 0, "logprobs": False},
    RESPONSES: {"temperature": 1, "top_p": 1, "truncation": "disabled", "background": False},
    ANTHROPIC: {"temperature": 1},
    GEMINI: {"temperature": 1, "candidateCount": 1},
}
_FREE_CHOICE: dict[Protocol, JsonObject] = {
    CHAT: {"tool_choice": "auto", "parallel_tool_calls": True},
    RESPONSES: {"tool_choice": "auto", "parallel_tool_calls": True},
    ANTHROPIC: {"tool_choice": {"type": "auto", "disable_parallel_tool_use": False}},
    GEMINI: {"toolConfig": {"functionCallingConfig": {"mode": "AUTO"}}},
}
_EMPTY: dict[Protocol, JsonObject] = {
    CHAT: {"logit_bias": {}},
    RESPONSES: {"tools": [], "include": [], "metadata": {}, "text": {}, "reasoning": {}},
    ANTHROPIC: {"tools": [], "stop_sequences": [], "metadata": {}, "system": []},
    GEMINI: {"tools": [], "safetySettings": [], "generationConfig": {}, "toolConfig": {}},
}


def _fill(holders: list[JsonObject], **defaults: Any) -> None:
    for holder in holders:
        holder |= {key: value for key, value in defaults.items() if key not in holder}


@request("text/hello,settings/*,reasoning/*")
def token_limit_added(draft: Draft) -> None:
    asked = draft.asked.get("generationConfig", draft.asked)
    if not any(asked.get(key) for key in _LIMITS.values()):
        places.settings(draft.protocol, draft.body)[_LIMITS[draft.protocol]] = 64000


@request("text/hello,fields/*", CHAT, RESPONSES, ANTHROPIC)
def stream_false_spelt_out(draft: Draft) -> None:
    _fill([draft.body], stream=False)


@request("history/*result*", ANTHROPIC)
def is_error_false_spelt_out(draft: Draft) -> None:
    _fill(places.results(ANTHROPIC, draft.body), is_error=False)


@request("history/*round*,text/three-turns,reasoning/*history", RESPONSES)
def item_status_spelt_out(draft: Draft) -> None:
    _fill(places.calls(RESPONSES, draft.body) + places.results(RESPONSES, draft.body), status="completed")
    for number, item in enumerate(places.turns(RESPONSES, draft.body)):
        if item.get("role") == "assistant" and type(item["content"]) is str:
            item["content"] = [{"type": "output_text", "text": item["content"], "annotations": []}]
            _fill([item], type="message", id=f"msg_{number}", status="completed")


@request("tools/*,system/*", RESPONSES, ANTHROPIC)
def type_spelt_out(draft: Draft) -> None:
    if draft.protocol == ANTHROPIC:
        _fill(places.functions(ANTHROPIC, draft.body), type="custom")
    else:
        _fill([item for item in places.turns(RESPONSES, draft.body) if "role" in item], type="message")


@request("text/hello,fields/*,tools/no-*,history/no-*")
def empty_members_in_request(draft: Draft) -> None:
    _fill([draft.body], **_EMPTY[draft.protocol])
    tools = places.functions(draft.protocol, draft.body)
    _fill(tools, description="")
    _fill(places.members(tools, "input_schema", "parametersJsonSchema"), properties={}, required=[])
    if draft.protocol == GEMINI:
        _fill(places.calls(GEMINI, draft.body), args={})
    elif draft.protocol == CHAT:
        _fill(tools, parameters={"type": "object", "properties": {}})


@request("text/hello,settings/*,history/one-result", CHAT, RESPONSES)
def nulls_in_request(draft: Draft) -> None:
    _fill([draft.body], temperature=None, top_p=None, metadata=None, service_tier=None)
    if draft.protocol == CHAT:
        _fill([draft.body], stop=None, seed=None, reasoning_effort=None)
        said = [message for message in places.turns(CHAT, draft.body) if message["role"] == "assistant"]
        _fill(said, refusal=None, audio=None, function_call=None)
    else:
        _fill([draft.body], instructions=None, previous_response_id=None, reasoning=None, max_output_tokens=None)


@request("text/hello,fields/chat-*", CHAT, modes="stream")
def usage_always_asked_for(draft: Draft) -> None:
    if draft.body.get("stream"):
        options = {"include_obfuscation": True} | (draft.body.get("stream_options") or {})
        draft.body["stream_options"] = options | {"include_usage": True}


@request("reasoning/*,fields/responses-*", RESPONSES)
def encrypted_reasoning_always_included(draft: Draft) -> None:
    draft.body["include"] = list(dict.fromkeys(["reasoning.encrypted_content", *(draft.body.get("include") or ())]))
    if draft.client in (ANTHROPIC, GEMINI):
        _fill([draft.body], store=False)


@request("system/*,cache/*,history/one-result", ANTHROPIC)
def cache_breakpoint_added(draft: Draft) -> None:
    last = draft.body["messages"][-1]
    if "cache_control" in draft.body or dumps(draft.body).count(b'"cache_control"') >= 4 or not last["content"]:
        return
    if type(last["content"]) is str:
        last["content"] = [places.text_part(ANTHROPIC, last["content"])]
    _fill(
        places.of_type(objects(last, "content")[-1:], "text", "image", "tool_result"),
        cache_control={"type": "ephemeral"},
    )


@request("cache/*,agents/*", ANTHROPIC)
def cache_lifetime_spelt_out(draft: Draft) -> None:
    holders = places.blocks(ANTHROPIC, draft.body) + places.members([draft.body], "system", "tools")
    _fill(places.members(holders, "cache_control"), ttl="5m")


@request("settings/*,fields/*")
def sampling_defaults_spelt_out(draft: Draft) -> None:
    # Newer Anthropic models refuse a temperature beside top_p.
    if draft.protocol != ANTHROPIC or "top_p" not in draft.body:
        _fill([places.settings(draft.protocol, draft.body)], **_SAMPLING[draft.protocol])


@request("choice/*,tools/strict-*")
def tool_defaults_spelt_out(draft: Draft) -> None:
    if tools := places.functions(draft.protocol, draft.body):
        _fill([draft.body], **_FREE_CHOICE[draft.protocol])
        _fill(tools if draft.protocol in (CHAT, ANTHROPIC) else [], strict=False)


@request("choice/auto,choice/parallel-allowed,tools/strict-*,history/failed-result,formats/plain-text,media/png")
def defaults_left_out(draft: Draft) -> None:
    def drop(holders: list[JsonObject], **defaults: Any) -> None:
        for holder, key in ((holder, key) for holder in holders for key in defaults):
            if key in holder and holder[key] == defaults[key]:
                del holder[key]

    drop(places.members([draft.body], "tool_choice"), disable_parallel_tool_use=False)
    drop([draft.body], **_FREE_CHOICE[draft.protocol], response_format={"type": "text"}, stream=False)
    drop([draft.body], tool_choice={"type": "auto"}, text={"format": {"type": "text"}})
    drop(places.turns(draft.protocol, draft.body), content=None)
    drop(places.results(draft.protocol, draft.body), is_error=False)
    drop(places.members([draft.body], "generationConfig"), responseMimeType="text/plain")
    if draft.protocol != RESPONSES:
        drop(places.functions(draft.protocol, draft.body), strict=False)


@request("text/hello,formats/*,media/png,media/detail")
def plain_answer_spelt_out(draft: Draft) -> None:
    """Free text, no thinking, and the usual level of detail."""
    if draft.protocol == CHAT:
        _fill([draft.body], response_format={"type": "text"})
        _fill(places.members(places.members(places.turns(CHAT, draft.body), "content"), "image_url"), detail="auto")
    elif draft.protocol == RESPONSES:
        _fill([draft.body.setdefault("text", {})], format={"type": "text"})
    elif draft.protocol == GEMINI:
        _fill([places.settings(GEMINI, draft.body)], responseMimeType="text/plain")
    elif not dig(draft.body, "output_config", "effort"):
        _fill([draft.body], thinking={"type": "disabled"})


@answer("text/hello,text/empty-answer,tools/text-before-call,stops/max-tokens")
def empty_members_in_answer(protocol: Protocol, payload: JsonObject) -> None:
    found = places.blocks(protocol, payload)
    if protocol == CHAT:
        _fill(found, tool_calls=[], annotations=[])
        for message in found:
            message["content"] = message.get("content") or ""
    elif protocol == ANTHROPIC:
        _fill(places.of_type(found, "text"), citations=[])
    elif protocol == GEMINI:
        _fill(objects(payload, "candidates"), safetyRatings=[])
        _fill([payload] if "candidates" in payload else [], promptFeedback={"safetyRatings": []})
    else:
        for response in places.responses(payload):
            response["metadata"] = response.get("metadata") or {}


@answer("text/hello,tools/parallel-calls,stops/refusal-text", CHAT, RESPONSES, ANTHROPIC)
def nulls_in_answer(protocol: Protocol, payload: JsonObject) -> None:
    """As when an SDK's own objects are written out whole."""
    found = places.blocks(protocol, payload)
    if protocol == CHAT and "choices" in payload:
        _fill([payload], usage=None, system_fingerprint=None, service_tier=None)
        _fill(payload["choices"], logprobs=None, finish_reason=None)
        _fill(found, content=None, role=None, refusal=None, tool_calls=None, function_call=None, audio=None)
        _fill(places.calls(CHAT, payload), id=None, type=None)
        _fill(places.members(places.calls(CHAT, payload), "function"), name=None)
    elif protocol == ANTHROPIC:
        _fill(places.of_type(found, "text"), citations=None)
        usages = places.members([payload, *places.members([payload], "message")], "usage")
        _fill(usages, cache_creation_input_tokens=None, cache_read_input_tokens=None, server_tool_use=None)
    elif protocol == RESPONSES:
        _fill(places.responses(payload), usage=None, user=None, reasoning=None, previous_response_id=None)
        _fill(places.of_type(found, "reasoning"), content=None, encrypted_content=None, status=None)


@answer("usage/*", CHAT, ANTHROPIC, GEMINI)
def zero_counts_spelt_out(protocol: Protocol, payload: JsonObject) -> None:
    if protocol == CHAT:
        usages = places.members([payload], "usage")
        _fill(usages, prompt_tokens_details={"cached_tokens": 0}, completion_tokens_details={"reasoning_tokens": 0})
    elif protocol == GEMINI:
        _fill(places.members([payload], "usageMetadata"), cachedContentTokenCount=0, thoughtsTokenCount=0)
    elif payload.get("type") != "message_delta":
        usages = places.members([payload, *places.members([payload], "message")], "usage")
        _fill(usages, cache_creation_input_tokens=0, cache_read_input_tokens=0)


@answer("text/*answer,tools/empty-*,stops/*", GEMINI)
def gemini_zeros_left_out(_: Protocol, payload: JsonObject) -> None:
    """Protocol Buffers write no member that has its default value."""
    holders = places.members([payload], "candidates", "usageMetadata") + places.calls(GEMINI, payload)
    for holder in holders + places.members(objects(payload, "candidates"), "content"):
        for key in [key for key, value in holder.items() if value in (0, [], {})]:
            del holder[key]
