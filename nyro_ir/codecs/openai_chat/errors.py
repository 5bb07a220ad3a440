"""Errors, in the envelope that both OpenAI protocols use."""

from functools import partial

from nyro_ir.codecs.shared import openai_errors
from nyro_ir.protocol import CHAT

read = partial(openai_errors.read, origin=CHAT)
write = partial(openai_errors.write, target=CHAT)
