"""The Bedrock codec, as the registry loads it."""

from nyro_ir.codecs import Codec
from nyro_ir.codecs.bedrock import errors, events, request, response, stream
from nyro_ir.codecs.bedrock.bridges import BedrockBridges
from nyro_ir.codecs.bedrock.facts import FACTS
from nyro_ir.framing.event_stream import EVENT_STREAM

CODEC = Codec(
    facts=FACTS,
    bridges=BedrockBridges(),
    framings=(EVENT_STREAM,),
    read_request=request.read,
    write_request=request.write,
    read_response=response.read,
    write_response=response.write,
    read_error=errors.read,
    write_error=errors.write,
    error_headers=errors.headers_of,
    stream_reader=stream.Reader,
    stream_writer=events.EventWriter,
)
