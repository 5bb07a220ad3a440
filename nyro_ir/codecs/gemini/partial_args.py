"""Vertex can stream a call's arguments as values at JSON paths."""

import re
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
            value = "".join(pieces) if all(type(piece) is str for piece in pieces) else pieces[-1]
            parent: Any = root
            for step, following in zip(path, (*path[1:], None), strict=True):
                child = value if following is None else [] if type(following) is int else {}
                if type(parent) is dict and type(step) is str:
                    parent = parent.setdefault(step, child)
                elif type(parent) is list and type(step) is int and step <= len(parent):
                    parent += [child] * (step == len(parent))
                    parent = parent[step]
                else:
                    raise DecodeError("the paths of the arguments do not fit together")
        return root
