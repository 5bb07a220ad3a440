"""Gemini's parts."""

from collections.abc import Callable

from nyro_ir import carriers
from nyro_ir.codecs.gemini.facts import FACTS
from nyro_ir.codecs.gemini.spelling import camel, remember
from nyro_ir.codecs.shared import media
from nyro_ir.codecs.shared.answers import object_input
from nyro_ir.codecs.shared.ids import digest
from nyro_ir.codecs.shared.reading import default, each, hints, keep, need, omitted, take, take_any
from nyro_ir.codecs.shared.writer import Writer, present
from nyro_ir.content import (
    Audio,
    CodeExecutionResult,
    ContentBlock,
    Document,
    ExecutableCode,
    File,
    Image,
    Media,
    Opaque,
    RedactedThinking,
    Refusal,
    ServerToolResult,
    ServerToolUse,
    Source,
    Text,
    Thinking,
    ToolResult,
    ToolUse,
    parse_arguments,
)
from nyro_ir.jsonio import JsonObject, dumps_text
from nyro_ir.protocol import GEMINI as ME

_SIGNATURE = "thoughtSignature"
_OBJECT = "object"
"""The hint for a function response whose whole object is the result's text."""
NO_NAME = "no-name"
_RETURN_CODES = {"OUTCOME_OK": 0, "OUTCOME_FAILED": 1, "OUTCOME_DEADLINE_EXCEEDED": 124}


def read_part(wire: JsonObject) -> ContentBlock:
    if len(wire) == 1 and type(wire.get("text")) is str:
        return Text(wire["text"])
    aliases: dict[str, str] = {}
    camel(wire, aliases)
    key = _variant_of(wire)
    block: ContentBlock
    if key is not None:
        inner = camel(need(wire, key, dict), aliases, key)
        block = _READERS[key](inner, key)
        keep(block, inner, ME, key)
    elif wire.get("text") is not None or wire.get(_SIGNATURE):
        text = take(wire, "text", str)
        if wire.get("thought") is True:
            del wire["thought"]
            block = Thinking(text or "", issuer=ME)
        else:
            block = Text(text or "")
        if text is None:
            omitted(block, ME, "text", "")
    else:
        return Opaque({aliases.get(name, name): value for name, value in wire.items()}, issuer=ME)
    if wire:
        default(block, wire, "thought", False, ME)
        default(block, wire, _SIGNATURE, "", ME)
        if signature := take(wire, _SIGNATURE, str):
            block.signature, block.issuer = signature, ME
    remember(block, aliases)
    return keep(block, wire, ME)


def _variant_of(part: JsonObject) -> str | None:
    for key in part:
        if key in _READERS and part[key] is not None:
            return key
    return None


def _call(wire: JsonObject, at: str) -> ToolUse:
    arguments = take(wire, "args", dict, at)
    call = ToolUse("", need(wire, "name", str, at), arguments or {})
    if arguments is None:
        omitted(call, ME, f"{at}/args", {})
    call.id = _take_id(call, wire, at)
    return call


def _result(wire: JsonObject, at: str) -> ToolResult:
    result = ToolResult("", name=take(wire, "name", str, at))
    if result.name is None:
        hints(result, ME).forms.append(NO_NAME)
    result.tool_use_id = _take_id(result, wire, at)
    value = take_any(wire, "response")
    sole = next(iter(value)) if type(value) is dict and len(value) == 1 else None
    result.is_error = True if sole == "error" else None
    if value is None:
        omitted(result, ME, f"{at}/response", {"output": ""})
    elif sole in ("output", "error") and type(value[sole]) is str:
        result.content = [Text(value[sole])]
    else:
        result.content = [Text(dumps_text(value))]
        hints(result, ME).forms.append(_OBJECT)
    default(result, wire, "parts", [], ME, at)
    parts = wire.get("parts")
    if type(parts) is list and not any(type(part) is dict and "text" in part for part in parts):
        result.content += each(wire.pop("parts"), read_part, f"{at}/parts")
    return result


def _take_id(block: ToolUse | ToolResult, wire: JsonObject, at: str) -> str:
    default(block, wire, "id", "", ME, at)
    return take(wire, "id", str, at) or ""


def give_id(block: ToolUse | ToolResult, call_id: str) -> None:
    """Set an id that was not on the wire. It is left out again for as long as it stays the same."""
    hints(block, ME).forms.append(_no_id(call_id))
    if type(block) is ToolUse:
        block.id = call_id
    else:
        block.tool_use_id = call_id


def _no_id(call_id: str) -> str:
    return f"no-id:{digest(call_id)}"


def _code(wire: JsonObject, at: str) -> ExecutableCode:
    if type(wire.get("language")) is int:
        return ExecutableCode(take(wire, "code", str, at), None, take(wire, "id", str, at), issuer=ME)
    language = take(wire, "language", str, at)
    block = ExecutableCode(take(wire, "code", str, at), language, take(wire, "id", str, at), issuer=ME)
    if language == "PYTHON":
        block.language = "python"
    elif language == "python":
        hints(block, ME).forms.append("lower")
    return block


def _code_result(wire: JsonObject, at: str) -> CodeExecutionResult:
    code = _RETURN_CODES[wire.pop("outcome")] if wire.get("outcome") in tuple(_RETURN_CODES) else None
    output, block = take(wire, "output", str, at), CodeExecutionResult(code, id=take(wire, "id", str, at), issuer=ME)
    block.stdout, block.stderr = (None, output) if code else (output, None)
    return block


