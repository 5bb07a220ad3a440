"""The specification's rows for requests and responses, written out with a distinct value in each.

Nothing here comes from the homing tables, so it can judge them.
"""

from typing import Any, NamedTuple

import nyro_ir as ir
from tests.nyro_ir.traffic import ANTHROPIC, CHAT, GEMINI, RESPONSES

GEMINI_PATH = "/v1beta/models/m:generateContent"
SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}}
TOOL = ir.ToolSpec("weather", "The forecast.", SCHEMA)
FUNCTION = {"name": "weather", "description": "The forecast.", "parameters": SCHEMA}
SAID = [ir.Message("user", [ir.Text("Why?")])]
SMALLEST_REQUESTS = {
    CHAT: {"model": "m", "messages": [{"role": "user", "content": "Hi"}]},
    RESPONSES: {"model": "m", "input": [{"role": "user", "content": "Hi"}]},
    ANTHROPIC: {"model": "m", "max_tokens": 9000, "messages": [{"role": "user", "content": "Hi"}]},
    GEMINI: {"contents": [{"role": "user", "parts": [{"text": "Hi"}]}]},
}


def chat_answer(message, finish="stop"):
    choice = {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": finish}
    return {"id": "r", "object": "chat.completion", "model": "m", "choices": [choice]}


def responses_answer(*output, **fields):
    return {"id": "r", "object": "response", "model": "m", "status": "completed", "output": list(output), **fields}


def anthropic_answer(*content, stop="end_turn"):
    head = {"id": "r", "type": "message", "role": "assistant", "model": "m"}
    return head | {"content": list(content), "stop_reason": stop}


def gemini_answer(*parts, finish="STOP", **fields):
    candidate = {"index": 0, "content": {"role": "model", "parts": list(parts)}, "finishReason": finish, **fields}
    return {"responseId": "r", "modelVersion": "m", "candidates": [candidate]}


def output_message(*parts):
    return {"type": "message", "role": "assistant", "content": list(parts)}


SMALLEST_ANSWERS = {
    CHAT: chat_answer({"content": "Yo"}),
    RESPONSES: responses_answer(output_message({"type": "output_text", "text": "Yo"})),
    ANTHROPIC: anthropic_answer({"type": "text", "text": "Yo"}),
    GEMINI: gemini_answer({"text": "Yo"}),
}


def request_with(protocol, **fields):
    return SMALLEST_REQUESTS[protocol] | fields


def read_request(protocol, **fields):
    return ir.decode_request(protocol, request_with(protocol, **fields), path=GEMINI_PATH)


def translate(source, target, options=None, **fields):
    return ir.encode_request(target, read_request(source, **fields), options=options or ir.EncodeOptions())


def lost(wire):
    return [loss.path for loss in wire.losses]


class Row(NamedTuple):
    path: str
    """Wire keys, joined by "/"."""
    home: str
    value: Any
    held: Any = ...
    """What the home holds, where that is not the value itself."""

    def placed_in(self, body):
        parent, _, key = self.path.rpartition("/")
        return body | ({parent: body.get(parent, {}) | {key: self.value}} if parent else {key: self.value})

    def is_held_by(self, root):
        owner, _, name = self.home.rpartition(".")
        if owner == "bag":
            found = root.vendor.passthrough_safe.get(name)
        else:
            found = getattr(getattr(root, owner) if owner else root, name)
        return found == (self.value if self.held is ... else self.held)


def named_alike(owner, **values):
    return [Row(key, f"{owner}.{key}", value) for key, value in values.items()]


def in_config(*rows):
    return [Row(f"generationConfig/{path}", *rest) for path, *rest in rows]


_OPENAI = [
    Row("model", "model", "model-7"),
    Row("stream", "stream", True),
    Row("parallel_tool_calls", "tool_config.parallel", False),
    Row("tool_choice", "tool_config.choice", "required", ir.ToolChoice(ir.ToolChoiceMode.REQUIRED)),
    *named_alike("generation", temperature=0.25, top_p=0.75),
    *named_alike("ext", top_logprobs=3, prompt_cache_retention="24h", stream_options={"include_obfuscation": False}),
    *named_alike("bag", metadata={"team": "a"}, prompt_cache_key="key-1", safety_identifier="hash-2"),
    *named_alike("bag", service_tier="flex", store=False, user="user-3", moderation={"model": "omni"}),
]
REQUEST_ROWS = {
    CHAT: [
        *_OPENAI,
        Row("messages", "messages", [{"role": "user", "content": "Why?"}], SAID),
        Row("max_completion_tokens", "generation.max_tokens", 301),
        Row("max_tokens", "generation.max_tokens", 302),
        *named_alike("generation", stop=["END", "FIN"], seed=41, presence_penalty=0.5, frequency_penalty=-0.5),
        Row("tools", "tools", [{"type": "function", "function": FUNCTION}], [TOOL]),
        Row("reasoning_effort", "reasoning.effort", "xhigh"),
        Row("response_format", "response_format", {"type": "json_object"}, ir.ResponseFormat("json_object")),
        *named_alike("ext", audio={"voice": "ash", "format": "wav"}, logit_bias={"50256": -100}, logprobs=True, n=2),
        *named_alike("ext", modalities=["text", "audio"], prediction={"type": "content", "content": "x = 1"}),
        *named_alike("ext", verbosity="low", web_search_options={"search_context_size": "high"}),
        *named_alike("bag", function_call={"name": "weather"}, functions=[FUNCTION]),
        *named_alike("bag", prompt_cache_options={"mode": "explicit"}),
    ],
    RESPONSES: [
        *_OPENAI,
        Row("input", "messages", "Why?", SAID),
        Row("instructions", "system", "Be brief.", [ir.Text("Be brief.")]),
        Row("max_output_tokens", "generation.max_tokens", 301),
        Row("tools", "tools", [{"type": "function", **FUNCTION}], [TOOL]),
        Row("reasoning/effort", "reasoning.effort", "minimal"),
        Row("reasoning/summary", "reasoning.summary", "concise"),
        Row("text/format", "response_format", {"type": "json_object"}, ir.ResponseFormat("json_object")),
        Row("text/verbosity", "ext.verbosity", "low"),
        *named_alike("ext", background=True, context_management=[{"type": "compaction"}], conversation="conv_1"),
        *named_alike("ext", include=["reasoning.encrypted_content"], previous_response_id="resp_0"),
        *named_alike("ext", prompt={"id": "pmpt_1"}, truncation="auto", max_tool_calls=4),
        *named_alike("bag", access_programs={"cyber": "standard"}, background_options={"completion_window": "2h"}),
        *named_alike("bag", image={"context_compression": "auto"}, storage_routing={"routing_key": "eu"}),
        Row("prompt_cache_options", "bag.cache_options", {"ttl": "12h"}),
    ],
    ANTHROPIC: [
        Row("model", "model", "model-7"),
        Row("messages", "messages", [{"role": "user", "content": "Why?"}], SAID),
        Row("system", "system", [{"type": "text", "text": "Be brief."}], [ir.Text("Be brief.")]),
        Row("stream", "stream", True),
        *named_alike("generation", max_tokens=301, temperature=0.25, top_p=0.75),
        Row("stop_sequences", "generation.stop", ["END", "FIN"]),
        Row("tools", "tools", [{"name": "weather", "description": "The forecast.", "input_schema": SCHEMA}], [TOOL]),
        Row("tool_choice", "tool_config.choice", {"type": "any"}, ir.ToolChoice(ir.ToolChoiceMode.REQUIRED)),
        Row(
            "thinking",
            "reasoning",
            {"type": "enabled", "budget_tokens": 2000, "display": "omitted"},
            ir.ReasoningConfig(enabled=True, budget_tokens=2000, display="omitted"),
        ),
        Row("tool_choice/disable_parallel_tool_use", "tool_config.parallel", True, False),
        *named_alike("ext", top_k=40, container="container_1", inference_geo="us", service_tier="standard_only"),
        *named_alike("ext", output_config={"effort": "low"}, cache_control={"type": "ephemeral"}),
        *named_alike("ext", output_format={"type": "json_schema", "schema": SCHEMA}),
        *named_alike("bag", metadata={"user_id": "user-3"}),
        *named_alike("bag", speed="fast", diagnostics={"previous_message_id": "msg_0"}, server_timeout_minutes=20),
        *named_alike("bag", billing_policy={"type": "billing_policy"}, compaction={"type": "summarize"}),
        *named_alike("bag", fallbacks="default", fallback_credit_token="credit-1"),
        *named_alike("bag", resumption={"type": "enabled"}, thread={"type": "create"}),
    ],
    GEMINI: [
        Row("model", "model", "models/m", "m"),
        Row("contents", "messages", [{"role": "user", "parts": [{"text": "Why?"}]}], SAID),
        Row("systemInstruction", "system", {"parts": [{"text": "Be brief."}]}, [ir.Text("Be brief.")]),
        Row("tools", "tools", [{"functionDeclarations": [FUNCTION]}], [TOOL]),
        Row(
            "safetySettings",
            "safety_settings",
            [{"category": "HARM_CATEGORY_HARASSMENT", "threshold": "OFF"}],
            [ir.SafetySetting("HARM_CATEGORY_HARASSMENT", "OFF")],
        ),
        Row("toolConfig", "ext.tool_config", {"functionCallingConfig": {"mode": "ANY"}}),
        Row("cachedContent", "ext.cached_content", "cachedContents/c1"),
        Row("labels", "bag.labels", {"team": "a"}),
        Row("modelArmorConfig", "bag.model_armor_config", {"promptTemplateName": "t1"}),
        Row("serviceTier", "bag.service_tier", "flex"),
        Row("store", "bag.store", False),
        Row("continuationToken", "bag.continuation_token", "bW9yZQ=="),
        Row("outputConfig", "bag.output_config", {"outputUriPrefix": "gs://b/"}),
        *in_config(
            ("temperature", "generation.temperature", 0.25),
            ("topP", "generation.top_p", 0.75),
            ("maxOutputTokens", "generation.max_tokens", 301),
            ("stopSequences", "generation.stop", ["END", "FIN"]),
            ("presencePenalty", "generation.presence_penalty", 0.5),
            ("frequencyPenalty", "generation.frequency_penalty", -0.5),
            ("seed", "generation.seed", 41),
            (
                "responseSchema",
                "response_format",
                {"type": "STRING"},
                ir.ResponseFormat("json_schema", {"type": "string"}),
            ),
            ("topK", "ext.top_k", 40),
            ("candidateCount", "ext.candidate_count", 2),
            ("responseLogprobs", "ext.response_logprobs", True),
            ("logprobs", "ext.logprobs", 3),
            ("responseMimeType", "ext.response_mime_type", "application/json"),
            ("responseJsonSchema", "ext.response_json_schema", SCHEMA),
            ("responseModalities", "ext.response_modalities", ["TEXT", "IMAGE"]),
            ("thinkingConfig", "ext.thinking_config", {"thinkingBudget": 512}),
            ("imageConfig", "ext.image_config", {"aspectRatio": "16:9"}),
            ("routingConfig", "bag.routing_config", {"autoMode": {}}),
            ("modelConfig", "bag.model_selection_config", {"featureSelectionPreference": "BALANCED"}),
            ("mediaResolution", "bag.media_resolution", "MEDIA_RESOLUTION_LOW"),
            ("speechConfig", "bag.speech_config", {"languageCode": "de-DE"}),
            ("audioTimestamp", "bag.audio_timestamp", True),
            ("audioTranscriptionConfig", "bag.audio_transcription_config", {"diarization": True}),
            ("enableEnhancedCivicAnswers", "bag.enable_enhanced_civic_answers", False),
        ),
    ],
}
DROPPED = ("httpOptions", "abortSignal", "automaticFunctionCalling")

_SAID = [ir.Text("Yo")]
_OPENAI_HEAD = [Row("id", "id", "id-5"), Row("model", "model", "model-7"), *named_alike("bag", service_tier="flex")]
# Each protocol's way to say: 100 in, of which 60 were read from the cache, and 30 out, of which 20 were reasoning.
COUNTS = {"input_tokens": 100, "cache_read_tokens": 60, "output_tokens": 30, "reasoning_tokens": 20}
ANSWER_ROWS = {
    CHAT: [
        *_OPENAI_HEAD,
        *named_alike("bag", created=1700000000, system_fingerprint="fp_1"),
        Row("choices", "content", SMALLEST_ANSWERS[CHAT]["choices"], _SAID),
        Row(
            "usage",
            "usage",
            {
                "prompt_tokens": 100,
                "completion_tokens": 30,
                "total_tokens": 131,
                "prompt_tokens_details": {"cached_tokens": 60, "cache_write_tokens": 15},
                "completion_tokens_details": {"reasoning_tokens": 20},
            },
            ir.Usage(**COUNTS, cache_write_tokens=15, reported_total=131),
        ),
    ],
    RESPONSES: [
        *_OPENAI_HEAD,
        Row("created_at", "bag.created", 1700000000),
        Row("conversation", "bag.conversation", {"id": "conv_1"}),
        Row("status", "stop_reason", "completed", "end_turn"),
        Row("output", "content", SMALLEST_ANSWERS[RESPONSES]["output"], _SAID),
        Row(
            "usage",
            "usage",
            {
                "input_tokens": 100,
                "output_tokens": 30,
                "total_tokens": 131,
                "input_tokens_details": {"cached_tokens": 60, "cache_write_tokens": 15},
                "output_tokens_details": {"reasoning_tokens": 20},
            },
            ir.Usage(**COUNTS, cache_write_tokens=15, reported_total=131),
        ),
    ],
    ANTHROPIC: [
        *_OPENAI_HEAD[:2],
        Row("content", "content", SMALLEST_ANSWERS[ANTHROPIC]["content"], _SAID),
        Row("stop_reason", "stop_reason", "stop_sequence"),
        Row("stop_sequence", "stop_sequence", "END"),
        Row(
            "usage",
            "usage",
            {
                "input_tokens": 25,
                "cache_read_input_tokens": 60,
                "cache_creation_input_tokens": 15,
                "output_tokens": 30,
                "output_tokens_details": {"thinking_tokens": 20},
            },
            ir.Usage(**COUNTS, cache_write_tokens=15),
        ),
    ],
    GEMINI: [
        Row("responseId", "id", "id-5"),
        Row("modelVersion", "model", "model-7"),
        Row("candidates", "content", SMALLEST_ANSWERS[GEMINI]["candidates"], _SAID),
        Row("promptFeedback", "bag.prompt_feedback", {"safetyRatings": []}),
        Row("modelStatus", "bag.model_status", {"modelStage": "PREVIEW"}),
        Row(
            "usageMetadata",
            "usage",
            {
                "promptTokenCount": 93,
                "toolUsePromptTokenCount": 7,
                "cachedContentTokenCount": 60,
                "candidatesTokenCount": 10,
                "thoughtsTokenCount": 20,
                "totalTokenCount": 131,
            },
            ir.Usage(**COUNTS, tool_prompt_tokens=7, reported_total=131),
        ),
    ],
}

STOP_WORDS = {
    CHAT: {
        "end_turn": "stop eos end_turn",
        "max_tokens": "length model_length max_tokens",
        "tool_use": "tool_calls function_call",
        "content_filter": "content_filter",
    },
    RESPONSES: {
        "end_turn": "completed",
        "max_tokens": "max_output_tokens max_tokens",
        "content_filter": "content_filter",
    },
    ANTHROPIC: {
        **{word: word for word in ("end_turn", "stop_sequence", "tool_use", "pause_turn", "refusal")},
        "max_tokens": "max_tokens model_context_window_exceeded",
    },
    GEMINI: {
        "end_turn": "STOP 1",
        "max_tokens": "MAX_TOKENS CONTINUATION 2",
        "content_filter": "SAFETY RECITATION BLOCKLIST PROHIBITED_CONTENT SPII MODEL_ARMOR 3 4 7 8 "
        "IMAGE_SAFETY IMAGE_PROHIBITED_CONTENT IMAGE_RECITATION ESCALATION PUP_LIMITED_DISABLED",
        "other": "OTHER",
    },
}
"""By normal reason. The first word is the one that a translation writes."""


def answer_stopped_by(protocol, word):
    if protocol == RESPONSES:
        cut = {"status": "incomplete", "incomplete_details": {"reason": word}}
        return SMALLEST_ANSWERS[RESPONSES] | ({} if word == "completed" else cut)
    if protocol == GEMINI:
        return gemini_answer({"text": "Yo"}, finish=int(word) if word.isdecimal() else word)
    return (
        chat_answer({"content": "Yo"}, word) if protocol == CHAT else SMALLEST_ANSWERS[protocol] | {"stop_reason": word}
    )
