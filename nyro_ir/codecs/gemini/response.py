"""Gemini responses."""

from nyro_ir.codecs.gemini import errors
from nyro_ir.codecs.gemini.call_carriers import CallCarriers
from nyro_ir.codecs.gemini.content import give_id, read_part, write_parts
from nyro_ir.codecs.gemini.facts import FACTS
from nyro_ir.codecs.gemini.spelling import camel_on, take_word
from nyro_ir.codecs.shared.answers import for_client
from nyro_ir.codecs.shared.choices import read_choices, write_choices
from nyro_ir.codecs.shared.citations import placed_links
from nyro_ir.codecs.shared.ids import mint
from nyro_ir.codecs.shared.reading import constant, each, hints, keep, omitted, take, take_list, take_object, within
from nyro_ir.codecs.shared.rows import Rows, UsageRows, drop_implied_total, fit_parts
from nyro_ir.codecs.shared.stops import StopWords
from nyro_ir.codecs.shared.writer import Writer, present
from nyro_ir.content import Citation, ContentBlock, Span, Text, ToolUse
from nyro_ir.exceptions import DecodeError
from nyro_ir.jsonio import JsonObject
from nyro_ir.node import Node
from nyro_ir.protocol import GEMINI as ME
from nyro_ir.response import AiResponse, StopReason, Usage
from nyro_ir.vendor import VendorExtensions

STOPS = StopWords(FACTS, has_refusals=False)
ROWS = Rows(FACTS, FACTS.homing.response)
CITATIONS = "citationMetadata"
_SOURCES, _VERTEX_SOURCES = "citationSources", "citations"
_USAGE = UsageRows(FACTS)
_KEYS = frozenset(FACTS.homing.response)


def read(body: JsonObject) -> AiResponse:
    response = AiResponse(vendor=VendorExtensions(ME))
    if _KEYS.isdisjoint(camel_on(response, body)):
        raise DecodeError("an array is required", "/candidates")
    read_choices(body, "candidates", response, _read_candidate, ME)
    response.usage = within(take_object(response, body, "usageMetadata", ME), read_usage, "usageMetadata")
    ROWS.read(body, response)
    calls = 0
    for answer in (response, *response.alternatives):
        for block in answer.content:
            if type(block) is ToolUse:
                name_call(block, response.id, calls)
                calls += 1
    response.error = errors.blocked(response.vendor.passthrough_safe.get("prompt_feedback"))
    if response.error is not None and response.stop_reason is None:
        response.stop_reason = StopReason.CONTENT_FILTER
    return keep(response, body, ME)


def name_call(call: ToolUse, response_id: str | None, number: int) -> None:
    if not call.id:
        give_id(call, mint("call", response_id or call.name + call.arguments_text(), number))


def _read_candidate(wire: JsonObject, answer: AiResponse, holder: Node) -> None:
    content = take(camel_on(holder, wire), "content", dict)
    if content is None:
        omitted(holder, ME, "content", {"role": "model"})
    else:
        constant(holder, content, "role", "model", ME, "content")
        answer.content = each(take_list(holder, content, "parts", ME, "content"), read_part, "content/parts")
        keep(holder, content, ME, "content")
    if CITATIONS in wire and (text := next((block for block in answer.content if type(block) is Text), None)):
        text.citations = read_citations(wire, holder)
    STOPS.read(take_word(wire, "finishReason", holder), answer)


def read_citations(candidate: JsonObject, holder: Node) -> list[Citation]:
    """Their offsets count from the start of the candidate's text, so they go on its first block."""
    metadata = candidate.get(CITATIONS)
    # Metadata of any other shape is left whole for `extra`.
    if type(metadata) is not dict or len(metadata) != 1:
        return []
    [(key, sources)] = metadata.items()
    if key not in (_SOURCES, _VERTEX_SOURCES, "citation_sources") or type(sources) is not list or not sources:
        return []
    if key != _SOURCES:
        hints(holder, ME).aliases[f"{CITATIONS}/{_SOURCES}"] = key
    return each(candidate.pop(CITATIONS)[key], _read_citation, f"{CITATIONS}/{key}")


