"""Where a JSON value departs from a shape.

A general validator can only say that none of a union's fifty alternatives fits, and needs milliseconds to say it.
This follows the tag to the one that was meant.
"""

import re
from difflib import get_close_matches
from enum import Enum, auto
from functools import lru_cache
from typing import Any, NamedTuple

from nyro_conformance.schemas.shapes import Record, Shape
from nyro_ir.jsonio import MAX_DEPTH, JsonObject

Path = tuple[str | int, ...]
JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", list: "array", dict: "object"}
_SNAKE = re.compile(r"(?<=[a-z0-9])_([a-z])")
_NUMERAL = re.compile(r"-?\d+(\.\d+)?([eE][+-]?\d+)?")


class Problem(Enum):
    MISSING = auto()
    WRONG_TYPE = auto()
    UNKNOWN_KEY = auto()
    UNKNOWN_VALUE = auto()
    UNKNOWN_TAG = auto()


class Fault(NamedTuple):
    problem: Problem
    path: Path
    """Of the member at fault, whether it is there or not."""
    value: Any
    """The member, or for a missing one the object that lacks it."""
    shape: Shape | None = None
    """What was expected there."""
    owner: str = ""
    """The SDK's name for the object that has the member."""
    near: str = ""
    """For a missing member, the key that seems to be its misspelling."""


class Walk:
    """With `protojson`, it takes every spelling that Google's parser of protocol buffers does."""

    def __init__(self, *, protojson: bool) -> None:
        self._protojson = protojson

    def faults(self, shape: Shape, value: Any, path: Path = (), owner: str = "") -> list[Fault]:
        kind = JSON_TYPES.get(type(value))
        if shape.anything or len(path) > MAX_DEPTH:
            return []
        if kind in shape.types:
            if kind == "object":
                return self._union(shape, value, path)
            if kind == "array":
                items = shape.items
                return [f for index, item in enumerate(value) for f in self.faults(items, item, (*path, index), owner)]
            return []
        if kind == "string" and shape.words:
            known = value in shape.words or (self._protojson and value.upper() in map(str.upper, shape.words))
            return [] if known else [Fault(Problem.UNKNOWN_VALUE, path, value, shape, owner)]
        if _is_number(shape, value) or (self._protojson and _is_other_spelling(shape, value)):
            return []
        if self._protojson and "array" in shape.types and value is not None:
            # One value may stand for a list of one.
            found = self.faults(shape.items, value, path, owner)
            if not any(fault.problem is Problem.WRONG_TYPE and fault.path == path for fault in found):
                return found
        return [Fault(Problem.WRONG_TYPE, path, value, shape, owner)]

    def _union(self, shape: Shape, value: JsonObject, path: Path) -> list[Fault]:
        records, tag = shape.records, shape.tag
        if tag is not None:
            word = value.get(tag)
            if word is None:
                likeliest = _likeliest(shape, frozenset(key for key, item in value.items() if item is not None))
                if tag in likeliest.required or not _shared_keys(likeliest, value):
                    return [Fault(Problem.MISSING, (*path, tag), value, None, likeliest.name)]
            elif type(word) is not str:
                return [Fault(Problem.WRONG_TYPE, (*path, tag), word, records[0].members.get(tag), records[0].name)]
            records = shape.variants.get(word) or [r for r in shape.variants.get(None, ()) if not r.words(tag)]
            if not records:
                return [Fault(Problem.UNKNOWN_TAG, (*path, tag), word, shape)]
        if len(records) == 1:
            return self._record(records[0], value, path)
        attempts = []
        for record in [record for record in records if _shared_keys(record, value)] or records[:1]:
            if not (found := self._record(record, value, path)):
                return found
            attempts.append(found)
        return min(attempts, key=lambda found: _distance(found, path))

    def _record(self, record: Record, value: JsonObject, path: Path) -> list[Fault]:
        found: list[Fault] = []
        members, rest = record.members, record.rest
        for key, item in value.items():
            if item is None:
                continue
            shape = members.get(key) or (members.get(camel(key)) if self._protojson else None) or rest
            if shape is None:
                found.append(Fault(Problem.UNKNOWN_KEY, (*path, key), item, None, record.name))
            elif type(item) not in shape.scalars and not (type(item) is str and item in shape.words):
                found += self.faults(shape, item, (*path, key), record.name)
        for key in record.required:
            if value.get(key) is None and not (key in value and members[key].anything):
                found.append(_missing(record, key, value, path, found))
        return found


@lru_cache(maxsize=256)
def _likeliest(shape: Shape, keys: frozenset[str]) -> Record:
    """The type of an object that has these keys, and no tag."""
    return max(shape.records, key=lambda record: (len(record.members.keys() & keys), shape.tag not in record.required))


def _shared_keys(record: Record, value: JsonObject) -> int:
    return len([key for key in value.keys() & record.members.keys() if value[key] is not None])


def _missing(record: Record, key: str, value: JsonObject, path: Path, found: list[Fault]) -> Fault:
    """A misspelt key is one fault, so this takes it out of `found`."""
    unknown = {str(f.path[-1]): f for f in found if f.problem is Problem.UNKNOWN_KEY and f.path[:-1] == path}
    near = next(iter(get_close_matches(key, unknown, 1, 0.8)), "")
    if near:
        found.remove(unknown[near])
    return Fault(Problem.MISSING, (*path, key), value, record.members[key], record.name, near)


def _distance(found: list[Fault], path: Path) -> tuple[int, int]:
    """The alternative that was meant is the one with the fewest faults in the object's own keys."""
    own = [fault for fault in found if len(fault.path) == len(path) + 1]
    return sum(2 if fault.problem is Problem.MISSING else 1 for fault in own), len(found)


def _is_number(shape: Shape, value: Any) -> bool:
    if type(value) is int:
        return "number" in shape.types
    return type(value) is float and "integer" in shape.types and value.is_integer()


def _is_other_spelling(shape: Shape, value: Any) -> bool:
    """A number or a boolean may be written as a string, and an enum's value as its number."""
    if value in ("true", "false"):
        return "boolean" in shape.types
    if type(value) is str:
        return bool(shape.types & {"integer", "number"}) and _NUMERAL.fullmatch(value) is not None
    return type(value) is int and bool(shape.words)


@lru_cache(maxsize=1024)
def camel(key: str) -> str:
    return _SNAKE.sub(lambda match: match[1].upper(), key)
