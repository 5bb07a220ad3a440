"""Responses responses."""

from nyro_ir.codecs.openai_responses import errors
from nyro_ir.codecs.openai_responses.content import is_part, read_output_part, write_part
from nyro_ir.codecs.openai_responses.facts import FACTS
from nyro_ir.codecs.openai_responses.items import read_item, write_item
from nyro_ir.codecs.shared.answers import for_client
from nyro_ir.codecs.shared.failures import says_failure
from nyro_ir.codecs.shared.ids import digest, mint
from nyro_ir.codecs.shared.reading import (
    constant,
    default,
    each,
    hints,
    keep,
    need,
    need_list,
    omitted,
    take,
    take_object,
    within,
)
from nyro_ir.codecs.shared.rows import Rows, UsageRows, drop_implied_total
from nyro_ir.codecs.shared.stops import StopWords
from nyro_ir.codecs.shared.writer import Writer
from nyro_ir.content import ContentBlock, Text, parse_arguments
from nyro_ir.errors import AiError, AiErrorKind
from nyro_ir.jsonio import JsonObject
from nyro_ir.protocol import RESPONSES as ME
from nyro_ir.response import OTHER, AiResponse, Usage

ITEM = "item"
"""The key under which a message's first block keeps what the message item itself held."""
NO_PARTS = "no-parts"
_JOINED = "output_text"
"""The SDKs' sum of the texts, which some hosts put on the wire."""
STOPS = StopWords(FACTS, has_refusals=True)
_ROWS = Rows(FACTS, FACTS.homing.response)
_USAGE = UsageRows(FACTS)
_UNFINISHED = ("queued", "in_progress")
_STATUSES = (*_UNFINISHED, "completed", "incomplete", "failed", "cancelled")
_TRANSLATED: JsonObject = {
    "id": mint("resp", None, 0),
    "object": "response",
    "created_at": 0,
    "model": "",
    **dict.fromkeys(("error", "incomplete_details", "instructions", "metadata", "temperature", "top_p")),
    "parallel_tool_calls": True,
    "tool_choice": "auto",
}
"""With `tools`: what the SDKs require of a response, which includes settings that it repeats from its request."""


def read(body: JsonObject) -> AiResponse:
    response = AiResponse()
    for blocks in each(need_list(response, body, "output", ME), read_output, "output"):
        response.content += blocks
    if _JOINED in body and body[_JOINED] == _joined(response):
        del body[_JOINED]
        hints(response, ME).forms.append(_JOINED)
    return read_head(body, response)


def _joined(response: AiResponse) -> str:
    return "".join(block.text for block in response.content if type(block) is Text)


def read_head(body: JsonObject, response: AiResponse) -> AiResponse:
    response.vendor.protocol = ME
    word = body.pop("status") if body.get("status") in _STATUSES else None
    details = body.get("incomplete_details")
    if word == "incomplete" and type(details) is dict and details.get("reason") not in (None, "", *_STATUSES):
        word = need(details, "reason", str, "incomplete_details")
        keep(response, body.pop("incomplete_details"), ME, "incomplete_details")
    STOPS.read(word, response)
    if word in _UNFINISHED:
        response.stop_reason = None
    if says_failure(body.get("error")):
        response.error = errors.read(200, {"error": need(body, "error", dict)})
    elif word == "failed":
        response.error = AiError(AiErrorKind.SERVER_ERROR, status=200)
    response.usage = within(take_object(response, body, "usage", ME), _read_usage, "usage")
    constant(response, body, "object", "response", ME)
    _ROWS.read(body, response)
    return keep(response, body, ME)


def read_output(wire: JsonObject) -> list[ContentBlock]:
    if wire.get("type") != "message":
        return [read_item(wire)]
    parts = take(wire, "content", list)
    blocks = each(parts or [], read_output_part, "content")
    if not blocks:
        blocks.append(Text(""))
        hints(blocks[0], ME).forms.append(NO_PARTS)
    if parts is None:
        omitted(blocks[0], ME, f"{ITEM}/content", [])
    open_message(blocks[0], wire)
    return blocks


