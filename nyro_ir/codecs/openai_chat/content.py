"""Chat's content parts and tool calls."""

from nyro_ir import carriers
from nyro_ir.codecs.openai.shapes import add_breakpoint, read_audio, read_file, write_audio, write_file
from nyro_ir.codecs.openai_chat.facts import FACTS
from nyro_ir.codecs.shared import media
from nyro_ir.codecs.shared.cache_marks import marked, read_mark
from nyro_ir.codecs.shared.parts import keep_pieces, pieces_of, read_text, spread_pieces, texts_of
from nyro_ir.codecs.shared.reading import blank, constant, hints, keep, need, omitted, take, take_any
from nyro_ir.codecs.shared.writer import Writer, present
from nyro_ir.content import (
    CUSTOM,
    Audio,
    ContentBlock,
    File,
    Image,
    Media,
    Opaque,
    Refusal,
    Text,
    Thinking,
    ToolUse,
)
from nyro_ir.jsonio import JsonObject
from nyro_ir.protocol import CHAT as ME
from nyro_ir.renames import LEGACY_CALL

PART = "part"
"""The hint for a refusal or reasoning that stood among the content parts."""


def read_part(wire: JsonObject) -> ContentBlock:
    kind = need(wire, "type", str)
    block: ContentBlock
    if kind == "text":
        block = read_text(wire, ME)
    elif kind == "image_url" and type(wire.get(kind)) is str:
        block = Image(media.source_of(wire.pop(kind)))
        hints(block, ME).forms.append("bare-url")
    elif kind == "image_url":
        inner = need(wire, kind, dict)
        block = Image(media.source_of(need(inner, "url", str, kind)), take(inner, "detail", str, kind))
        keep(block, inner, ME, kind)
    elif kind == "input_audio":
        block = read_audio(wire, ME)
    elif kind == "file":
        inner = need(wire, kind, dict)
        block = keep(read_file(inner, ME, kind), inner, ME, kind)
    elif kind == "refusal":
        block = Refusal(need(wire, kind, str))
        hints(block, ME).forms.append(PART)
    elif kind == "document_url" and type(wire.get(kind)) is str:
        block = File(media.source_of(wire.pop(kind)))
        hints(block, ME).forms.append(kind)
    elif kind == "thinking" and (texts := texts_of(wire.get(kind))) is not None:
        # Mistral's reasoning: a list of text parts inside a part.
        block = Thinking("".join(texts), issuer=ME)
        keep_pieces(block, wire.pop(kind), "text", ME)
        hints(block, ME).forms.append(PART)
        hints(block, ME).sizes = [len(text) for text in texts]
    else:
        return Opaque({"type": kind, **wire}, issuer=ME)
    if wire:
        block.cache_control = read_mark(wire, ME)
        keep(block, wire, ME)
    return block


def write_part(block: ContentBlock, writer: Writer, *, from_model: bool = False) -> JsonObject | None:
    if type(block) is not Text and isinstance(block, Media):
        if from_model and not writer.exact:
            writer.drop(block)
            return None
        block = media.fit(block, writer)
    wire: JsonObject
    match block:
        case Text():
            wire = {"type": "text", "text": block.text}
        case Image() | Audio() | File():
            wire = _write_media(block, writer)
        case Refusal():
            wire = {"type": "refusal", "refusal": block.refusal}
        case Thinking() if writer.spelt(block, PART):
            texts = pieces_of(block, block.thinking, writer)
            wire = {"type": "thinking", "thinking": [{"type": "text", "text": text} for text in texts]}
            return spread_pieces(wire["thinking"], marked(wire, block, writer))
        case Opaque() if writer.issued(block):
            return block.data
        case _:
            writer.drop(block)
            return None
    if not writer.answering and (type(block) is Text or isinstance(block, Media)):
        add_breakpoint(wire, block, writer)
    return marked(wire, block, writer)


def _write_media(block: Image | Audio | File, writer: Writer) -> JsonObject:
    if type(block) is Audio:
        return write_audio(block, writer)
    if type(block) is Image:
        url = media.url_of(block.source)
        if writer.spelt(block, "bare-url") and not block.detail:
            return {"type": "image_url", "image_url": url}
        return {"type": "image_url", "image_url": present({"url": url, "detail": block.detail})}
    if block.source.url is not None or writer.spelt(block, "document_url"):
        # Mistral's part. A file of another protocol that has only a URL has been refused before this.
        return {"type": "document_url", "document_url": media.url_of(block.source)}
    return {"type": "file", "file": write_file(block, writer)}


def is_hosted_call(wire: JsonObject) -> bool:
    """Some hosts list what their own tools did among the calls."""
    kind = wire.get("type")
    return type(kind) is str and kind not in ("", "function", "custom") and wire.get("function") is None


def read_listed_call(wire: JsonObject) -> ToolUse | Opaque:
    if not is_hosted_call(wire):
        return _read_call(wire)
    return Opaque(wire, call=True, issuer=ME)


def _read_call(wire: JsonObject) -> ToolUse:
    call_id = take(wire, "id", str)
    if wire.get("type") == "custom":
        del wire["type"]
        inner = need(wire, "custom", dict)
        name, text = need(inner, "name", str, "custom"), need(inner, "input", str, "custom")
        call = keep(ToolUse(call_id or "", name, text, kind=CUSTOM), inner, ME, "custom")
    else:
        call = read_function_call(need(wire, "function", dict), call_id or "", "function")
        constant(call, wire, "type", "function", ME)
    if call_id is None:
        omitted(call, ME, "id", "")
    if wire:
        if type(wire.get("index")) is int:
            blank(call, ME, "index", wire.pop("index"))
        read_call_signature(wire, call)
    return keep(call, wire, ME)


def read_call_signature(wire: JsonObject, call: ToolUse) -> None:
    """Google's Chat endpoint puts it at extra_content.google.thought_signature."""
    extra = wire.get("extra_content")
    if type(extra) is not dict or type(google := extra.get("google")) is not dict:
        return
    signature = google.get("thought_signature")
    if not signature or type(signature) is not str:
        return
    call.signature, call.issuer = google.pop("thought_signature"), ME
    if not google:
        del extra["google"]
    if not extra:
        del wire["extra_content"]


def read_function_call(wire: JsonObject, call_id: str, at: str = "") -> ToolUse:
    name, arguments = need(wire, "name", str, at), take_any(wire, "arguments")
    if type(arguments) is str:
        call = ToolUse(call_id, name, arguments=arguments)
    elif arguments is None:
        call = ToolUse(call_id, name, {})
        omitted(call, ME, f"{at}/arguments" if at else "arguments", "{}")
    else:
        call = ToolUse(call_id, name, arguments)
        hints(call, ME).forms.append("parsed")
    return keep(call, wire, ME, at)


def write_call(call: ToolUse, writer: Writer) -> JsonObject:
    """An item of `tool_calls`, or the value of `function_call` for a call in that form."""
    if call.kind == CUSTOM:
        wire = {"id": call.id, "type": "custom", "custom": {"name": call.name, "input": call.input or ""}}
    else:
        arguments = call.input if writer.spelt(call, "parsed") else call.arguments_text()
        function = {"name": call.name, "arguments": arguments if arguments or writer.exact else "{}"}
        if writer.spelt(call, LEGACY_CALL):
            return writer.finish(function, call)
        wire = {"id": call.id, "type": "function", "function": function}
    if call.signature:
        wire["extra_content"] = {"google": {"thought_signature": carriers.for_client(call, FACTS)}}
    if call.namespace is not None:
        writer.lose(call, "namespace", "openai-chat has no namespaces")
    return writer.finish(wire, call)
