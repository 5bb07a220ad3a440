"""Gemini generateContent."""

from nyro_ir.codecs import Codec
from nyro_ir.codecs.gemini import errors, request, response, stream
from nyro_ir.protocol import GEMINI

CODEC = Codec(
    GEMINI,
    request.read,
    request.write,
    response.read,
    response.write,
    errors.read,
    errors.write,
    stream.Reader,
    stream.EventWriter,
)