def open_message(block: ContentBlock, item: JsonObject) -> None:
    """Make the block the first of a message item."""
    item.pop("type", None)
    hints(block, ME).forms.append(ITEM)
    constant(block, item, "role", "assistant", ME, ITEM)
    default(block, item, "status", "completed", ME, ITEM)
    keep(block, item, ME, ITEM)


def _read_usage(wire: JsonObject) -> Usage:
    return drop_implied_total(_USAGE.read(wire, Usage()), ME, "total_tokens")


def write(response: AiResponse, writer: Writer) -> JsonObject:
    output = write_output(for_client(response, writer), None if writer.exact else digest(response.id or ""), writer)
    word = status_word(response, writer)
    is_cut = not writer.exact and word not in (None, "completed")
    if is_cut and output and (output[-1]["type"] == "message" or is_cut_call(output[-1])):
        output[-1]["status"] = "incomplete"
    return write_head(response, word, output, writer)


def is_cut_call(item: JsonObject) -> bool:
    return item.get("type") == "function_call" and parse_arguments(item.get("arguments") or "{}") is None


def status_word(response: AiResponse, writer: Writer) -> str | None:
    if writer.exact and response.stop_reason is None:
        return response.raw_stop_reason
    if response.stop_reason == OTHER and not writer.exact:
        writer.lose(response, "stop_reason", f"openai-responses has no word for {response.raw_stop_reason!r}")
        return "incomplete"
    return STOPS.write(response, writer)


def write_head(response: AiResponse, word: str | None, output: list[JsonObject], writer: Writer) -> JsonObject:
    """`word` is the status, or the reason for an incomplete one."""
    body: JsonObject = {"object": "response"} if writer.exact else {**_TRANSLATED, "tools": []}
    _ROWS.write(body, response, writer)
    if word in _STATUSES:
        body["status"] = word
    elif word is not None:
        body |= {"status": "incomplete", "incomplete_details": {"reason": word}}
    body["output"] = output
    if writer.spelt(response, _JOINED):
        body[_JOINED] = _joined(response)
    if response.error is not None and (response.error.extra or response.error.message):
        body["error"] = errors.write(response.error)[1]["error"]
    if usage := _write_usage(response.usage, writer):
        body["usage"] = usage
    return writer.finish(body, response)


def write_output(blocks: list[ContentBlock], seed: str | None, writer: Writer) -> list[JsonObject]:
    """With a `seed`, items get the ids that a client needs."""
    items: list[JsonObject] = []
    message: JsonObject | None = None
    for block in blocks:
        item_id = None if seed is None else f"{seed}n{len(items)}"
        if not is_part(block):
            if (item := write_item(block, item_id, writer)) is not None:
                items.append(item)
                message = None
            continue
        opened, part = write_message_part(block, item_id, writer)
        if opened is not None and (message is None or starts_message(block, writer)):
            items.append(message := opened)
        if message is not None and part is not None:
            message["content"] = parts = message.get("content") or []
            parts.append(part)
    return items


def starts_message(block: ContentBlock, writer: Writer) -> bool:
    return writer.is_native(block) and (ITEM in block.extra or block.has_form(ITEM))


def write_message_part(
    block: ContentBlock, item_id: str | None, writer: Writer
) -> tuple[JsonObject | None, JsonObject | None]:
    """The empty message item that the block would open, and the block's own part."""
    part = write_part(block, writer, from_model=True)
    if part is None:
        return None, None
    part.pop(ITEM, None)
    item: JsonObject = {"type": "message", "role": "assistant", "content": []}
    if item_id is not None:
        item |= {"id": f"msg_{item_id}", "status": "completed"}
    item = writer.finish({ITEM: item}, block)[ITEM]
    return item, None if writer.spelt(block, NO_PARTS) and not part.get("text") else part


def _write_usage(usage: Usage, writer: Writer) -> JsonObject:
    counts = {"reported_total": usage.total_tokens}
    if not writer.exact:
        if usage.total_tokens is None:
            return {}
        for name in ("input_tokens", "output_tokens", "cache_read_tokens", "reasoning_tokens"):
            counts[name] = getattr(usage, name) or 0
    return writer.finish(_USAGE.write(usage, counts), usage)
