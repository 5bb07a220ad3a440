"""A remainder is a node's JSON form without the values that have been lifted into flat fields."""

from typing import Any

from nyro_ir.jsonio import JsonObject
from nyro_ir.node import Node

_ALWAYS_THERE = ("source", "generation", "tool_config", "reasoning", "vendor")


def lift(form: JsonObject, key: str) -> str:
    """An empty string stays behind, which tells it from an absent one."""
    return str(form.pop(key)) if form.get(key) else ""


def without_empty(form: JsonObject) -> JsonObject:
    """Only for nodes that are always there: an empty `cache_control` is still a breakpoint."""
    return {key: value for key, value in form.items() if value != {} or key not in _ALWAYS_THERE}


def restored(extra: JsonObject, kind: type[Node], **lifted: Any) -> JsonObject:
    """The JSON form again. A key that the caller added and the IR has no field for is an unknown wire key."""
    form = {key: value for key, value in extra.items() if key in kind.__struct_fields__}
    if added := {key: value for key, value in extra.items() if key not in form}:
        form["extra"] = form.get("extra", {}) | added
    return form | {key: value for key, value in lifted.items() if value is not None and value != ""}
