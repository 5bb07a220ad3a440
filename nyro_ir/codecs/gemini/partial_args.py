"""Vertex can stream a call's arguments as values at JSON paths."""

import re
from itertools import pairwise
from typing import Any

from nyro_ir.codecs.shared.reading import need
from nyro_ir.exceptions import DecodeError
from nyro_ir.jsonio import MAX_DEPTH, JsonObject

_STEP = re.compile(r"\.([^.\[]+)|\[(\d{1,9})\]|\['([^']*)'\]|\[\"([^\"]*)\"\]")
Path = tuple[str | int, ...]


class PartialArguments:
    def __init__(self) -> None:
        self._values: dict[Path, list[Any]] = {}

    def add(self, wire: JsonObject) -> None:
        steps = _STEP.findall(need(wire, "jsonPath", str))
        path = tuple(int(index) if index else name or single or double for name, index, single, double in steps)
        if not 0 < len(path) < MAX_DEPTH:
            raise DecodeError("not the path of an argument", "/jsonPath")
        value = next((wire[key] for key in ("stringValue", "numberValue", "boolValue") if key in wire), None)
        self._values.setdefault(path, []).append(value)

    def into(self, root: JsonObject) -> JsonObject:
        for path, pieces in self._values.items():
            # Only a string comes in pieces.
            value = "".join(pieces) if all(type(piece) is str for piece in pieces) else pieces[-1]
            parent: Any = root
            for step, following in pairwise(path):
                parent = _child(parent, step, [] if type(following) is int else {})
            _child(parent, path[-1], value)
        return root


def _child(parent: Any, step: str | int, new: Any) -> Any:
    """The value at one step below the parent, which is `new` if there was none. A list grows only at its end."""
    if type(parent) is dict and type(step) is str:
        return parent.setdefault(step, new)
    if type(parent) is list and type(step) is int and step <= len(parent):
        if step == len(parent):
            parent.append(new)
        return parent[step]
    raise DecodeError("the paths of the arguments do not fit together")
