"""Gemini requests."""

import re
from collections.abc import Mapping
from urllib.parse import quote, unquote

from nyro_ir.codecs.gemini.content import NO_NAME, read_part, write_parts
from nyro_ir.codecs.gemini.ext import GoogleExt
from nyro_ir.codecs.gemini.facts import FACTS
from nyro_ir.codecs.gemini.pairing import pair_calls
from nyro_ir.codecs.gemini.resolution import write_resolution
from nyro_ir.codecs.gemini.settings import read_config, read_tools, write_config, write_tools
from nyro_ir.codecs.gemini.spelling import camel_on, take_many, take_word
from nyro_ir.codecs.shared.model_paths import MAX_PATH, PREFIX
from nyro_ir.codecs.shared.reading import each, hints, keep, omitted, take, take_object
from nyro_ir.codecs.shared.repair import OPENING, repair, require_text_only
from nyro_ir.codecs.shared.rows import Rows
from nyro_ir.codecs.shared.writer import Writer, present
from nyro_ir.content import ContentBlock, ToolResult, ToolUse
from nyro_ir.exceptions import DecodeError, Untranslatable
from nyro_ir.jsonio import JsonObject
from nyro_ir.node import Node
from nyro_ir.protocol import GEMINI as ME
from nyro_ir.request import AiRequest, Message, SafetySetting
from nyro_ir.state import vendor_state
from nyro_ir.vendor import VendorExtensions

PLACEHOLDER_SIGNATURE = "c2tpcF90aG91Z2h0X3NpZ25hdHVyZV92YWxpZGF0b3I="
"""Base64 of `skip_thought_signature_validator`."""
_SYSTEM = "systemInstruction"
_SYSTEM_ROLES = ("user", "system", "model")
_MODELS = "models/"
_USUAL_PREFIX = "/v1beta/models/"
_PATH = re.compile(r"((?:.*?/)?(?:models|tunedModels|endpoints)/|.*/|)([^?]*):(stream)?[gG]enerateContent(?:\?(.*))?")
_TOOL_BLOCKS = frozenset((ToolUse, ToolResult))
_PLAIN_MODEL = re.compile(r"[a-zA-Z0-9._-]*")
_ROLES = {"model": "assistant", "function": "tool", "": "user"}
_WIRE_ROLES = {"assistant": "model", "tool": "user"}
_ROWS = Rows(FACTS, FACTS.homing.request)


def read(body: JsonObject, path: str | None, headers: Mapping[str, str] | None) -> AiRequest:
    request = AiRequest(ext=GoogleExt(), vendor=VendorExtensions(ME))
    if body.get("contents") is None:
        raise DecodeError("an array is required", "/contents")
    camel_on(request, body)
    request.messages = each(take_many(request, body, "contents"), _read_message, "contents")
    pair_calls(request.messages)
    if system := take_object(request, body, _SYSTEM, ME):
        request.system = each(take_many(request, system, "parts", _SYSTEM), read_part, f"{_SYSTEM}/parts")
        if request.system and system.get("role") in _SYSTEM_ROLES:
            hints(request, ME).forms.append(f"system-role:{system.pop('role')}")
        keep(request, system, ME, _SYSTEM)
    read_tools(body, request)
    if "safetySettings" in body:
        request.safety_settings = each(take_many(request, body, "safetySettings"), _read_safety, "safetySettings")
    read_config(body, request)
    _ROWS.read(body, request)
    if path is not None:
        _read_path(path, request)
    _read_body_model(body, request)
    return keep(request, body, ME)


def _read_path(path: str, request: AiRequest) -> None:
    match = _PATH.fullmatch(path.replace("%3A", ":").replace("%3a", ":")) if len(path) < MAX_PATH else None
    if match is None:
        raise DecodeError("the path does not end in MODEL:generateContent or MODEL:streamGenerateContent")
    prefix, model, stream, query = match.groups()
    request.model, request.stream = unquote(model), stream is not None
    if prefix != _USUAL_PREFIX and prefix.startswith("/") and prefix != "/":
        request.vendor.ingress[PREFIX] = prefix
    if request.stream and "alt=sse" not in (query or "").split("&"):
        request.vendor.ingress["alt"] = "json"


def _read_body_model(body: JsonObject, request: AiRequest) -> None:
    """The API takes the model in the body as well. One that the path overrules is left for `extra`."""
    named = body.get("model")
    if type(named) is str and named and request.model in (None, model := named.removeprefix(_MODELS)):
        request.model = model
        hints(request, ME).forms.append(f"model:{body.pop('model').removesuffix(model)}")


def _read_message(wire: JsonObject) -> Message:
    role = take(wire, "role", str)
    message = Message(_ROLES.get(role or "", role or ""))
    if role is None:
        omitted(message, ME, "role", "user")
    elif role in ("", "function", "tool", "assistant"):
        hints(message, ME).forms.append(f"role:{role}")
    message.content = each(take_many(message, wire, "parts"), read_part, "parts")
    return keep(message, wire, ME)


