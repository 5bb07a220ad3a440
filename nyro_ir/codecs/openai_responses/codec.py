"""The Responses codec, as the registry loads it."""

from nyro_ir.codecs import Codec
from nyro_ir.codecs.openai_responses import errors, events, request, response, stream
from nyro_ir.codecs.openai_responses.bridges import ResponsesBridges
from nyro_ir.codecs.openai_responses.facts import FACTS
from nyro_ir.codecs.shared.failures import precise_retry_headers
from nyro_ir.framing.sse import SSE

CODEC = Codec(
    facts=FACTS,
    bridges=ResponsesBridges(),
    framings=(SSE,),
    read_request=request.read,
    write_request=request.write,
    read_response=response.read,
    write_response=response.write,
    read_error=lambda status, body, headers: errors.read(status, body),
    write_error=errors.write,
    error_headers=precise_retry_headers,
    stream_reader=events.Reader,
    stream_writer=stream.EventWriter,
)
