"""What OpenAI's completions and chunks nearly always hold, though it tells the client nothing."""

from typing import Any

from nyro_conformance.pointers import dig, objects
from nyro_conformance.protocols.shared.usual_members import add_missing, add_obfuscation, has_member, openai_tier
from nyro_ir.jsonio import JsonObject


def add_usual_members(payloads: list[JsonObject], request: Any) -> None:
    completions = [payload for payload in payloads if "choices" in payload]
    for completion in completions:
        add_missing(completion, {"service_tier": openai_tier(request), "system_fingerprint": None})
        if completion.get("usage"):
            add_missing(completion["usage"], _zero_details(payloads, request))
        for choice in objects(completion, "choices"):
            choice.setdefault("logprobs", None)
            if "message" in choice:
                choice["message"].setdefault("annotations", [])
    _add_to_chunks([one for one in completions if one.get("object") == "chat.completion.chunk"], request)


def _add_to_chunks(chunks: list[JsonObject], request: Any) -> None:
    deltas = [choice["delta"] for chunk in chunks for choice in objects(chunk, "choices")]
    has_text = any(delta.get("content") for delta in deltas)
    for delta in deltas:
        if "role" in delta:
            add_missing(delta, {"content": "" if has_text else None, "refusal": None})
    if dig(request, "stream_options", "include_usage"):
        for chunk in chunks:
            chunk.setdefault("usage", None)
    add_obfuscation(chunks, request)


def _zero_details(payloads: list[JsonObject], request: Any) -> JsonObject:
    """Only the zeros that are true of this exchange."""
    of_prompt = {"cached_tokens": 0}
    of_completion = {}
    if not has_member(dig(request, "messages"), "input_audio", "audio"):
        of_prompt["audio_tokens"] = 0
    if not has_member(payloads, "reasoning_content", "reasoning", "reasoning_details"):
        of_completion["reasoning_tokens"] = 0
    if not has_member(payloads, "audio"):
        of_completion["audio_tokens"] = 0
    if not dig(request, "prediction"):
        of_completion |= {"accepted_prediction_tokens": 0, "rejected_prediction_tokens": 0}
    return {"prompt_tokens_details": of_prompt, "completion_tokens_details": of_completion}
