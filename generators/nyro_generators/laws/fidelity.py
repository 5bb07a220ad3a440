"""Within one protocol, nothing changes."""

from typing import Any

import nyro_ir as ir
from nyro_conformance.pointers import nodes
from nyro_generators.laws.reading import Document, decoded, encoded, found, require, require_same, reread, tags
from nyro_generators.registry import samples_of
from nyro_generators.wire import Answer, Request
from nyro_ir import homing
from nyro_ir.jsonio import dumps, fold_key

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
    _follow_rows(message, "ir")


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
    document = decoded(message)
    old: set[str] = set()
    new: list[str] = []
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
    missing = [text for text in new if text not in written]
    require(not missing, "an edit did not arrive", missing, written)
    stale = [tag for tag in old if tag in written]
    require(not stale, "an old value is still there", stale, written)


def homes_hold(message: Request | Answer) -> None:
    """No field that has a home is in `extra`, and no block that has a variant is opaque."""
    document = decoded(message)
    homes = samples_of(message.protocol).homes
    rows = {fold_key(path) for path in _rows(message)}
    for pointer, node in ir.walk(document):
        keys = list(homes.keys.get(type(node), ()))
        keys += [f"{wrapper}/{key}" for wrapper in homes.wrappers for key in keys]
        paths = _extra_paths(node)
        hidden = [path for path in paths if path in map(fold_key, keys)]
        if not pointer or isinstance(node, ir.GenerationConfig):
            prefix = f"{fold_key(homes.settings_key)}/" if homes.settings_key else ""
            hidden += [path for path in paths if path in rows or prefix + path in rows]
        require(not hidden, f"{pointer}/extra holds a field that has a home", hidden)
    known = set(map(fold_key, homes.block_types))
    for pointer, block in found(document, ir.Opaque):
        kinds = [str(block.data["type"])] if "type" in block.data else list(block.data)
        require(known.isdisjoint(map(fold_key, kinds)), f"{pointer} is opaque, but has a variant", block)


def _extra_paths(node: ir.Node) -> list[str]:
    """Those of the values in the top two levels of `extra`, folded as keys are."""
    paths = []
    for path, value in nodes(node.extra):
        # An object there only holds the unknown keys of the wire's object of that name.
        is_container = type(value) is dict and value
        if not is_container and 0 < path.count("/") <= 2:
            paths.append(fold_key(path[1:]))
    return paths


def _rows(message: Request | Answer) -> dict[str, homing.Row]:
    table = homing.table(message.protocol)
    return table.request if isinstance(message, Request) else table.response


def _follow_rows(message: Request | Answer, region: str) -> None:
    document = decoded(message)
    written = encoded(message.protocol, document).body
    for path, row in _rows(message).items():
        sent = wire_value(message.body, path)
        if sent is None or _region_of(row) != region:
            continue
        require_same(sent, wire_value(written, path), f"{path} was not written back")
        if row.type is not None and sent != []:
            held = _value_at_home(document, row.home)
            # The wire may quote a number, and give one string for a list of them.
            require(sent in (held, str(held)) or [sent] == held, f"{path} is not at {row.home}", sent, held)


def _region_of(row: homing.Row) -> str:
    head = row.home.partition(".")[0]
    return head if head in ("ext", "bag", "drop") else "ir"


def _value_at_home(document: Document, home: str) -> Any:
    if home.startswith("bag."):
        return document.vendor.passthrough_safe.get(home.removeprefix("bag."))
    value: Any = document
    for name in home.split("."):
        value = getattr(value, name, None)
    return value


def wire_value(body: Any, path: str) -> Any:
    """The value at a homing row's path, in camelCase or in snake_case."""
    for step in path.split("/"):
        members = body.items() if type(body) is dict else ()
        body = next((value for key, value in members if fold_key(key) == fold_key(step)), None)
    return body