def _read_safety(wire: JsonObject) -> SafetySetting:
    setting = SafetySetting()
    setting.category, setting.threshold = take_word(wire, "category", setting), take_word(wire, "threshold", setting)
    return keep(setting, wire, ME)


def write(original: AiRequest, writer: Writer) -> tuple[str, dict[str, str], JsonObject]:
    request = original if writer.exact else repair(original, writer)
    body: JsonObject = {"contents": _opening(request, writer) + _write_messages(request.messages, writer)}
    if request.system:
        require_text_only(request.system, writer)
        role = _spelt_after("system-role:", request, writer)
        parts = write_parts(request.system, writer)
        body[_SYSTEM] = {"role": role, "parts": parts} if role in _SYSTEM_ROLES else {"parts": parts}
    if tools := write_tools(request, writer):
        body["tools"] = tools
    if request.safety_settings:
        body["safetySettings"] = [
            writer.finish(present({"category": setting.category, "threshold": setting.threshold}), setting)
            for setting in request.safety_settings
        ]
    if request.model is not None and (prefix := _spelt_after("model:", request, writer)) in ("", _MODELS):
        body["model"] = f"{prefix}{request.model}"
    _ROWS.write(body, request, writer)
    write_config(body, request, original, writer)
    write_resolution(body, request, writer)
    return _write_path(request, writer), {}, writer.finish(body, request)


def _spelt_after(label: str, node: Node, writer: Writer) -> str | None:
    if node.hints is None or not writer.is_native(node):
        return None
    return next((form.removeprefix(label) for form in node.hints.forms if form.startswith(label)), None)


def _write_path(request: AiRequest, writer: Writer) -> str:
    ingress = request.vendor.ingress if writer.source == ME else {}
    model = (request.model or "").removeprefix(_MODELS)
    if not _PLAIN_MODEL.fullmatch(model):
        model = quote(model, safe="@" if ".." in model else "@/:", errors="replace")
    method = "generateContent"
    if request.stream:
        method = "streamGenerateContent" if ingress.get("alt") == "json" else "streamGenerateContent?alt=sse"
    return f"{ingress.get(PREFIX, _USUAL_PREFIX)}{model}:{method}"


def _opening(request: AiRequest, writer: Writer) -> list[JsonObject]:
    """Gemini refuses a call that follows no user turn. A cache holds the turns before these."""
    if writer.exact:
        return []
    for message in request.messages:
        if message.role != "assistant":
            break
        if ToolUse in map(type, message.content) and not vendor_state(request):
            writer.lose(message, "role", "gemini refuses a call before any user turn, so one was added")
            return [{"role": "user", "parts": [{"text": OPENING}]}]
    return []


def _write_messages(messages: list[Message], writer: Writer) -> list[JsonObject]:
    contents = []
    order: dict[str, int] = {}
    names: dict[str, str] = {}
    for message in messages:
        blocks, role = message.content, message.role
        if role == "assistant" and not writer.exact:
            order = {block.id: index for index, block in enumerate(blocks) if type(block) is ToolUse}
            blocks = _signed(blocks, writer) if order else blocks
        elif role == "tool" and len(blocks) > 1 and not writer.exact:
            # Models that ignore ids pair calls of one name by their order.
            blocks = sorted(blocks, key=lambda block: order.get(getattr(block, "tool_use_id", ""), 0))
        if not _TOOL_BLOCKS.isdisjoint(map(type, blocks)):
            blocks = _with_names(blocks, names, writer)
        parts = write_parts(blocks, writer)
        word = _WIRE_ROLES.get(role, role)
        if (spelt := _spelt_after("role:", message, writer)) is not None and _ROLES.get(spelt, spelt) == role:
            word = spelt
        if parts or writer.exact:
            contents.append(writer.finish({"role": word, "parts": parts} if parts else {"role": word}, message))
    if not contents and not writer.exact:
        raise Untranslatable("gemini needs at least one message")
    return contents


def _with_names(blocks: list[ContentBlock], names: dict[str, str], writer: Writer) -> list[ContentBlock]:
    """A result that the caller has added to a Gemini request needs its function's name."""
    names |= {block.id: block.name for block in blocks if type(block) is ToolUse}
    named: list[ContentBlock] = []
    for block in blocks:
        if type(block) is ToolResult and block.name is None and not writer.spelt(block, NO_NAME):
            block = writer.amend(block, name=names.get(block.tool_use_id))
        named.append(block)
    return named


def _signed(blocks: list[ContentBlock], writer: Writer) -> list[ContentBlock]:
    """Gemini 3 refuses a step whose first call has no signature."""
    index = [*map(type, blocks)].index(ToolUse)
    if blocks[index].signature or not writer.options.gemini_placeholder_signature:
        return blocks
    signed = writer.amend(blocks[index], signature=PLACEHOLDER_SIGNATURE, issuer=ME)
    return [*blocks[:index], signed, *blocks[index + 1 :]]
