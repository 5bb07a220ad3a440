"""Where a maintainer can read what the request rules rest on. The types are those of the vendors' npm SDKs."""


def _in_sdks(openai: str, anthropic: str, google: str) -> str:
    return f"{openai} in openai; {anthropic} in @anthropic-ai/sdk; {google} in @google/genai"


BODY = _in_sdks("ChatCompletionCreateParams and ResponseCreateParams", "MessageCreateParams", "GenerateContentConfig")
TURNS = _in_sdks("ChatCompletionMessageParam and ResponseInputItem", "MessageParam", "Content")
INSTRUCTIONS = _in_sdks(
    "ChatCompletionSystemMessageParam and ResponseCreateParams.instructions",
    "MessageCreateParams.system",
    "GenerateContentConfig.systemInstruction",
)
MEDIA = _in_sdks(
    "ChatCompletionContentPart and ResponseInputContent", "ImageBlockParam and DocumentBlockParam", "Blob and FileData"
)
BLOCKS = _in_sdks("ResponseInputItem", "ContentBlockParam", "Part")
CALLS = _in_sdks(
    "ChatCompletionAssistantMessageParam.tool_calls and ResponseFunctionToolCall", "ToolUseBlockParam", "FunctionCall"
)
RESULTS = _in_sdks(
    "ChatCompletionToolMessageParam and ResponseInputItem.FunctionCallOutput",
    "ToolResultBlockParam",
    "FunctionResponse",
)
TOOLS = _in_sdks("FunctionDefinition and FunctionTool", "Tool", "FunctionDeclaration")
TOOL_CHOICE = _in_sdks("ChatCompletionToolChoiceOption and parallel_tool_calls", "ToolChoice", "FunctionCallingConfig")
FORMAT = _in_sdks("ResponseFormatJSONSchema", "JSONOutputFormat", "GenerateContentConfig.responseJsonSchema")
REASONING = _in_sdks("Reasoning and ReasoningEffort", "ThinkingConfigParam", "ThinkingConfig")
SIGNATURES = _in_sdks("ResponseReasoningItem.encrypted_content", "ThinkingBlockParam", "Part.thoughtSignature")
CACHE_MARKS = "CacheControlEphemeral in @anthropic-ai/sdk; `prompt_cache_breakpoint` in openai"
STORED_STATE = (
    "previous_response_id and conversation of ResponseCreateParams in openai; "
    "GenerateContentConfig.cachedContent in @google/genai"
)
