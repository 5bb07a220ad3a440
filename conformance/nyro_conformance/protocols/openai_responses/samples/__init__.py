"""Generated messages of OpenAI Responses."""

from nyro_conformance.protocols.facts.samples import Homes, RequestSamples, ResponseSamples, Samples
from nyro_conformance.protocols.openai_responses.samples import messages, regressions
from nyro_conformance.protocols.openai_responses.samples.streams import STREAMS
from nyro_conformance.protocols.shared.openai_samples import ERRORS
from nyro_conformance.sampling.templates import no_headers
from nyro_ir.content import Text, Thinking, ToolResult, ToolUse
from nyro_ir.request import Message, ToolSpec

SAMPLES = Samples(
    requests=RequestSamples(
        body=messages.REQUEST,
        path="/v1/responses",
        headers=no_headers,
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
            *("message", "input_text", "output_text", "refusal", "input_image", "input_file", "input_audio"),
            *("reasoning", "function_call", "function_call_output", "custom_tool_call", "custom_tool_call_output"),
            *("web_search_call", "code_interpreter_call"),
        ),
        keys={
            Message: ("role", "content"),
            Text: ("text", "annotations", "cache_control"),
            Thinking: ("encrypted_content", "summary"),
            ToolUse: ("name", "arguments", "input", "call_id"),
            ToolResult: ("call_id", "output"),
            ToolSpec: ("name", "description", "parameters", "strict", "cache_control"),
        },
        wrappers=(),
        settings_key=None,
    ),
)
