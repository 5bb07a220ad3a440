"""Bedrock responses."""

from nyro_ir.codecs.bedrock.content import read_blocks, write_blocks
from nyro_ir.codecs.bedrock.facts import FACTS
from nyro_ir.codecs.shared.answers import for_client
from nyro_ir.codecs.shared.reading import constant, keep, need, omitted, take, take_object, within
from nyro_ir.codecs.shared.rows import Rows, UsageRows, drop_implied_total, fit_parts
from nyro_ir.codecs.shared.stops import StopWords
from nyro_ir.codecs.shared.writer import Writer
from nyro_ir.jsonio import JsonObject
from nyro_ir.protocol import BEDROCK as ME
from nyro_ir.response import AiResponse, Usage
from nyro_ir.vendor import VendorExtensions

STOPS = StopWords(FACTS, has_refusals=False, invalid_output="malformed_model_output")
_MESSAGE = "output/message"
_ROWS = Rows(FACTS, FACTS.homing.response)
_USAGE = UsageRows(FACTS)


def read(body: JsonObject) -> AiResponse:
    response = AiResponse(vendor=VendorExtensions(ME))
    output = need(body, "output", dict)
    if (message := take(output, "message", dict, "output")) is None:
        omitted(response, ME, _MESSAGE, {"role": "assistant", "content": []})
    else:
        _read_message(message, response)
    keep(response, output, ME, "output")
    STOPS.read(take(body, "stopReason", str), response)
    response.usage = within(take_object(response, body, "usage", ME), read_usage, "usage")
    return read_head(body, response)


def _read_message(wire: JsonObject, response: AiResponse) -> None:
    constant(response, wire, "role", "assistant", ME, _MESSAGE)
    content = take(wire, "content", list, _MESSAGE)
    if content is None:
        omitted(response, ME, f"{_MESSAGE}/content", [])
    response.content = read_blocks(content or [], f"{_MESSAGE}/content", from_model=True)
    keep(response, wire, ME, _MESSAGE)


def read_head(wire: JsonObject, response: AiResponse) -> AiResponse:
    _ROWS.read(wire, response)
    return keep(response, wire, ME)


def read_usage(wire: JsonObject) -> Usage:
    usage = _USAGE.read(wire, Usage())
    if usage.input_tokens is not None:
        usage.input_tokens += _cached(usage)
    return drop_implied_total(usage, ME, "totalTokens")


def write(response: AiResponse, writer: Writer) -> JsonObject:
    content = write_blocks(for_client(response, writer), writer)
    body: JsonObject = {"output": {"message": {"role": "assistant", "content": content}}}
    if (stop := STOPS.write(response, writer)) is not None:
        body["stopReason"] = stop
    if usage := write_usage(response.usage, writer):
        body["usage"] = usage
    for field in ("id", "model"):
        if getattr(response, field):
            writer.lose(response, field, "bedrock has no place for it")
    return write_head(body, response, writer)


def write_head(wire: JsonObject, response: AiResponse, writer: Writer) -> JsonObject:
    if not writer.exact:
        wire["metrics"] = {"latencyMs": 0}
    return writer.finish(_ROWS.write(wire, response, writer), response)


def write_usage(usage: Usage, writer: Writer) -> JsonObject:
    usage = fit_parts(usage, "input_tokens", ("cache_read_tokens", "cache_write_tokens"), writer)
    uncached = None if usage.input_tokens is None else usage.input_tokens - _cached(usage)
    counts = {"input_tokens": uncached, "output_tokens": usage.output_tokens, "reported_total": usage.total_tokens}
    if not writer.exact:
        counts = {name: max(count or 0, 0) for name, count in counts.items()}
    return writer.finish(_USAGE.write(usage, counts), usage)


def _cached(usage: Usage) -> int:
    """The wire's input count leaves these out, and its total has them."""
    return (usage.cache_read_tokens or 0) + (usage.cache_write_tokens or 0)
