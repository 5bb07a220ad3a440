"""Where a maintainer can read what the response rules rest on. The types are those of the vendors' npm SDKs."""

TEXT = "ChatCompletionMessage and ResponseOutputText in openai; TextBlock in @anthropic-ai/sdk; Part in @google/genai"
REFUSAL = "ChatCompletionMessage.refusal and ResponseOutputRefusal in openai"
REASONING = "ResponseReasoningItem in openai; ThinkingBlock in @anthropic-ai/sdk; Part.thought in @google/genai"
RAW_REASONING = "https://developers.openai.com/cookbook/articles/gpt-oss/handle-raw-cot"
ORDER = "Response.output in openai; Message.content in @anthropic-ai/sdk; Content.parts in @google/genai"
CALLS = (
    "ChatCompletionMessageFunctionToolCall and ResponseFunctionToolCall in openai; ToolUseBlock in @anthropic-ai/sdk; "
    "FunctionCall in @google/genai"
)
BLOCKS = "ResponseOutputItem in openai; ContentBlock in @anthropic-ai/sdk; Part in @google/genai"
CHOICES = "ChatCompletion.choices in openai; GenerateContentResponse.candidates in @google/genai"
BODY = "ChatCompletion and Response in openai; Message in @anthropic-ai/sdk; GenerateContentResponse in @google/genai"
STOP = (
    "finish_reason and Response.incomplete_details in openai; StopReason in @anthropic-ai/sdk; "
    "FinishReason in @google/genai"
)
INVALID_OUTPUT = "Message.stop_reason in @anthropic-ai/sdk; FinishReason in @google/genai"
STOP_SEQUENCE = "Message.stop_sequence in @anthropic-ai/sdk"
USAGE = (
    "CompletionUsage and ResponseUsage in openai; Usage in @anthropic-ai/sdk; "
    "GenerateContentResponseUsageMetadata in @google/genai"
)
ENDING = (
    "finish_reason and ResponseCompletedEvent in openai; RawMessageStopEvent in @anthropic-ai/sdk; "
    "Candidate.finishReason in @google/genai"
)
STREAM_ERROR = (
    "ResponseErrorEvent in openai; the Stream classes of openai and @anthropic-ai/sdk, which raise on an error"
)
ERROR = "APIError and its subclasses by status in openai and @anthropic-ai/sdk; ApiError in @google/genai"
RETRY = "RFC 9110, section 10.2.3; the clients of openai and @anthropic-ai/sdk, which wait as the header says"
HTTP_MESSAGE = "RFC 9112, section 8"
