"""The failing examples of a cause. One is shrunk for each kind of odd value, so that none hides behind another."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import msgspec

from nyro_conformance.fuzzing.examples import Example
from nyro_conformance.fuzzing.shrinking import PLAIN
from nyro_conformance.judge.evidence import Finding
from nyro_conformance.pointers import nodes
from nyro_conformance.results import Result
from nyro_conformance.routes import Mode, Route

_USERS_KEY = re.compile(r"/(?:fields|output_schema|(?:arguments|default)(?:/.*)?)/(?!\d+$)([^/]*)$")
_USERS_VALUE = re.compile(r"/(arguments/|default|minimum)")
_ORDINARY = re.compile(r"[a-zA-Z0-9]")
_LONG = 200
_DEEP = 9


def cause_of(finding: Finding) -> str:
    return finding.cause or finding.rule


@dataclass
class Occurrence:
    """One finding that failed one example."""

    example: Example
    route: Route
    mode: Mode
    finding: Finding
    result: Result

    @cached_property
    def size(self) -> int:
        return len(msgspec.json.encode(self.example))

    @cached_property
    def traits(self) -> frozenset[str]:
        return traits(self.example)


@dataclass(eq=False)
class Counterexample:
    """The smallest example that was found to show a cause, and where it does."""

    origin: Occurrence
    example: Example
    places: set[tuple[Route, Mode]]
    is_shrunk: bool = False

    @classmethod
    def of(cls, occurrence: Occurrence) -> "Counterexample":
        return cls(occurrence, occurrence.example, {(occurrence.route, occurrence.mode)})

    @property
    def rule(self) -> str:
        return self.origin.finding.rule

    @property
    def cause(self) -> str:
        return cause_of(self.origin.finding)

    def explains(self, occurrence: Occurrence) -> bool:
        """If it needs an odd value, it accounts only for those examples of its cause that have such a value."""
        if occurrence is self.origin:
            return True
        if (occurrence.route, occurrence.mode) not in self.places:
            return False
        return traits(self.example) <= occurrence.traits


def traits(example: Example) -> frozenset[str]:
    """The kinds of odd value in an example."""
    places = nodes(msgspec.to_builtins(example.sketch))
    return frozenset(trait for pointer, value in places for trait in _traits(pointer, value))


def _traits(pointer: str, value: Any) -> Iterator[str]:
    if pointer.count("/") > _DEEP:
        yield "deep"
    if (key := _USERS_KEY.search(pointer)) and key[1] != PLAIN:
        yield f"key {key[1]}"
    if type(value) is str:
        yield from {_class_of(character) for character in set(value) if not _ORDINARY.match(character)}
        if len(value) > _LONG:
            yield "long"
    if type(value) is float or (type(value) is int and abs(value) >= 1 << 31):
        yield type(value).__name__
    elif not value and _USERS_VALUE.search(pointer):
        yield repr(value)


def _class_of(character: str) -> str:
    if character.isspace():
        return "whitespace"
    if character.isascii():
        return character
    return "astral" if character > "\uffff" else unicodedata.category(character)
