"""Chat responses."""

from nyro_ir.codecs.openai_chat import errors
from nyro_ir.codecs.openai_chat.facts import FACTS
from nyro_ir.codecs.openai_chat.message import read_model_turn, write_model_turn
from nyro_ir.codecs.shared.answers import for_client
from nyro_ir.codecs.shared.choices import read_choices, write_choices
from nyro_ir.codecs.shared.failures import says_failure
from nyro_ir.codecs.shared.ids import mint
from nyro_ir.codecs.shared.reading import constant, hints, keep, omitted, take, take_object, within
from nyro_ir.codecs.shared.rows import Rows, UsageRows, drop_implied_total
from nyro_ir.codecs.shared.stops import StopWords
from nyro_ir.codecs.shared.writer import Writer
from nyro_ir.errors import AiError, AiErrorKind
from nyro_ir.exceptions import DecodeError
from nyro_ir.jsonio import JsonObject
from nyro_ir.node import Node
from nyro_ir.protocol import CHAT as ME
from nyro_ir.renames import LEGACY_CALL
from nyro_ir.response import AiResponse, StopReason, Usage
from nyro_ir.vendor import VendorExtensions

# Chat has no word for invalid output. With `length` its clients take the answer as unusable, and do not parse it.
STOPS = StopWords(FACTS, has_refusals=True, invalid_output="length")
ROWS = Rows(FACTS, FACTS.homing.response)
_USAGE = UsageRows(FACTS)
_NO_ID = mint("chatcmpl", None, 0)
_APART = "reasoning-apart"


def read(body: JsonObject) -> AiResponse:
    response = AiResponse(vendor=VendorExtensions(ME))
    if type(body.get("error")) is dict and says_failure(body["error"]):
        response.error = errors.read(200, {"error": body.pop("error")})
    elif not body:
        raise DecodeError("an array is required", "/choices")
    elif body.get("choices") is None:
        response.error = _no_answer()
    read_choices(body, "choices", response, _read_choice, ME)
    response.usage = within(take_object(response, body, "usage", ME), read_usage, "usage")
    constant(response, body, "object", "chat.completion", ME)
    ROWS.read(body, response)
    return keep(response, body, ME)


def _no_answer() -> AiError:
    """Some hosts send a 200 that is no completion. It is kept whole, and is never passed off as an empty answer."""
    return AiError(AiErrorKind.SERVER_ERROR, "The body has no choices.", 200)


def _read_choice(wire: JsonObject, answer: AiResponse, holder: Node) -> None:
    message, word = take(wire, "message", dict), take(wire, "finish_reason", str)
    if message is not None:
        constant(holder, message, "role", "assistant", ME, "message")
        answer.content = read_model_turn(message, holder, "message")
        keep(holder, message, ME, "message")
    elif STOPS.reason(word) == StopReason.CONTENT_FILTER:
        # Azure's filter can take the whole message.
        omitted(holder, ME, "message", {"role": "assistant", "content": None})
    else:
        raise DecodeError("an object is required", "/message")
    STOPS.read(word, answer)


def read_usage(wire: JsonObject) -> Usage:
    usage = _USAGE.read(wire, Usage())
    prompt, output, thoughts = usage.input_tokens, usage.output_tokens, usage.reasoning_tokens
    if prompt is not None and output is not None and thoughts and usage.reported_total == prompt + output + thoughts:
        # The total shows that this host leaves reasoning out of the completion count.
        usage.output_tokens = output + thoughts
        hints(usage, ME).forms.append(_APART)
    return drop_implied_total(usage, ME, "total_tokens")


def write(response: AiResponse, writer: Writer) -> JsonObject:
    body = write_head(response, "chat.completion", writer)
    if choices := write_choices(response, writer, _write_choice):
        body["choices"] = choices
    if usage := write_usage(response.usage, writer):
        body["usage"] = usage
    if response.error is not None and response.error != _no_answer():
        body["error"] = errors.write(response.error)[1]["error"]
    return writer.finish(body, response)


def write_head(response: AiResponse, kind: str, writer: Writer) -> JsonObject:
    body: JsonObject = {"object": kind}
    if not writer.exact:
        body = {"id": _NO_ID, **body, "created": 0, "model": ""}
    ROWS.write(body, response, writer)
    if type(body.get("created")) is float and not writer.exact:
        body["created"] = int(body["created"])
    return body


def _write_choice(answer: AiResponse, writer: Writer) -> JsonObject:
    wire: JsonObject = {"message": write_model_turn(for_client(answer, writer), answer.choice, writer)}
    if not writer.exact:
        wire["message"].setdefault("refusal", None)
        wire["logprobs"] = None
    if (stop := finish_reason(answer, writer)) is not None:
        wire["finish_reason"] = stop
    return wire


def finish_reason(answer: AiResponse, writer: Writer) -> str | None:
    word = STOPS.write(answer, writer)
    return LEGACY_CALL if word == "tool_calls" and writer.renames.legacy_functions else word


def write_usage(usage: Usage, writer: Writer) -> JsonObject:
    counts = {"reported_total": usage.total_tokens}
    if writer.spelt(usage, _APART) and usage.output_tokens is not None:
        counts["output_tokens"] = usage.output_tokens - (usage.reasoning_tokens or 0)
    if not writer.exact:
        if usage.total_tokens is None:
            return {}
        counts |= {
            "input_tokens": usage.input_tokens or 0,
            "output_tokens": usage.output_tokens or 0,
        }
    return writer.finish(_USAGE.write(usage, counts), usage)
