"""The top-level fields that each API documents, from the request types of its SDK."""

from nyro_ir.protocol import ANTHROPIC, CHAT, GEMINI, RESPONSES, Protocol

_OPENAI = """
    model metadata moderation parallel_tool_calls prompt_cache_key prompt_cache_options prompt_cache_retention
    safety_identifier service_tier store stream stream_options temperature tool_choice tools top_logprobs top_p user
"""
_CHAT = """
    messages audio frequency_penalty function_call functions logit_bias logprobs max_completion_tokens max_tokens
    modalities n prediction presence_penalty reasoning_effort response_format seed stop verbosity web_search_options
"""
# The API also takes the two penalties and returns them, though no SDK declares them.
_RESPONSES = """
    access_programs background background_options context_management conversation image include input instructions
    max_output_tokens max_tool_calls previous_response_id prompt reasoning storage_routing text truncation
    frequency_penalty presence_penalty
"""
# Vertex AI and Bedrock take the version and the betas in the body.
_ANTHROPIC = """
    model messages max_tokens billing_policy cache_control compaction container context_management diagnostics
    fallback_credit_token fallbacks inference_geo mcp_servers metadata output_config output_format resumption
    server_timeout_minutes service_tier speed stop_sequences stream system temperature thinking thread tool_choice
    tools top_k top_p anthropic_version anthropic_beta
"""
_GEMINI = """
    model contents systemInstruction system_instruction generationConfig generation_config tools toolConfig tool_config
    safetySettings safety_settings cachedContent cached_content serviceTier service_tier store labels
    modelArmorConfig model_armor_config
"""

FIELDS: dict[Protocol, frozenset[str]] = {
    CHAT: frozenset((_OPENAI + _CHAT).split()),
    RESPONSES: frozenset((_OPENAI + _RESPONSES).split()),
    ANTHROPIC: frozenset(_ANTHROPIC.split()),
    GEMINI: frozenset(_GEMINI.split()),
}
ANY_FIELD = frozenset[str]().union(*FIELDS.values())
