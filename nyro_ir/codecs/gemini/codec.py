"""The Gemini codec, as the registry loads it."""

from nyro_ir.codecs import Codec
from nyro_ir.codecs.gemini import errors, request, response, stream
from nyro_ir.codecs.gemini.bridges import GeminiBridges
from nyro_ir.codecs.gemini.facts import FACTS
from nyro_ir.codecs.shared.failures import retry_header
from nyro_ir.framing.json_array import JSON_ARRAY
from nyro_ir.framing.sse import SSE

CODEC = Codec(
    facts=FACTS,
    bridges=GeminiBridges(),
    framings=(SSE, JSON_ARRAY),
    read_request=request.read,
    write_request=request.write,
    read_response=response.read,
    write_response=response.write,
    read_error=lambda status, body, headers: errors.read(status, body),
    write_error=errors.write,
    error_headers=retry_header,
    stream_reader=stream.Reader,
    stream_writer=stream.EventWriter,
)