_READERS: dict[str, Callable[[JsonObject, str], ContentBlock]] = {
    "functionCall": _call,
    "functionResponse": _result,
    "inlineData": lambda wire, at: media.block_for(
        Source(take(wire, "mimeType", str, at), need(wire, "data", str, at))
    ),
    "fileData": lambda wire, at: File(Source(take(wire, "mimeType", str, at), url=need(wire, "fileUri", str, at))),
    "executableCode": _code,
    "codeExecutionResult": _code_result,
    "toolCall": lambda wire, at: ServerToolUse(
        take(wire, "id", str, at), None, take_any(wire, "args"), take(wire, "toolType", str, at), issuer=ME
    ),
    "toolResponse": lambda wire, at: ServerToolResult(
        take(wire, "id", str, at), take_any(wire, "response"), take(wire, "toolType", str, at), issuer=ME
    ),
}


def write_parts(blocks: list[ContentBlock], writer: Writer) -> list[JsonObject]:
    parts = []
    for block in blocks:
        for item in (block, *block.outputs) if type(block) is ExecutableCode else (block,):
            if (part := write_part(item, writer)) is not None:
                parts.append(part)
    return parts


def write_part(block: ContentBlock, writer: Writer) -> JsonObject | None:
    wire: JsonObject | None
    match block:
        case Text():
            wire = {"text": block.text}
            if block.citations and not writer.answering:
                writer.lose(block, "citations", "a request has no place for them")
        case ToolUse():
            wire = _write_call(block, writer)
        case ToolResult():
            wire = {"functionResponse": _write_result(block, writer)}
        case Thinking() | RedactedThinking():
            wire = {"text": block.thinking if type(block) is Thinking else "", "thought": True}
        case Image() | Audio() | File() | Document() if not writer.answering or block.source.file_id is None:
            block = media.fit(block, writer)
            assert isinstance(block, Media)
            wire = _write_source(block.source, writer)
        case Opaque() if writer.issued(block):
            return block.data
        case _:
            wire = _write_rare_part(block, writer)
    if wire is None:
        return None
    # Unsigned reasoning of another vendor gets a carrier too, which marks it as not Google's when it comes back.
    has_state = block.signature or type(block) in (Thinking, RedactedThinking)
    if has_state and (signature := carriers.for_client(block, FACTS)):
        wire[_SIGNATURE] = signature
    return writer.finish(wire, block)


def _write_call(call: ToolUse, writer: Writer) -> JsonObject | None:
    arguments = object_input(call, writer)
    lacks_name = not call.name and not writer.exact
    if writer.answering and (arguments is None or lacks_name):
        # A client would run the tool with no arguments.
        writer.lose(call, None, "it has no name, or its arguments are not a JSON object")
        return None
    return {"functionCall": {**_id(call, call.id, writer), "name": call.name, "args": arguments or {}}}


def _write_source(source: Source, writer: Writer) -> JsonObject:
    if source.data is None:
        return {"fileData": present({"mimeType": source.media_type, "fileUri": source.url})}
    # Inline data must name its type, and only a file comes without one.
    media_type = source.media_type if writer.exact else source.media_type or media.PDF
    return {"inlineData": present({"mimeType": media_type, "data": source.data})}


def _write_rare_part(block: ContentBlock, writer: Writer) -> JsonObject | None:
    match block:
        case Refusal():
            return {"text": block.refusal}
        case ExecutableCode():
            language = "PYTHON" if block.language == "python" and not writer.spelt(block, "lower") else block.language
            return {"executableCode": present({"id": block.id, "language": language, "code": block.code})}
        case CodeExecutionResult():
            return {"codeExecutionResult": _write_code_result(block, writer)}
        case ServerToolUse() if writer.issued(block):
            return {"toolCall": present({"id": block.id, "toolType": block.server_type, "args": block.input})}
        case ServerToolResult() if writer.issued(block):
            result = {"id": block.tool_use_id, "toolType": block.server_type, "response": block.content}
            return {"toolResponse": present(result)}
    writer.drop(block)
    return None


def _id(block: ContentBlock, call_id: str, writer: Writer) -> JsonObject:
    was_made_up = block.hints is not None and writer.spelt(block, _no_id(call_id))
    return {"id": call_id} if call_id and not was_made_up else {}


def _write_result(result: ToolResult, writer: Writer) -> JsonObject:
    text = "\n".join([block.text for block in result.content if type(block) is Text])
    value = parse_arguments(text) if text and writer.spelt(result, _OBJECT) else None
    says_error = type(value) is dict and list(value) == ["error"]
    # The object goes back as it came, unless an edit of `is_error` contradicts it.
    if value is None or bool(result.is_error) != says_error:
        value = {"error" if result.is_error else "output": text}
    parts = write_parts([block for block in result.content if type(block) is not Text], writer)
    return present(
        {**_id(result, result.tool_use_id, writer), "name": result.name, "response": value, "parts": parts or None}
    )


def _write_code_result(block: CodeExecutionResult, writer: Writer) -> JsonObject:
    code = block.return_code if writer.exact else block.return_code or 0
    outcome = next((name for name, known in _RETURN_CODES.items() if known == code), "OUTCOME_FAILED" if code else None)
    streams = [text for text in (block.stdout, block.stderr) if text is not None]
    return present({"id": block.id, "outcome": outcome, "output": "".join(streams) if streams else None})
