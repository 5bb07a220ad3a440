"""A remainder is a node's JSON form without the values that have been lifted into flat fields."""

from typing import Any

from nyro_ir.jsonio import JsonObject
from nyro_ir.node import Node


def lift(form: JsonObject, key: str) -> str:
    """An empty string stays behind, which tells it from an absent one."""
    return str(form.pop(key)) if form.get(key) else ""


def without_empty(form: JsonObject) -> JsonObject:
    return {key: value for key, value in form.items() if value != {}}


def restored(extra: JsonObject, kind: type[Node], **lifted: Any) -> JsonObject:
    """The JSON form again. A key that the caller added and the IR has no field for is an unknown wire key."""
    form = {key: value for key, value in extra.items() if key in kind.__struct_fields__}
    if added := {key: value for key, value in extra.items() if key not in form}:
        form["extra"] = form.get("extra", {}) | added
    return form | {key: value for key, value in lifted.items() if value is not None and value != ""}
