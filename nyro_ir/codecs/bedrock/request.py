"""Bedrock requests."""

import re
from collections.abc import Mapping
from urllib.parse import quote, unquote

from nyro_ir.codecs.bedrock import cache_points, settings, tools
from nyro_ir.codecs.bedrock.content import read_blocks, write_blocks
from nyro_ir.codecs.bedrock.ext import BedrockExt
from nyro_ir.codecs.bedrock.facts import FACTS
from nyro_ir.codecs.bedrock.turns import Conversation
from nyro_ir.codecs.claude.limits import MAX_BREAKPOINTS
from nyro_ir.codecs.shared.cache_marks import limit_marks
from nyro_ir.codecs.shared.model_paths import MAX_PATH, PREFIX
from nyro_ir.codecs.shared.reading import each, hints, keep, need, omitted, take, take_list, take_object
from nyro_ir.codecs.shared.repair import repair
from nyro_ir.codecs.shared.rows import Rows
from nyro_ir.codecs.shared.writer import Writer
from nyro_ir.jsonio import JsonObject
from nyro_ir.protocol import BEDROCK as ME
from nyro_ir.request import AiRequest, Message
from nyro_ir.vendor import VendorExtensions

_USUAL_PREFIX = "/model/"
# An ARN has slashes, which not every client encodes.
_PATH = re.compile(r"(?>(.*?/model/))(.*)/converse(-stream)?/?")
_MODEL_IN_BODY = "model-in-body"
_TOOL_ROLE = "tool-role"
_ROWS = Rows(FACTS, FACTS.homing.request)
_INFERENCE = Rows(FACTS, FACTS.homing.request, "inferenceConfig")


def read(body: JsonObject, path: str | None, headers: Mapping[str, str] | None) -> AiRequest:
    request = AiRequest(ext=BedrockExt(), vendor=VendorExtensions(ME))
    _read_path(path or "", request)
    if request.model is None and body.get("modelId") is not None:
        request.model = take(body, "modelId", str)
        hints(request, ME).forms.append(_MODEL_IN_BODY)
    if body.get("messages") is None and ("promptVariables" in body or ":prompt/" in (request.model or "")):
        # A stored prompt has messages of its own.
        omitted(request, ME, "messages", [])
    else:
        request.messages = each(need(body, "messages", list), _read_message, "messages")
    request.system = read_blocks(take_list(request, body, "system", ME), "system")
    inference = take_object(request, body, "inferenceConfig", ME)
    _INFERENCE.read(inference, request, request.generation)
    keep(request.generation, inference, ME)
    tools.read_config(body, request)
    settings.read_output_config(body, request)
    _ROWS.read(body, request)
    return keep(request, body, ME)


def _read_path(path: str, request: AiRequest) -> None:
    path = path.partition("?")[0]
    if len(path) >= MAX_PATH or not (match := _PATH.fullmatch(path)):
        return
    request.model, request.stream = unquote(match[2]) or None, bool(match[3])
    if match[1] != _USUAL_PREFIX:
        request.vendor.ingress[PREFIX] = match[1]


def _read_message(wire: JsonObject) -> Message:
    message = Message(need(wire, "role", str))
    content = take(wire, "content", list)
    if content is None:
        omitted(message, ME, "content", [])
    message.content = read_blocks(content or [], "content", from_model=message.role == "assistant")
    if message.role == "tool":
        hints(message, ME).forms.append(_TOOL_ROLE)
    return keep(message, wire, ME)


def write(original: AiRequest, writer: Writer) -> tuple[str, dict[str, str], JsonObject]:
    request = original
    if not writer.exact:
        request = Conversation(original.model, writer).mend(repair(original, writer))
        request = tools.mend(request, original, writer)
    body = _ROWS.write({}, request, writer)
    if writer.exact and writer.spelt(request, _MODEL_IN_BODY):
        body["modelId"] = request.model
    # Cache points are counted in the order of the prompt: tools, system, messages.
    tools.write_config(body, request, writer)
    if system := write_blocks(request.system, writer):
        body["system"] = system
    body["messages"] = [_write_message(message, writer) for message in request.messages]
    request = settings.write_model_settings(body, request, original, writer)
    if inference := writer.finish(_INFERENCE.write({}, request, writer), request.generation):
        body["inferenceConfig"] = inference
    if writer.marks and not writer.exact:
        _limit_cache_points(body, writer)
    return _write_path(request, writer), {}, writer.finish(body, request)


def _write_message(message: Message, writer: Writer) -> JsonObject:
    role = "user" if message.role == "tool" and not writer.spelt(message, _TOOL_ROLE) else message.role
    return writer.finish({"role": role, "content": write_blocks(message.content, writer)}, message)


def _limit_cache_points(body: JsonObject, writer: Writer) -> None:
    limit_marks(writer, MAX_BREAKPOINTS, cache_points.KEY)
    contents = [message["content"] for message in body["messages"]]
    for items in (body.get("toolConfig", {}).get("tools", []), body.get("system", []), *contents):
        # A point that had to go has left an empty object.
        items[:] = filter(None, items)


def _write_path(request: AiRequest, writer: Writer) -> str:
    prefix = request.vendor.ingress.get(PREFIX, _USUAL_PREFIX) if writer.source == ME else _USUAL_PREFIX
    model = quote(request.model or "", safe="", errors="replace")
    return f"{prefix}{model}/{'converse-stream' if request.stream else 'converse'}"
