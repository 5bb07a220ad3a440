"""Errors, in the envelope that both OpenAI protocols use."""

from functools import partial

from msgspec.structs import replace

from nyro_ir.codecs.openai import errors
from nyro_ir.errors import AiError
from nyro_ir.protocol import RESPONSES

read = partial(errors.read, origin=RESPONSES)
write = partial(errors.write, target=RESPONSES)


def with_type(error: AiError) -> AiError:
    """A flat error event and a failed response have no place for the type, which a nested error requires."""
    detail = error.extra.get("error")
    if type(detail) is not dict or "type" in detail:
        return error
    usual = write(replace(error, extra={}))[1]["error"]["type"]
    return replace(error, extra=error.extra | {"error": detail | {"type": usual}})
