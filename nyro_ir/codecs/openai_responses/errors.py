"""Errors, in the envelope that both OpenAI protocols use."""

from functools import partial

from nyro_ir.codecs.shared import openai_errors
from nyro_ir.protocol import RESPONSES

read = partial(openai_errors.read, origin=RESPONSES)
write = partial(openai_errors.write, target=RESPONSES)
