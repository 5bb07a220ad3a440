"""Generated messages of OpenAI Chat."""

from nyro_conformance.protocols.facts.samples import Homes, RequestSamples, ResponseSamples, Samples
from nyro_conformance.protocols.openai_chat.samples import messages, regressions
from nyro_conformance.protocols.openai_chat.samples.streams import STREAMS
from nyro_conformance.protocols.shared.openai_samples import ERRORS
from nyro_conformance.sampling.templates import no_headers
from nyro_ir.content import Text, ToolResult, ToolUse
from nyro_ir.request import Message, ToolSpec

SAMPLES = Samples(
    requests=RequestSamples(
        body=messages.REQUEST,
        path="/v1/chat/completions",
        headers=no_headers,
        accepts_snake_case=False,
        regressions=regressions.REQUEST_BODIES,
    ),
    responses=ResponseSamples(
        body=messages.RESPONSE,
        regressions={},
    ),
    streams=STREAMS,
    errors=ERRORS,
    homes=Homes(
        block_types=("text", "image_url", "input_audio", "file", "refusal"),
        keys={
            Message: ("role", "content", "tool_calls", "tool_call_id", "refusal"),
            Text: ("text", "annotations", "cache_control"),
            ToolUse: ("name", "arguments", "input", "thought_signature"),
            ToolResult: ("tool_call_id", "content"),
            ToolSpec: ("name", "description", "parameters", "strict", "cache_control"),
        },
        wrappers=("function", "custom"),
        settings_key=None,
    ),
)
