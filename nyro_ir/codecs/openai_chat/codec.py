"""The Chat codec, as the registry loads it."""

from nyro_ir.codecs import Codec
from nyro_ir.codecs.openai_chat import errors, request, response, stream
from nyro_ir.codecs.openai_chat.bridges import ChatBridges
from nyro_ir.codecs.openai_chat.facts import FACTS
from nyro_ir.codecs.shared.failures import precise_retry_headers
from nyro_ir.framing.sse import SSE

CODEC = Codec(
    facts=FACTS,
    bridges=ChatBridges(),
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
