"""Within one protocol, nothing changes."""

from typing import Any

import nyro_ir as ir
from nyro_conformance.pointers import nodes
from nyro_generators.laws.reading import decoded, encoded, found, require, require_same, reread, tags
from nyro_generators.wire import Answer, Request
from nyro_ir import homing
from nyro_ir.jsonio import dumps, fold_key

_TYPES_WITH_A_VARIANT = frozenset(
    (
        *("text", "image", "image_url", "input_audio", "file", "refusal", "document", "search_result", "thinking"),
        *("redacted_thinking", "tool_use", "tool_result", "server_tool_use", "web_search_tool_result", "message"),
        *("container_upload", "input_text", "output_text", "input_image", "input_file", "reasoning", "function_call"),
        *("function_call_output", "custom_tool_call", "custom_tool_call_output", "web_search_call"),
        *("code_interpreter_call", "inline_data", "file_data", "function_response", "executable_code"),
    )
)
_KEYS_WITH_A_HOME: dict[type[ir.Node], tuple[str, ...]] = {
    ir.Message: ("role", "content", "parts", "tool_calls", "tool_call_id", "refusal"),
    ir.Text: ("text", "citations", "annotations", "cache_control", "thought_signature"),
    ir.ToolUse: ("name", "arguments", "args", "input", "call_id", "thought_signature"),
    ir.ToolResult: ("tool_use_id", "call_id", "content", "output", "response", "is_error"),
    ir.ToolSpec: ("name", "description", "parameters", "input_schema", "strict", "cache_control"),
    ir.Thinking: ("thinking", "signature", "encrypted_content", "summary"),
}
_EDITED: dict[type[ir.Node], tuple[str, ...]] = {
    ir.Text: ("text",),
    ir.Thinking: ("thinking", "signature"),
    ir.Refusal: ("refusal",),
    ir.ToolSpec: ("description",),
    ir.Source: ("url", "file_id"),
    ir.AiResponse: ("id", "model"),
}


def exact(message: Request | Answer) -> None:
    """Decoding and then encoding gives the same JSON value, and reports no loss."""
    wire = encoded(message.protocol, decoded(message))
    dropped = {fold_key(path) for path, row in _rows(message).items() if row.home == "drop"}
    expected = {key: value for key, value in message.body.items() if fold_key(key) not in dropped}
    require_same(expected, wire.body, "the body changed")
    require(not wire.losses, "a loss was reported", wire.losses)


def no_ir_field_lost(message: Request | Answer) -> None:
    """Each field that all protocols share is at its home, and is written back from there."""
    _follow_rows(message, "")


def no_ext_field_lost(message: Request | Answer) -> None:
    """Each Ext field is at its home, and is written back from there."""
    _follow_rows(message, "ext")


def no_bag_field_lost(message: Request | Answer) -> None:
    """Each bag field is at its home, and is written back from there."""
    _follow_rows(message, "bag")


def json_form_is_enough(message: Request | Answer) -> None:
    """The IR's JSON form holds all that it takes to write the message again."""
    document = decoded(message)
    text = dumps(ir.to_json(document))
    stored = ir.from_json(ir.AiRequest, text) if isinstance(message, Request) else ir.from_json(ir.AiResponse, text)
    before, after = (encoded(message.protocol, one).body for one in (document, stored))
    require_same(before, after, "the stored form differs")


def hints_carry_no_meaning(message: Request | Answer) -> None:
    """Without its hints a message is spelt otherwise, and means the same."""
    document, bare = decoded(message), decoded(message)
    ir.drop_hints(bare)
    again = reread(message.protocol, encoded(message.protocol, bare))
    require(again == document, "the meaning changed", document, again)


def edits_arrive(message: Request | Answer) -> None:
    """A value that is set in the IR shows on the wire, and the one that it replaced does not."""
    document, old, new = decoded(message), set[str](), list[str]()
    for _, node in ir.walk(document):
        for field in _EDITED.get(type(node), ()):
            if getattr(node, field):
                old |= {tag for _, tag in tags(getattr(node, field))}
                new.append(f"edit{len(new)}x")
                setattr(node, field, new[-1])
        if isinstance(node, ir.ToolUse) and type(node.input) is dict:
            new.append(f"edit{len(new)}x")
            node.input["edited"] = new[-1]
        elif isinstance(node, ir.GenerationConfig):
            new += ["0.4321", "98765"]
            node.temperature, node.max_tokens = 0.4321, 98765
    written = encoded(message.protocol, document).content.decode()
    require(not (missing := [text for text in new if text not in written]), "an edit did not arrive", missing, written)
    require(not (stale := [tag for tag in old if tag in written]), "an old value is still there", stale, written)


def homes_hold(message: Request | Answer) -> None:
    """No field that has a home is in `extra`, and no block that has a variant is opaque."""
    document = decoded(message)
    for pointer, node in ir.walk(document):
        homed = {fold_key(key) for key in _KEYS_WITH_A_HOME.get(type(node), ())}
        # An object there only holds the unknown keys of the wire's object of that name.
        members = (path for path, value in nodes(node.extra) if not (type(value) is dict and value))
        paths = [fold_key(path[1:]) for path in members if 0 < path.count("/") <= 2]
        hidden = [path for path in paths if path.rpartition("/")[2] in homed]
        if not pointer or isinstance(node, ir.GenerationConfig):
            rows = {fold_key(path) for path in _rows(message)}
            hidden += [path for path in paths if path in rows or f"generationconfig/{path}" in rows]
        require(not hidden, f"{pointer}/extra holds a field that has a home", hidden)
    known = set(map(fold_key, _TYPES_WITH_A_VARIANT))
    for pointer, block in found(document, ir.Opaque):
        kinds = [str(block.data["type"])] if "type" in block.data else list(block.data)
        require(known.isdisjoint(map(fold_key, kinds)), f"{pointer} is opaque, but has a variant", block)


def _rows(message: Request | Answer) -> dict[str, homing.Row]:
    table = homing.table(message.protocol)
    return table.request if isinstance(message, Request) else table.response


def _follow_rows(message: Request | Answer, region: str) -> None:
    document = decoded(message)
    written = encoded(message.protocol, document).body
    for path, row in _rows(message).items():
        head, _, rest = row.home.partition(".")
        sent = wire_value(message.body, path)
        if sent is None or head == "drop" or (head if head in ("ext", "bag") else "") != region:
            continue
        require_same(sent, wire_value(written, path), f"{path} was not written back")
        if row.type is not None and sent != []:
            held: Any = document.vendor.passthrough_safe.get(rest) if head == "bag" else document
            for name in () if head == "bag" else row.home.split("."):
                held = getattr(held, name, None)
            require(sent in (held, str(held)) or [sent] == held, f"{path} is not at {row.home}", sent, held)


def wire_value(body: Any, path: str) -> Any:
    """The value at a homing row's path, in either of Gemini's casings."""
    for step in path.split("/"):
        members = body.items() if type(body) is dict else ()
        body = next((value for key, value in members if fold_key(key) == fold_key(step)), None)
    return body
