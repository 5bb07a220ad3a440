"""Responses requests. Each input item becomes one message."""

from collections.abc import Mapping

from nyro_ir.carriers import opaque_value
from nyro_ir.codecs.openai.shapes import with_effort
from nyro_ir.codecs.openai_responses.content import is_part, read_input_part, read_output_part, write_part
from nyro_ir.codecs.openai_responses.ext import OpenAIResponsesExt
from nyro_ir.codecs.openai_responses.facts import FACTS
from nyro_ir.codecs.openai_responses.items import read_item, write_item
from nyro_ir.codecs.openai_responses.response import ITEM, write_output
from nyro_ir.codecs.openai_responses.settings import read_settings, write_settings
from nyro_ir.codecs.shared.parts import LIST, read_content, shortest
from nyro_ir.codecs.shared.reading import default, each, hints, keep, need, omitted, take, take_flag, take_list
from nyro_ir.codecs.shared.repair import repair
from nyro_ir.codecs.shared.rows import Rows
from nyro_ir.codecs.shared.writer import Writer
from nyro_ir.content import ContentBlock, Reasoning, RedactedThinking, Text, Thinking, ToolResult
from nyro_ir.exceptions import DecodeError, Untranslatable
from nyro_ir.jsonio import JsonObject
from nyro_ir.protocol import RESPONSES as ME
from nyro_ir.request import AiRequest, Message
from nyro_ir.vendor import VendorExtensions

_LONGEST_USER = 64
_STRING_INPUT = "string-input"
_AGENT_MESSAGE = "agent_message"
"""What one of Codex's agents tells another. It has no role, and to the model that reads it is a user's message."""
_ROWS = Rows(FACTS, FACTS.homing.request)


def read(body: JsonObject, path: str | None, headers: Mapping[str, str] | None) -> AiRequest:
    request = AiRequest(ext=OpenAIResponsesExt(), vendor=VendorExtensions(ME))
    if type(body.get("input")) is str:
        request.messages = [Message("user", [Text(body.pop("input"))])]
        hints(request, ME).forms.append(_STRING_INPUT)
    else:
        request.messages = each(take_list(request, body, "input", ME), _read_input, "input")
    default(request, body, "instructions", "", ME)
    if instructions := take(body, "instructions", str):
        request.system = [Text(instructions)]
    request.stream = take_flag(request, body, "stream", ME)
    read_settings(body, request)
    _ROWS.read(body, request)
    return keep(request, body, ME)


def _read_input(wire: JsonObject) -> Message:
    if wire.get("type") == _AGENT_MESSAGE and type(wire.get("content")) is list:
        return _read_agent_message(wire)
    if wire.get("type") != "message" and (wire.get("type") is not None or "role" not in wire):
        if wire.get("type") is None and "id" not in wire:
            raise DecodeError("an item needs a type or a role", "/type")
        block = read_item(wire)
        return Message("tool" if type(block) is ToolResult else "assistant", [block])
    message = Message(need(wire, "role", str))
    read_part = read_output_part if message.role == "assistant" else read_input_part
    message.content = read_content(wire, "content", message, read_part, ME)
    if wire:
        default(message, wire, "type", "message", ME)
        default(message, wire, "status", "completed", ME)
    return keep(message, wire, ME)


def _read_agent_message(wire: JsonObject) -> Message:
    role = take(wire, "role", str)
    message = Message("user" if role is None else role)
    message.content = read_content(wire, "content", message, read_input_part, ME)
    if role is None:
        omitted(message, ME, "role", "user")
    return keep(message, wire, ME)


def write(original: AiRequest, writer: Writer) -> tuple[str, dict[str, str], JsonObject]:
    request = original if writer.exact else with_effort(repair(original, writer), original, writer)
    body = _ROWS.write({}, request, writer)
    if not writer.exact and type(user := body.get("user")) is str and len(user) > _LONGEST_USER:
        del body["user"]
        writer.lose(original.vendor, "passthrough_safe/user", f"{ME} takes at most {_LONGEST_USER} characters")
    messages = (
        request.messages if writer.source in (None, ME) else _without_stored_reasoning(request.messages, body, writer)
    )
    if len(request.system) == 1 and isinstance(request.system[0], Text):
        body["instructions"] = request.system[0].text
    elif request.system:
        messages = [Message("system", request.system), *messages]
    items: list[JsonObject] = []
    for message in messages:
        items += _write_message(message, writer)
    if writer.spelt(request, _STRING_INPUT) and len(items) == 1 and _is_only_user_text(items[0]):
        body["input"] = items[0]["content"]
    elif items:
        body["input"] = items
    elif not writer.exact and body.keys().isdisjoint(("previous_response_id", "conversation", "prompt")):
        raise Untranslatable("openai-responses needs at least one input item")
    write_settings(body, request, writer)
    if request.stream:
        body["stream"] = True
    return "/v1/responses", {}, writer.finish(body, request)


def _is_only_user_text(item: JsonObject) -> bool:
    return len(item) == 2 and item.get("role") == "user" and type(item.get("content")) is str


def _without_stored_reasoning(messages: list[Message], body: JsonObject, writer: Writer) -> list[Message]:
    """The API refuses a stored reasoning item whose follower has lost its id, as it has in any other client.

    So the items are sent as never stored where they are encrypted, and otherwise without their ids.
    """
    named = [
        block
        for message in messages
        for block in message.content
        if (type(block) is Thinking or type(block) is RedactedThinking) and block.id
    ]
    if not named or (all(map(opaque_value, named)) and body.setdefault("store", False) is False):
        return messages

    def unnamed(block: ContentBlock) -> ContentBlock:
        if not isinstance(block, Reasoning) or not block.id:
            return block
        writer.lose(block, "id", "the API would look for the item that followed it, whose id is gone")
        return writer.amend(block, id=None)

    return [writer.amend(message, content=list(map(unnamed, message.content))) for message in messages]


def _write_message(message: Message, writer: Writer) -> list[JsonObject]:
    blocks, role = message.content, message.role
    if role == "assistant" and not writer.exact:
        blocks = _without_trailing_reasoning(blocks, writer)
    elif role == "assistant" and any(ITEM in block.extra for block in blocks):
        # An answer's content, put back as the next turn's history.
        return write_output(blocks, None, writer)
    items: list[JsonObject] = []
    run: list[JsonObject] | None = None if blocks else []
    for block in blocks:
        if is_part(block):
            run = run or []
            if part := write_part(block, writer, from_model=role == "assistant"):
                run.append(part)
            continue
        if run is not None:
            _add_parts(items, run, message, writer)
            run = None
        if (item := write_item(block, None, writer)) is not None:
            items.append(item)
    if run is not None:
        _add_parts(items, run, message, writer)
    return items


def _add_parts(items: list[JsonObject], parts: list[JsonObject], message: Message, writer: Writer) -> None:
    if not parts and not writer.exact:
        return
    # A list of output parts is valid only in a message that has the API's own id.
    contents = [[part] for part in parts] if message.role == "assistant" and not writer.exact else [parts]
    for content in contents:
        wire = {"role": message.role, "content": shortest(content, as_list=writer.spelt(message, LIST))}
        items.append(writer.finish(wire, message))


def _without_trailing_reasoning(blocks: list[ContentBlock], writer: Writer) -> list[ContentBlock]:
    end = len(blocks)
    while end and type(blocks[end - 1]) in (Thinking, RedactedThinking):
        end -= 1
        writer.lose(blocks[end], None, "the API refuses reasoning without the item that followed it")
    return blocks[:end]
