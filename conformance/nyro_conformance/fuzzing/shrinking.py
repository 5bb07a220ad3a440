"""Makes a JSON value smaller for as long as it keeps some property. It does no I/O: it yields each candidate."""

from collections.abc import Callable, Generator
from typing import Any, Generic, TypeVar

import msgspec

from nyro_conformance.pointers import keys_of
from nyro_ir.jsonio import dumps

T = TypeVar("T")
Steps = Generator[T, bool, None]
"""Yields a candidate, and is sent whether that still has the property."""
Put = Callable[[Any], Any]
"""From a new value for one place to the whole document that has it."""

_MOST_PIECES = 32
PLAIN = "a"


class Shrinker(Generic[T]):
    """The last candidate that had the property is the smallest. One that is not a valid `kind` is never yielded."""

    def __init__(self, start: T, kind: type[T]) -> None:
        self._kind = kind
        self._root = msgspec.to_builtins(start)
        self._tried = {dumps(self._root)}

    def steps(self) -> Steps[T]:
        before = None
        while before is not self._root:
            before = self._root
            # All that can go does so first, before any effort is spent on the texts.
            for finely in (False, True):
                yield from self._reduce(self._root, lambda value: value, finely)

    def _holds(self, root: Any) -> Generator[T, bool, bool]:
        if (key := dumps(root)) in self._tried:
            return False
        self._tried.add(key)
        try:
            candidate = msgspec.convert(root, self._kind)
        except msgspec.ValidationError:
            return False
        if holds := (yield candidate):
            self._root = root
        return holds

    def _reduce(self, value: Any, put: Put, finely: bool) -> Generator[T, bool, Any]:
        if finely:
            value = yield from self._replace(value, put)
        if type(value) is dict:
            members = yield from self._cut(list(value.items()), lambda items: put(dict(items)))
            value = dict(members)
        elif type(value) is list or (type(value) is str and finely):
            value = yield from self._cut(value, put)
        if type(value) is str and finely:
            return (yield from self._simplify_characters(value, put))
        for place in keys_of(value):
            reduced = yield from self._reduce(value[place], _within(put, value, place), finely)
            value = _with(value, place, reduced)
        if type(value) is dict and finely:
            value = yield from self._rename(value, put)
        return value

    def _replace(self, value: Any, put: Put) -> Generator[T, bool, Any]:
        """By the plainest of values, by its texts as one, or by a value within it, which is how nesting is undone."""
        for plain in (1, PLAIN):
            if dumps(value) == dumps(plain) or (yield from self._holds(put(plain))):
                return plain
        if type(value) is list and set(map(type, value)) == {str}:
            joined = ["".join(value)]
            if (yield from self._holds(put(joined))):
                return joined
        while type(value) in (dict, list) and len(value) == 1:
            (inner,) = value.values() if type(value) is dict else value
            if not (yield from self._holds(put(inner))):
                break
            value = inner
        return value

    def _cut(self, items: Any, put: Put) -> Generator[T, bool, Any]:
        """Takes out ever smaller runs. What stays long is needed for its length, and is not tried item by item."""
        size = len(items)
        while size:
            start, is_fine = 0, size * _MOST_PIECES < len(items)
            while start < len(items):
                shorter = items[:start] + items[start + size :]
                if (yield from self._holds(put(shorter))):
                    items = shorter
                elif is_fine:
                    break
                else:
                    start += size
            size //= 2
        return items

    def _simplify_characters(self, text: str, put: Put) -> Generator[T, bool, str]:
        """Leaves only the characters that matter as they were."""
        size = len(text) if len(text) > _MOST_PIECES else 1
        for start in range(0, len(text), size):
            plainer = text[:start] + PLAIN * size + text[start + size :]
            if plainer != text and (yield from self._holds(put(plainer))):
                text = plainer
        return text

    def _rename(self, members: dict[str, Any], put: Put) -> Generator[T, bool, dict[str, Any]]:
        if len(members) != 1 or PLAIN in members:
            return members
        ((key, value),) = members.items()
        if (yield from self._holds(put({PLAIN: value}))):
            return {PLAIN: value}
        if not key.isidentifier():
            key = yield from self._cut(key, lambda shorter: put({shorter: value}))
        return {key: value}


def _with(container: Any, place: Any, value: Any) -> Any:
    changed = container.copy()
    changed[place] = value
    return changed


def _within(put: Put, container: Any, place: Any) -> Put:
    return lambda value: put(_with(container, place, value))
