"""Which departures from a schema do harm. The SDKs' types promise far more than the APIs keep or the SDKs read."""

from nyro_conformance.schemas.walk import Fault, Problem
from nyro_ir.protocol import ANTHROPIC, CHAT, GEMINI, RESPONSES, Protocol

# Responses reuses the types of its output for its input, so only these are known to be needed there.
_NEEDED_IN_RESPONSES_INPUT = frozenset(
    ("type", "role", "content", "text", "name", "arguments", "input", "call_id", "output", "summary", "schema")
)

READ_BY_SDKS: dict[Protocol, dict[str, str]] = {
    CHAT: {
        "ChatCompletion": "choices",
        "ChatCompletion.Choice": "message",
        "ChatCompletionMessage": "role content tool_calls",
        "ChatCompletionMessageFunctionToolCall": "id function",
        "ChatCompletionMessageFunctionToolCall.Function": "name arguments",
        "ChatCompletionChunk": "choices",
        "ChatCompletionChunk.Choice.Delta": "content refusal tool_calls",
        "ChatCompletionChunk.Choice.Delta.ToolCall": "index id function",
        "ChatCompletionChunk.Choice.Delta.ToolCall.Function": "name arguments",
        "error": "error",
        "ErrorObject": "message",
    },
    RESPONSES: {
        "ResponseCreatedEvent": "response",
        "ResponseCompletedEvent": "response",
        "ResponseOutputItemAddedEvent": "item",
        "ResponseOutputItemDoneEvent": "item",
        "ResponseContentPartAddedEvent": "part",
        "ResponseTextDeltaEvent": "delta output_index content_index",
        "ResponseFunctionCallArgumentsDeltaEvent": "delta output_index",
        "ResponseOutputMessage": "content",
        "ResponseOutputText": "text",
        "ResponseFunctionToolCall": "call_id name arguments",
        "ResponseReasoningItem": "summary",
        "ResponseUsage": "input_tokens output_tokens",
        "error": "error",
        "ErrorObject": "message",
    },
    ANTHROPIC: {
        "Message": "content role usage",
        "TextBlock": "text",
        "ThinkingBlock": "thinking",
        "RedactedThinkingBlock": "data",
        "ToolUseBlock": "id name",
        "RawMessageStartEvent": "message",
        "RawMessageDeltaEvent": "delta usage",
        "MessageDeltaUsage": "output_tokens",
        "RawContentBlockStartEvent": "index content_block",
        "RawContentBlockDeltaEvent": "index delta",
        "RawContentBlockStopEvent": "index",
        "TextDelta": "text",
        "ThinkingDelta": "thinking",
        "SignatureDelta": "signature",
        "InputJSONDelta": "partial_json",
        "ErrorResponse": "error",
    },
    GEMINI: {
        "GenerateContentResponse": "candidates usageMetadata promptFeedback",
        "Candidate": "content finishReason",
        "Content": "parts",
        "Part": "text thoughtSignature functionCall inlineData",
        "FunctionCall": "id name args",
        "error": "error",
        "Status": "message",
    },
}
"""By the SDK's name for an object in an answer: the members without which it raises, or returns an unusable turn."""


def does_harm(protocol: Protocol, kind: str, fault: Fault) -> bool:
    """Whether the API would refuse the request, or an official SDK fail on the answer."""
    if fault.problem not in (Problem.MISSING, Problem.WRONG_TYPE):
        return False
    key = next((step for step in reversed(fault.path) if type(step) is str), None)
    if key is None:
        return True
    if kind != "request":
        return key in READ_BY_SDKS[protocol].get(fault.owner, "").split()
    if fault.problem is Problem.WRONG_TYPE:
        return True
    # Azure takes the model in the path.
    return key in _NEEDED_IN_RESPONSES_INPUT if protocol == RESPONSES else fault.path != ("model",)
