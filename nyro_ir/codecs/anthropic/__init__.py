"""Anthropic Messages."""

from nyro_ir.codecs import Codec
from nyro_ir.codecs.anthropic import errors, request, response, stream
from nyro_ir.protocol import ANTHROPIC

CODEC = Codec(
    ANTHROPIC,
    request.read,
    request.write,
    response.read,
    response.write,
    errors.read,
    errors.write,
    stream.Reader,
    stream.EventWriter,
)
