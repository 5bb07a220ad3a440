"""The Anthropic codec, as the registry loads it."""

from nyro_ir.codecs import Codec
from nyro_ir.codecs.anthropic import errors, request, response, stream
from nyro_ir.codecs.anthropic.bridges import AnthropicBridges
from nyro_ir.codecs.anthropic.facts import FACTS
from nyro_ir.codecs.shared.failures import precise_retry_headers
from nyro_ir.framing.sse import SSE

CODEC = Codec(
    facts=FACTS,
    bridges=AnthropicBridges(),
    framings=(SSE,),
    read_request=request.read,
    write_request=request.write,
    read_response=response.read,
    write_response=response.write,
    read_error=lambda status, body, headers: errors.read(status, body),
    write_error=errors.write,
    error_headers=precise_retry_headers,
    stream_reader=stream.Reader,
    stream_writer=stream.EventWriter,
)
