"""OpenAI Chat Completions."""

from nyro_ir.codecs import Codec
from nyro_ir.codecs.openai_chat import errors, request, response, stream
from nyro_ir.protocol import CHAT

CODEC = Codec(
    CHAT,
    request.read,
    request.write,
    response.read,
    response.write,
    errors.read,
    errors.write,
    stream.Reader,
    stream.EventWriter,
)
