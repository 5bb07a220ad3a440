"""Top-level keys of widely used APIs.

A gateway that translates by way of a third protocol can leak its keys, though neither end of the route has them. The
list is written out, and not gathered from the registry, so that adding a protocol changes no verdict on the others.
"""

_KEYS = """
    abortSignal access_programs anthropic-beta audio automaticFunctionCalling background background_options
    billing_policy cache_control cachedContent compaction container contents context_management continuationToken
    conversation diagnostics fallback_credit_token fallbacks frequency_penalty function_call functions
    generationConfig httpOptions image include inference_geo input instructions labels logit_bias logprobs
    max_completion_tokens max_output_tokens max_tokens max_tool_calls messages metadata modalities model
    modelArmorConfig moderation n outputConfig output_config output_format parallel_tool_calls prediction
    presence_penalty previous_response_id prompt prompt_cache_key prompt_cache_options prompt_cache_retention
    reasoning reasoning_effort response_format resumption safetySettings safety_identifier seed
    server_timeout_minutes serviceTier service_tier speed stop stop_sequences storage_routing store stream
    stream_options system systemInstruction temperature text thinking thread toolConfig tool_choice tools top_k
    top_logprobs top_p truncation user verbosity web_search_options
"""
WELL_KNOWN_KEYS = frozenset(_KEYS.split())
