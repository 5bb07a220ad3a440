"""Chat requests."""

from collections.abc import Mapping

from nyro_ir.codecs.openai.shapes import with_common_words, with_effort
from nyro_ir.codecs.openai_chat.content import write_part
from nyro_ir.codecs.openai_chat.ext import OpenAIChatExt
from nyro_ir.codecs.openai_chat.facts import FACTS
from nyro_ir.codecs.openai_chat.message import read_content, read_model_turn, write_model_turn
from nyro_ir.codecs.openai_chat.settings import (
    read_choice,
    read_format,
    read_tool,
    write_choice,
    write_format,
    write_tool,
)
from nyro_ir.codecs.shared.hosted import read_tools, write_tools
from nyro_ir.codecs.shared.model_paths import read_model_path, write_model_path
from nyro_ir.codecs.shared.parts import LIST, shortest
from nyro_ir.codecs.shared.reading import (
    each,
    hints,
    keep,
    need,
    omitted,
    take,
    take_flag,
    take_integer,
    take_list,
    within,
)
from nyro_ir.codecs.shared.repair import repair, require_text_only
from nyro_ir.codecs.shared.rows import Rows
from nyro_ir.codecs.shared.writer import Writer, present
from nyro_ir.content import ContentBlock, ToolResult
from nyro_ir.exceptions import Untranslatable
from nyro_ir.ext import OpenAIResponsesExt
from nyro_ir.jsonio import JsonObject
from nyro_ir.protocol import CHAT as ME
from nyro_ir.renames import LEGACY_CALL
from nyro_ir.request import INSTRUCTION_ROLES, AiRequest, Message
from nyro_ir.vendor import VendorExtensions

_LIMIT, _OLD_LIMIT, _BOTH_LIMITS = "max_completion_tokens", "max_tokens", "both-limits"
_ROWS = Rows(FACTS, FACTS.homing.request)


def read(body: JsonObject, path: str | None, headers: Mapping[str, str] | None) -> AiRequest:
    request = AiRequest(ext=OpenAIChatExt(), vendor=VendorExtensions(ME))
    request.messages = each(need(body, "messages", list), _read_message, "messages")
    request.stream = take_flag(request, body, "stream", ME)
    read_tools(take_list(request, body, "tools", ME), request, read_tool)
    read_choice(body, request)
    if (form := take(body, "response_format", dict)) is not None:
        request.response_format = within(form, read_format, "response_format")
    if type(body.get("logprobs")) is int:
        # Together takes a number of alternatives here, as the older completions API did.
        keep(request, {"logprobs": body.pop("logprobs")}, ME)
    _ROWS.read(body, request)
    read_model_path(path, request, ME)
    limit = request.generation.max_tokens
    # An old limit that the new one overrules is left for `extra`.
    if body.get(_OLD_LIMIT) is not None and limit in (None, body[_OLD_LIMIT]):
        request.generation.max_tokens = take_integer(request, body, _OLD_LIMIT, ME)
        hints(request, ME).forms.append(_OLD_LIMIT if limit is None else _BOTH_LIMITS)
    return keep(request, body, ME)


def _read_message(wire: JsonObject) -> Message:
    message = Message(need(wire, "role", str))
    name = take(wire, "name", str)
    if message.role in ("tool", "function"):
        call_id = take(wire, "tool_call_id", str) if message.role == "tool" else ""
        result = ToolResult(call_id or "", read_content(wire, message), name=name)
        if call_id is None:
            omitted(message, ME, "tool_call_id", "")
        if message.role == "function":
            hints(result, ME).forms.append(LEGACY_CALL)
        message.role, message.content = "tool", [result]
    else:
        message.name = name
        message.content = read_model_turn(wire, message) if message.role == "assistant" else read_content(wire, message)
    return keep(message, wire, ME)


def write(original: AiRequest, writer: Writer) -> tuple[str, dict[str, str], JsonObject]:
    request = original if writer.exact else with_effort(repair(original, writer), original, writer)
    body = _ROWS.write({}, request, writer)
    body["messages"] = _write_message(Message("system", request.system), writer) if request.system else []
    for message in request.messages:
        body["messages"] += _write_message(message, writer)
    if not body["messages"] and not writer.exact:
        raise Untranslatable("openai-chat needs at least one message")
    if _LIMIT in body and writer.exact and (request.has_form(_OLD_LIMIT) or request.has_form(_BOTH_LIMITS)):
        body[_OLD_LIMIT] = body[_LIMIT] if request.has_form(_BOTH_LIMITS) else body.pop(_LIMIT)
    if tools := write_tools(request, writer, write_tool):
        body["tools"] = tools
    write_choice(body, request, writer)
    if request.response_format is not None:
        body["response_format"] = write_format(request.response_format, writer)
    if request.stream:
        body["stream"] = True
        if not writer.exact:
            # The other protocols always report usage.
            body.setdefault("stream_options", {"include_usage": True})
    if type(request.ext) is OpenAIResponsesExt:
        ext = with_common_words(request.ext, writer)
        body |= present({"verbosity": ext.verbosity, "prompt_cache_retention": ext.prompt_cache_retention})
        if ext.top_logprobs is not None:
            body |= {"logprobs": True, "top_logprobs": ext.top_logprobs}
    return write_model_path("/v1/chat/completions", body, request, writer), {}, writer.finish(body, request)


def _write_message(message: Message, writer: Writer) -> list[JsonObject]:
    written: list[JsonObject] = []
    as_list = writer.spelt(message, LIST)
    if message.role == "assistant":
        wire = write_model_turn(message.content, message, writer)
        if wire["content"] is None and "tool_calls" not in wire and LEGACY_CALL not in wire and not writer.exact:
            # The API wants content or calls, so a turn of only reasoning gets an empty text.
            if wire.keys() == {"role", "content"}:
                return []
            wire["content"] = ""
        written.append(wire)
    else:
        if message.role in INSTRUCTION_ROLES:
            require_text_only(message.content, writer)
        others: list[ContentBlock] = []
        for block in message.content:
            if type(block) is ToolResult:
                written.append(_write_result(block, as_list, writer))
            else:
                others.append(block)
        content = _write_content(others, as_list, writer)
        if content is not None or (writer.exact and not written):
            written.append({"role": "user" if message.role == "tool" else message.role, "content": content})
    if written:
        if message.name is not None:
            written[-1]["name"] = message.name
        writer.finish(written[-1], message)
    return written


def _write_result(result: ToolResult, as_list: bool, writer: Writer) -> JsonObject:
    content = _write_content(result.content, as_list, writer)
    wire: JsonObject
    if writer.spelt(result, LEGACY_CALL):
        wire = {"role": "function"}
    else:
        wire = {"role": "tool", "tool_call_id": result.tool_use_id}
    wire["content"] = "" if content is None and not writer.exact else content
    if result.name is not None and (writer.exact or wire["role"] == "function"):
        wire["name"] = result.name
    return writer.finish(wire, result)


def _write_content(blocks: list[ContentBlock], as_list: bool, writer: Writer) -> str | list[JsonObject] | None:
    parts = []
    for block in blocks:
        if (part := write_part(block, writer)) is not None:
            parts.append(part)
    return shortest(parts, as_list=as_list) if parts else None
