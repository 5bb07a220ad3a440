"""Responses items other than messages: calls, outputs, reasoning and the vendor's own tools."""

from nyro_ir import carriers
from nyro_ir.codecs.openai_responses.content import read_input_part, write_part
from nyro_ir.codecs.openai_responses.facts import FACTS
from nyro_ir.codecs.shared.parts import LIST, keep_pieces, pieces_of, read_content, shortest, spread_pieces, texts_of
from nyro_ir.codecs.shared.reading import blank, default, hints, keep, need, omitted, take, take_any, take_text
from nyro_ir.codecs.shared.writer import Writer, present
from nyro_ir.content import (
    CUSTOM,
    FUNCTION,
    SEARCH,
    CodeExecutionResult,
    ContentBlock,
    ExecutableCode,
    Opaque,
    Reasoning,
    RedactedThinking,
    ServerToolResult,
    ServerToolUse,
    Thinking,
    ToolKind,
    ToolResult,
    ToolUse,
)
from nyro_ir.jsonio import JsonObject
from nyro_ir.protocol import RESPONSES as ME

SUMMARY_JOINER = "\n\n"
RAW_REASONING = "content"
"""The hint for reasoning whose text stood in `content` rather than in `summary`."""
_CALLS = {"function_call": FUNCTION, "custom_tool_call": CUSTOM}
_OUTPUTS = {f"{name}_output": kind for name, kind in _CALLS.items()}
_ID_PREFIXES = {FUNCTION: "fc", CUSTOM: "ctc", SEARCH: "tsc"}
_CODE = "code_interpreter_call"
# The vendor's tools have items of the types TOOL_call and TOOL_call_output, apart from these.
_IRREGULAR_USES = ("mcp_list_tools", "mcp_approval_request")
_IRREGULAR_RESULTS = {"tool_search_output": "tool_search", "mcp_approval_response": "mcp_approval"}


def read_item(wire: JsonObject) -> ContentBlock:
    kind = wire.get("type")
    block: ContentBlock
    if type(kind) is not str:
        return Opaque(wire, issuer=ME)
    del wire["type"]
    if kind in _CALLS:
        block = _read_call(wire, _CALLS[kind])
    elif kind in _OUTPUTS:
        block = ToolResult("", kind=_OUTPUTS[kind])
        block.tool_use_id = take_text(block, wire, "call_id", ME)
        block.content = read_content(wire, "output", block, read_input_part, ME)
    elif kind == "reasoning":
        block = _read_reasoning(wire)
    elif kind == _CODE:
        block = _read_code(wire)
    else:
        return _read_vendor_item(kind, wire)
    default(block, wire, "status", "completed", ME)
    return keep(block, wire, ME)


def _read_vendor_item(kind: str, wire: JsonObject) -> ContentBlock:
    """A regular type for an irregular tool stays opaque, since it would be written back as the irregular one."""
    tool = kind.removesuffix("_call")
    if kind in _IRREGULAR_USES or (tool != kind and tool not in _IRREGULAR_USES):
        return ServerToolUse(take(wire, "id", str), take(wire, "name", str), wire, tool, issuer=ME)
    tool = kind.removesuffix("_call_output")
    if kind in _IRREGULAR_RESULTS or (tool != kind and tool not in _IRREGULAR_RESULTS.values()):
        return ServerToolResult(take(wire, "call_id", str), wire, _IRREGULAR_RESULTS.get(kind, tool), issuer=ME)
    return Opaque({"type": kind, **wire}, issuer=ME)


def _read_call(wire: JsonObject, kind: ToolKind) -> ToolUse:
    call = ToolUse("", need(wire, "name", str), kind=kind, namespace=take(wire, "namespace", str))
    call.id = take_text(call, wire, "call_id", ME)
    if kind is CUSTOM:
        call.input = take_text(call, wire, "input", ME)
    else:
        call.arguments = take_text(call, wire, "arguments", ME)
    return call


def _read_reasoning(wire: JsonObject) -> Reasoning:
    item_id, encrypted = take(wire, "id", str), take(wire, "encrypted_content", str)
    has_summary = type(wire.get("summary")) is list
    summary = texts_of(wire.get("summary"))
    raw = None if summary else texts_of(wire.get("content"))
    texts = summary or raw or []
    block: Reasoning
    if encrypted and not texts:
        block = RedactedThinking(encrypted, item_id, issuer=ME)
    else:
        block = Thinking(SUMMARY_JOINER.join(texts), item_id, signature=encrypted or None, issuer=ME)
    for key, kind, found in (("summary", "summary_text", summary), ("content", "reasoning_text", raw)):
        if found is not None:
            keep_pieces(block, wire.pop(key), kind, ME)
    if len(texts) > 1 or texts == [""]:
        hints(block, ME).sizes = [len(text) for text in texts]
    if raw:
        hints(block, ME).forms.append(RAW_REASONING)
    if raw == [] or wire.get("content") == []:
        wire.pop("content", None)
        blank(block, ME, "content", [])
    if encrypted == "":
        blank(block, ME, "encrypted_content", "")
    if not has_summary:
        omitted(block, ME, "summary", [])
    return block


