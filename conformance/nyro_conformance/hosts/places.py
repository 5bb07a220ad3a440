"""The paths by which a host's facts name places in JSON.

A step is a key, an index, `*` for each member or item, or `**` for any depth. `?KEY` stays in place and goes on only if
the value there has something in that member, and `?KEY=GLOB|GLOB` only if the member matches. `>KEY=GLOB` is each item
after the last one that matches. A key in camel case also finds its twin in snake case.
"""

from collections.abc import Iterable, Iterator
from copy import deepcopy
from fnmatch import fnmatchcase
from itertools import takewhile
from typing import Any, NamedTuple

from nyro_conformance.hosts.facts import Edit
from nyro_conformance.pointers import dig, keys_of
from nyro_ir.jsonio import dumps_text, escape, snake_case


class Place(NamedTuple):
    value: Any
    pointer: str = ""
    holder: Any = None
    key: Any = None


def find(document: Any, *paths: str) -> list[Place]:
    """A null counts as absent."""
    found = []
    for path in paths:
        places = [Place(document)]
        for step in filter(None, path.split("/")):
            places = [reached for place in places for reached in _follow(place, step)]
            if not places:
                break
        found += [place for place in places if place.value is not None]
    return found


def remove(places: Iterable[Place]) -> None:
    # From the end, so that an index is not moved by the removal before it.
    distinct = {place.pointer: place for place in places}.values()
    for place in sorted(distinct, key=lambda place: -place.key if type(place.key) is int else 0):
        del place.holder[place.key]


def is_within(pointer: str | None, places: Iterable[Place]) -> bool:
    return any(f"{pointer}/".startswith(f"{place.pointer}/") for place in places)


def apply(edits: Iterable[Edit], document: Any) -> None:
    for edit in edits:
        for place in find(document, edit.at):
            if type(place.value) is dict:
                _apply(edit, place.value)


def _apply(edit: Edit, holder: dict[str, Any]) -> None:
    if edit.add:
        holder.setdefault(edit.add, deepcopy(edit.value))
    elif edit.set:
        holder[edit.set] = deepcopy(edit.value)
    elif edit.drop:
        holder.pop(edit.drop, None)
    elif sources := find(holder, edit.copy or edit.move):
        value = deepcopy(sources[0].value)
        if edit.move:
            remove(sources)
        *parents, key = edit.to.split("/")
        for parent in parents:
            if type(holder.get(parent)) is not dict:
                holder[parent] = {}
            holder = holder[parent]
        holder[key] = value


def _follow(place: Place, step: str) -> Iterator[Place]:
    if step.startswith("?"):
        if _meets(place.value, step.removeprefix("?")):
            yield place
        return
    if step == "**":
        yield place
    for key in _keys(place.value, step):
        inner = Place(place.value[key], f"{place.pointer}/{escape(str(key))}", place.value, key)
        yield from _follow(inner, step) if step == "**" else [inner]


def _keys(value: Any, step: str) -> list[Any]:
    if step in ("*", "**"):
        return keys_of(value)
    if step.startswith(">"):
        return list(takewhile(lambda key: not _meets(value[key], step[1:]), reversed(keys_of(value))))[::-1]
    if type(value) is dict:
        return [key for key in dict.fromkeys((step, snake_case(step))) if key in value]
    return keys_of(value)[int(step) :][:1] if step.removeprefix("-").isdigit() else []


def _meets(value: Any, condition: str) -> bool:
    key, has_globs, globs = condition.partition("=")
    member = dig(value, key)
    if not has_globs or member is None:
        return bool(member)
    return any(fnmatchcase(as_text(member), glob) for glob in globs.split("|"))


def as_text(value: Any) -> str:
    return value if type(value) is str else dumps_text(value)