def _read_citation(wire: JsonObject) -> Citation:
    citation = Citation(take(wire, "uri", str), title=take(wire, "title", str), issuer=ME)
    start, end = take(camel_on(citation, wire), "startIndex", int), take(wire, "endIndex", int)
    citation.location = None if start is None and end is None else Span(start, end, in_bytes=True)
    return keep(citation, wire, ME)


def read_usage(wire: JsonObject) -> Usage:
    usage = Usage()
    _USAGE.read(camel_on(usage, wire), usage)
    for total, part, key in (
        ("input_tokens", usage.tool_prompt_tokens, "promptTokenCount"),
        ("output_tokens", usage.reasoning_tokens, "candidatesTokenCount"),
    ):
        if part is not None:
            # Gemini leaves out a count of zero.
            if getattr(usage, total) is None:
                omitted(usage, ME, key, 0)
            setattr(usage, total, (getattr(usage, total) or 0) + part)
    return drop_implied_total(usage, ME, "totalTokenCount")


def write(response: AiResponse, writer: Writer) -> JsonObject:
    candidates = write_choices(response, writer, _write_candidate)
    body: JsonObject = {"candidates": candidates} if candidates else {}
    if usage := write_usage(response.usage, writer):
        body["usageMetadata"] = usage
    return writer.finish(ROWS.write(body, response, writer), response)


def _write_candidate(answer: AiResponse, writer: Writer) -> JsonObject:
    blocks = for_client(answer, writer)
    if not writer.exact:
        carrying = CallCarriers().carrying
        blocks = [writer.derive(made, block) if (made := carrying(block)) is not block else block for block in blocks]
    parts = write_parts(blocks, writer)
    wire: JsonObject = {"content": {"role": "model", "parts": parts} if parts else {"role": "model"}}
    if sources := write_citations(blocks, 0, writer):
        wire[CITATIONS] = {_SOURCES: sources}
    called = ToolUse in map(type, blocks) and any("functionCall" in part or "function_call" in part for part in parts)
    if (word := finish_reason(answer, writer, called=called)) is not None:
        wire["finishReason"] = word
    return wire


def finish_reason(answer: AiResponse, writer: Writer, *, called: bool) -> str | None:
    word = STOPS.write(answer, writer)
    if word == "STOP" and not called and ToolUse in map(type, answer.content):
        writer.lose(answer, "stop_reason", "none of the calls could be written")
        return "MALFORMED_FUNCTION_CALL"
    return word


def write_citations(blocks: list[ContentBlock], offset: int, writer: Writer) -> list[JsonObject]:
    """`offset` counts the bytes of text before the blocks."""
    if not [block for block in blocks if type(block) is Text and block.citations]:
        return []
    sources = []
    for block in (block for block in blocks if type(block) is Text):
        for link, span in placed_links(block, offset, writer, in_bytes=True):
            wire = {"startIndex": span.start, "endIndex": span.end, "uri": link.source}
            sources.append(writer.finish(present(wire | {"title": link.title if writer.exact else None}), link))
        offset += len(block.text.encode("utf-8", "replace"))
    return sources


def write_usage(usage: Usage, writer: Writer) -> JsonObject:
    usage = fit_parts(usage, "output_tokens", ("reasoning_tokens",), writer)
    counts = {"reported_total": usage.total_tokens}
    for name, part in (("input_tokens", usage.tool_prompt_tokens), ("output_tokens", usage.reasoning_tokens)):
        if (total := getattr(usage, name)) is not None:
            counts[name] = total - (part or 0) if writer.exact else max(total - (part or 0), 0)
    return writer.finish(_USAGE.write(usage, counts), usage)
