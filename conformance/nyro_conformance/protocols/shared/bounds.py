"""The plain bounds and patterns of a request body, as rows of a table."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from nyro_conformance.pointers import dig, keys_of, string
from nyro_conformance.rules import Rule, Violation
from nyro_ir.jsonio import escape

_UNITS: dict[type, str] = {str: " characters", list: " entries", dict: " members"}


class Bound(NamedTuple):
    """The least and the greatest number, or length of a string, a list or an object."""

    path: str
    """A step is a key, `*` for every entry, or `type=WORD` for the entries of that type."""
    least: float
    most: float | None = None

    def flaw(self, value: Any) -> str | None:
        size = len(value) if type(value) in _UNITS else value
        if type(size) not in (int, float) or (size >= self.least and (self.most is None or size <= self.most)):
            return None
        limits = f"{self.least} or more" if self.most is None else f"{self.least} to {self.most}"
        found = f"has {size}{_UNITS[type(value)]}" if type(value) in _UNITS else f"is {size}"
        return f"{found}, but the API takes {limits}"


class Pattern(NamedTuple):
    path: str
    expression: str

    def flaw(self, value: Any) -> str | None:
        if type(value) is not str or re.fullmatch(self.expression, value):
            return None
        return f"does not match {self.expression}"


class Exclusive(NamedTuple):
    """Two members of one object that may not both be set."""

    path: str
    one: str
    other: str

    def flaw(self, value: Any) -> str | None:
        if dig(value, self.one) in (None, []) or dig(value, self.other) in (None, []):
            return None
        return f"has both `{self.one}` and `{self.other}`"


Row = Bound | Pattern | Exclusive
_Spelling = Callable[[str], str] | None


def check_rows(rule: Rule, body: Any, rows: Iterable[Row], spell: _Spelling = None) -> Iterator[Violation]:
    """`spell` gives a key of the body as the rows have it."""
    reached = {"": [("", body)]}
    for row in rows:
        for pointer, value in _found(row.path, reached, spell):
            if not (flaw := row.flaw(value)):
                continue
            if pointer:
                message = f"The value at {pointer} {flaw}."
                yield rule(message, received=value, received_at=pointer).at_member(row.path.replace("/*", ""))
            else:
                yield rule(f"The request {flaw}.", received_at=pointer)


def _found(path: str, reached: dict[str, list[tuple[str, Any]]], spell: _Spelling) -> list[tuple[str, Any]]:
    """The values at a path, each after its pointer. Rows share their first steps, so `reached` keeps each path's."""
    if path not in reached:
        above, _, step = path.rpartition("/")
        found = reached[path] = []
        for at, holder in _found(above, reached, spell):
            for key in _keys(holder, step, spell):
                found.append((f"{at}/{escape(str(key))}", holder[key]))
    return reached[path]


def _keys(holder: Any, step: str, spell: _Spelling) -> list[Any]:
    if step == "*":
        return keys_of(holder)
    if step.startswith("type="):
        return [key for key in keys_of(holder) if string(holder, key, "type") == step.removeprefix("type=")]
    if type(holder) is not dict:
        return []
    if spell is None:
        return [step] if step in holder else []
    return [key for key in holder if spell(key) == step]