def _read_code(wire: JsonObject) -> ExecutableCode:
    block = ExecutableCode(take(wire, "code", str), "python", take(wire, "id", str), issuer=ME)
    default(block, wire, "outputs", [], ME)
    if type(wire.get("outputs")) is list and all(type(output) is dict for output in wire["outputs"]):
        for output in take_any(wire, "outputs"):
            if len(output) == 2 and output.get("type") == "logs" and type(output.get("logs")) is str:
                block.outputs.append(CodeExecutionResult(stdout=output["logs"], issuer=ME))
            else:
                block.outputs.append(Opaque(output, issuer=ME))
    return block


def write_item(block: ContentBlock, item_id: str | None, writer: Writer) -> JsonObject | None:
    """`item_id` is the id to use where the item needs one and has none."""
    wire: JsonObject
    match block:
        case ToolUse():
            wire = _write_call(block, writer)
            if item_id is not None:
                wire |= {"id": f"{_ID_PREFIXES[block.kind]}_{item_id}", "status": "completed"}
        case ToolResult():
            parts = [part for inner in block.content if (part := write_part(inner, writer)) is not None]
            output = shortest(parts, as_list=writer.spelt(block, LIST)) if parts or writer.exact else ""
            kind = "custom_tool_call_output" if block.kind == CUSTOM else "function_call_output"
            wire = {"type": kind, "call_id": block.tool_use_id, "output": output}
        case Thinking() | RedactedThinking():
            wire = _write_reasoning(block, item_id, writer)
            return spread_pieces(wire.get("content") or wire["summary"], writer.finish(wire, block))
        case ExecutableCode() if writer.issued(block):
            outputs = [
                output.data if type(output) is Opaque else {"type": "logs", "logs": getattr(output, "stdout", "")}
                for output in block.outputs
            ]
            wire = present({"type": _CODE, "id": block.id, "code": block.code, "outputs": outputs or None})
        case ServerToolUse() if writer.issued(block):
            kind = str(block.server_type) if block.server_type in _IRREGULAR_USES else f"{block.server_type}_call"
            wire = {"type": kind, **(block.input or {}), **present({"id": block.id, "name": block.name})}
        case ServerToolResult() if writer.issued(block):
            irregular = (name for name, tool in _IRREGULAR_RESULTS.items() if tool == block.server_type)
            kind = next(irregular, f"{block.server_type}_call_output")
            wire = {"type": kind, **(block.content or {}), **present({"call_id": block.tool_use_id})}
        case Opaque() if writer.issued(block):
            return block.data
        case _:
            writer.drop(block)
            return None
    return writer.finish(wire, block)


def _write_call(call: ToolUse, writer: Writer) -> JsonObject:
    if call.kind == SEARCH:
        # Its arguments are a JSON value, so a text that does not parse can only be a string.
        value = (call.arguments or {}) if call.input is None else call.input
        return {"type": "tool_search_call", "call_id": call.id, "execution": "client", "arguments": value}
    if call.kind == CUSTOM:
        wire = {"type": "custom_tool_call", "call_id": call.id, "name": call.name, "input": call.input or ""}
    else:
        arguments = call.arguments_text() or ("" if writer.exact else "{}")
        wire = {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": arguments}
    return wire if call.namespace is None else wire | {"namespace": call.namespace}


def _write_reasoning(block: Reasoning, item_id: str | None, writer: Writer) -> JsonObject:
    native_id = None if carriers.is_foreign(block, FACTS) else block.id
    if not native_id and item_id is not None:
        native_id = f"rs_{item_id}"
    wire = present({"type": "reasoning", "id": native_id})
    texts = pieces_of(block, block.thinking, writer, SUMMARY_JOINER) if type(block) is Thinking else []
    if texts and writer.spelt(block, RAW_REASONING):
        wire |= {"summary": [], "content": [{"type": "reasoning_text", "text": text} for text in texts]}
    else:
        wire["summary"] = [{"type": "summary_text", "text": text} for text in texts]
    if opaque := carriers.for_client(block, FACTS):
        wire["encrypted_content"] = opaque
    return wire
