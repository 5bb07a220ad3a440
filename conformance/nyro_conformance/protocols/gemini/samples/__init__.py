"""Generated messages of Gemini."""

from nyro_conformance.protocols.facts.samples import Homes, RequestSamples, ResponseSamples, Samples
from nyro_conformance.protocols.gemini.samples import messages
from nyro_conformance.protocols.gemini.samples.errors import ERRORS
from nyro_conformance.protocols.gemini.samples.streams import STREAMS
from nyro_conformance.sampling.templates import no_headers
from nyro_ir.content import Text, Thinking, ToolResult, ToolUse
from nyro_ir.request import Message, ToolSpec

SAMPLES = Samples(
    requests=RequestSamples(
        body=messages.REQUEST,
        path=messages.PATH,
        headers=no_headers,
        accepts_snake_case=True,
        regressions={},
    ),
    responses=ResponseSamples(
        body=messages.RESPONSE,
        regressions={},
    ),
    streams=STREAMS,
    errors=ERRORS,
    homes=Homes(
        block_types=("text", "inlineData", "fileData", "functionCall", "functionResponse", "executableCode"),
        keys={
            Message: ("role", "parts"),
            Text: ("text", "thoughtSignature"),
            Thinking: ("text", "thoughtSignature"),
            ToolUse: ("name", "args", "thoughtSignature"),
            ToolResult: ("response",),
            ToolSpec: ("name", "description", "parameters"),
        },
        wrappers=("functionCall", "functionResponse"),
        settings_key="generationConfig",
    ),
)
