"""Telling one cause from another, so that each is shrunk once and none hides behind another."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import msgspec

from nyro_conformance.fuzzing.examples import Example
from nyro_conformance.judge.evidence import Finding
from nyro_conformance.results import Result
from nyro_conformance.routes import Mode, Route

_PARTICULARS = re.compile(r"\(.*?\)|'.*?'|\S*/\S*|\d+")
_LONG = 200
_DEEP = 9


def symptom(finding: Finding) -> str:
    """The first sentence of a finding, without the names, places and numbers of its example."""
    return _PARTICULARS.sub("", finding.message.partition(". ")[0])


@dataclass
class Sighting:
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
class Cause:
    """The smallest example that was found to break a rule, and where it does."""

    origin: Sighting
    example: Example
    places: set[tuple[Route, Mode]]
    is_shrunk: bool = False

    @classmethod
    def of(cls, sighting: Sighting) -> "Cause":
        return cls(sighting, sighting.example, {(sighting.route, sighting.mode)})

    @property
    def rule(self) -> str:
        return self.origin.finding.rule

    def explains(self, sighting: Sighting) -> bool:
        """A cause that needs an odd value accounts only for examples that have such a value."""
        if sighting is self.origin:
            return True
        if (sighting.route, sighting.mode) not in self.places:
            return False
        needed = traits(self.example)
        return needed <= sighting.traits if needed else symptom(sighting.finding) == symptom(self.origin.finding)


def traits(example: Example) -> frozenset[str]:
    """The kinds of odd value in an example."""
    return frozenset(_traits(msgspec.to_builtins(example.sketch), 0))


def _traits(value: Any, depth: int) -> Iterator[str]:
    if depth > _DEEP:
        yield "deep"
    if type(value) is str:
        odd = (character for character in set(value) if not (character.isascii() and character.isalnum()))
        yield from (c if c.isascii() else "astral" if c > "\uffff" else unicodedata.category(c) for c in odd)
        yield from ["long"] * (len(value) > _LONG)
    elif type(value) in (dict, list):
        for item in value.values() if type(value) is dict else value:
            yield from _traits(item, depth + 1)
            yield from [repr(item)] * (item in ({}, [], "") and depth > 2)
    elif value is None or value is False or value == 0:
        yield repr(value)
    elif type(value) is float or abs(value) >= 1 << 31:
        yield type(value).__name__
