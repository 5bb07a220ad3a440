"""Generated messages of Bedrock Converse."""

from nyro_conformance.protocols.bedrock.samples import messages
from nyro_conformance.protocols.bedrock.samples.errors import ERRORS
from nyro_conformance.protocols.bedrock.samples.streams import STREAMS
from nyro_conformance.protocols.facts.samples import Homes, RequestSamples, ResponseSamples, Samples
from nyro_conformance.sampling.templates import no_headers
from nyro_ir.content import Text, Thinking, ToolResult, ToolUse
from nyro_ir.request import Message, ToolSpec

SAMPLES = Samples(
    requests=RequestSamples(
        body=messages.REQUEST, path=messages.PATH, headers=no_headers, accepts_snake_case=False, regressions={}
    ),
    responses=ResponseSamples(body=messages.RESPONSE, regressions={}),
    streams=STREAMS,
    errors=ERRORS,
    homes=Homes(
        block_types=(
            *("text", "image", "document", "video", "audio", "searchResult", "citationsContent"),
            *("reasoningContent", "toolUse", "toolResult"),
        ),
        keys={
            Message: ("role", "content"),
            Text: ("text",),
            Thinking: ("text", "signature"),
            ToolUse: ("toolUseId", "name", "input"),
            ToolResult: ("toolUseId", "content", "status"),
            ToolSpec: ("name", "description", "inputSchema", "strict"),
        },
        wrappers=("toolUse", "toolResult", "toolSpec", "reasoningContent", "reasoningText"),
        settings_key="inferenceConfig",
    ),
)
