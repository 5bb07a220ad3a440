"""Anthropic responses."""

from nyro_ir.codecs.anthropic.content import read_block, write_blocks
from nyro_ir.codecs.anthropic.facts import FACTS
from nyro_ir.codecs.shared.answers import for_client
from nyro_ir.codecs.shared.ids import mint
from nyro_ir.codecs.shared.reading import constant, each, keep, need_list, take, take_object, within
from nyro_ir.codecs.shared.rows import Rows, UsageRows, fit_parts
from nyro_ir.codecs.shared.stops import StopWords
from nyro_ir.codecs.shared.writer import Writer
from nyro_ir.jsonio import JsonObject
from nyro_ir.protocol import ANTHROPIC as ME
from nyro_ir.response import AiResponse, Usage
from nyro_ir.vendor import VendorExtensions

STOPS = StopWords(FACTS, has_refusals=False, invalid_output="schema_enforcement_failed")
_ROWS = Rows(FACTS, FACTS.homing.response)
_USAGE = UsageRows(FACTS)
_NO_ID = mint("msg", None, 0)


def read(body: JsonObject) -> AiResponse:
    response = AiResponse(vendor=VendorExtensions(ME))
    response.content = each(need_list(response, body, "content", ME), read_block, "content")
    STOPS.read(take(body, "stop_reason", str), response)
    response.usage = within(take_object(response, body, "usage", ME), read_usage, "usage")
    constant(response, body, "type", "message", ME)
    constant(response, body, "role", "assistant", ME)
    _ROWS.read(body, response)
    return keep(response, body, ME)


def read_usage(wire: JsonObject) -> Usage:
    usage = _USAGE.read(wire, Usage())
    if usage.input_tokens is not None:
        usage.input_tokens += _cached(usage)
    return usage


def write(response: AiResponse, writer: Writer) -> JsonObject:
    body = write_head(response, writer)
    body["content"] = write_blocks(for_client(response, writer), writer, from_model=True)
    if (stop := STOPS.write(response, writer)) is not None:
        body["stop_reason"] = stop
    if usage := write_usage(response.usage, writer):
        body["usage"] = usage
    return writer.finish(body, response)


def write_head(response: AiResponse, writer: Writer) -> JsonObject:
    body: JsonObject = {"type": "message", "role": "assistant"}
    if not writer.exact:
        body = {"id": _NO_ID, **body, "model": "", "stop_sequence": None}
    return _ROWS.write(body, response, writer)


def write_usage(usage: Usage, writer: Writer) -> JsonObject:
    usage = fit_parts(usage, "input_tokens", ("cache_read_tokens", "cache_write_tokens"), writer)
    usage = fit_parts(usage, "output_tokens", ("reasoning_tokens",), writer)
    uncached = None if usage.input_tokens is None else usage.input_tokens - _cached(usage)
    if writer.exact:
        return writer.finish(_USAGE.write(usage, {"input_tokens": uncached}), usage)
    counts: dict[str, int | None] = {
        "input_tokens": max(uncached or 0, 0),
        "output_tokens": usage.output_tokens or 0,
    }
    return writer.finish(_USAGE.write(usage, counts), usage)


def _cached(usage: Usage) -> int:
    """The wire's input count leaves these out."""
    return (usage.cache_read_tokens or 0) + (usage.cache_write_tokens or 0)
