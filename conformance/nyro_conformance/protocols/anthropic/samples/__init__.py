"""Generated messages of Anthropic."""

from nyro_conformance.protocols.anthropic.samples import messages, regressions
from nyro_conformance.protocols.anthropic.samples.errors import ERRORS
from nyro_conformance.protocols.anthropic.samples.streams import STREAMS
from nyro_conformance.protocols.facts.samples import Homes, RequestSamples, ResponseSamples, Samples
from nyro_ir.content import Text, Thinking, ToolResult, ToolUse
from nyro_ir.request import Message, ToolSpec

SAMPLES = Samples(
    requests=RequestSamples(
        body=messages.REQUEST,
        path="/v1/messages",
        headers=messages.headers,
        accepts_snake_case=False,
        regressions=regressions.REQUEST_BODIES,
    ),
    responses=ResponseSamples(
        body=messages.RESPONSE,
        regressions=regressions.RESPONSE_BODIES,
    ),
    streams=STREAMS,
    errors=ERRORS,
    homes=Homes(
        block_types=(
            *("text", "image", "document", "search_result", "container_upload", "thinking", "redacted_thinking"),
            *("tool_use", "tool_result", "server_tool_use", "web_search_tool_result"),
        ),
        keys={
            Message: ("role", "content"),
            Text: ("text", "citations", "cache_control"),
            Thinking: ("thinking", "signature"),
            ToolUse: ("name", "input"),
            ToolResult: ("tool_use_id", "content", "is_error"),
            ToolSpec: ("name", "description", "input_schema", "strict", "cache_control"),
        },
        wrappers=(),
        settings_key=None,
    ),
)
