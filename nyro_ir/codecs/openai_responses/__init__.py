"""OpenAI Responses."""

from nyro_ir.codecs import Codec
from nyro_ir.codecs.openai_responses import errors, request, response, stream
from nyro_ir.protocol import RESPONSES

CODEC = Codec(
    RESPONSES,
    request.read,
    request.write,
    response.read,
    response.write,
    errors.read,
    errors.write,
    stream.Reader,
    stream.EventWriter,
)
