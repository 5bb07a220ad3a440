"""Errors, in the envelope that both OpenAI protocols use."""

from functools import partial

from nyro_ir.codecs.openai import errors
from nyro_ir.protocol import CHAT

read = partial(errors.read, origin=CHAT)
write = partial(errors.write, target=CHAT)
