"""Anthropic requests."""

from collections.abc import Mapping

from nyro_ir.codecs.anthropic.content import read_block, write_blocks, write_content
from nyro_ir.codecs.anthropic.ext import AnthropicExt
from nyro_ir.codecs.anthropic.facts import FACTS
from nyro_ir.codecs.anthropic.settings import read_choice, read_thinking, write_choice, write_model_settings
from nyro_ir.codecs.claude.limits import MAX_BREAKPOINTS, object_schema, strict_where_possible, without_trailing_space
from nyro_ir.codecs.shared.cache_marks import limit_marks, marked, read_mark
from nyro_ir.codecs.shared.hosted import read_tools, write_tools
from nyro_ir.codecs.shared.model_paths import read_model_path, write_model_path
from nyro_ir.codecs.shared.parts import LIST, read_content, read_parts, shortest
from nyro_ir.codecs.shared.reading import blank, default, each, hints, keep, need, take, take_any, take_flag, take_list
from nyro_ir.codecs.shared.repair import repair, require_text_only
from nyro_ir.codecs.shared.rows import Rows
from nyro_ir.codecs.shared.writer import Writer, present
from nyro_ir.content import CUSTOM
from nyro_ir.exceptions import Untranslatable
from nyro_ir.jsonio import JsonObject
from nyro_ir.protocol import ANTHROPIC as ME
from nyro_ir.request import AiRequest, Message, ToolSpec
from nyro_ir.vendor import VendorExtensions

BETA = "anthropic-beta"
_VERSION = "anthropic-version"
_ROWS = Rows(FACTS, FACTS.homing.request)


def read(body: JsonObject, path: str | None, headers: Mapping[str, str] | None) -> AiRequest:
    request = AiRequest(ext=AnthropicExt(), vendor=VendorExtensions(ME))
    request.messages = each(need(body, "messages", list), _read_message, "messages")
    system = take_any(body, "system")
    if system == []:
        blank(request, ME, "system", [])
    elif system is not None:
        request.system = read_parts(system, request, read_block, ME, "system")
    request.stream = take_flag(request, body, "stream", ME)
    read_tools(take_list(request, body, "tools", ME), request, _read_tool)
    read_choice(body, request)
    read_thinking(body, request)
    _ROWS.read(body, request)
    read_model_path(path, request, ME)
    if headers and (betas := [value for name, value in headers.items() if name.lower() == BETA]):
        request.vendor.ingress[BETA] = ",".join(betas)
    return keep(request, body, ME)


def _read_message(wire: JsonObject) -> Message:
    message = Message(need(wire, "role", str))
    message.content = read_content(wire, "content", message, read_block, ME)
    if message.role == "tool":
        hints(message, ME).forms.append("tool-role")
    return keep(message, wire, ME)


def _read_tool(wire: JsonObject) -> ToolSpec | None:
    if wire.get("type") not in (None, "custom"):
        return None
    tool = ToolSpec(need(wire, "name", str), take(wire, "description", str), take_any(wire, "input_schema"))
    if wire:
        default(tool, wire, "type", "custom", ME)
        tool.strict, tool.cache_control = take(wire, "strict", bool), read_mark(wire, ME)
    return keep(tool, wire, ME)


def write(original: AiRequest, writer: Writer) -> tuple[str, dict[str, str], JsonObject]:
    request = original if writer.exact else repair(original, writer)
    if request.tools and not writer.exact:
        request = writer.amend(request, tools=strict_where_possible(request.tools, writer))
    body = _ROWS.write({}, request, writer)
    # Breakpoints are counted in the order of the prompt: tools, system, messages.
    if tools := write_tools(request, writer, _write_tool):
        body["tools"] = tools
    if request.system:
        require_text_only(request.system, writer)
        body["system"] = write_content(request.system, request, writer)
    body["messages"] = _write_messages(request.messages, writer)
    write_choice(body, request, original, writer)
    write_model_settings(body, request, original, writer)
    if request.stream:
        body["stream"] = True
    if writer.marks and not writer.exact:
        limit_marks(writer, MAX_BREAKPOINTS - ("cache_control" in body))
    headers = {_VERSION: "2023-06-01"}
    if BETA in request.vendor.ingress:
        headers[BETA] = request.vendor.ingress[BETA]
    return write_model_path("/v1/messages", body, request, writer), headers, writer.finish(body, request)


def _write_messages(messages: list[Message], writer: Writer) -> list[JsonObject]:
    if not writer.exact:
        messages = without_trailing_space(messages, writer)
    written: list[JsonObject] = []
    after_results = False
    for message in messages:
        role = "user" if message.role == "tool" and not writer.spelt(message, "tool-role") else message.role
        blocks = write_blocks(message.content, writer, from_model=role == "assistant")
        if not blocks and not writer.exact:
            continue
        if after_results and role == "user":
            written[-1]["content"] += blocks
        else:
            content = shortest(blocks, as_list=writer.spelt(message, LIST))
            written.append(writer.finish({"role": role, "content": content}, message))
        after_results = message.role == "tool" and not writer.exact
    if not written and not writer.exact:
        raise Untranslatable("anthropic needs at least one message")
    return written


def _write_tool(tool: ToolSpec, writer: Writer) -> JsonObject:
    schema = tool.parameters if writer.exact and tool.kind != CUSTOM else object_schema(tool, writer)
    wire = present({"name": tool.name, "description": tool.description, "input_schema": schema, "strict": tool.strict})
    return marked(wire, tool, writer)
