"""What differs between two schemas of one protocol, as sets of fields, tags and enum values.

Types are paired by their place on the wire, never by name, so an SDK that renames or splits its types reports nothing.
"""

from collections import deque
from collections.abc import Iterator
from itertools import chain
from typing import Literal, NamedTuple

from nyro_conformance.schemas.shapes import KINDS, Document, Record, Shape

Action = Literal["added", "removed", "retyped"]
What = Literal["field", "type", "value"]


class Place(NamedTuple):
    kind: str
    steps: tuple[str, ...] = ()
    """Keys, and in brackets the tag of each object that has one. Lists take no step."""

    def __str__(self) -> str:
        return self.kind + "".join(step if step.startswith("[") else f".{step}" for step in self.steps)

    def below(self, step: str) -> "Place":
        return Place(self.kind, (*self.steps, step))

    @property
    def keys(self) -> tuple[str, ...]:
        return tuple(step for step in self.steps if not step.startswith("["))


class Difference(NamedTuple):
    action: Action
    what: What
    name: str
    place: Place
    """Of the object that has the field, or of the member that takes the type or value."""
    sizes: tuple[int, int]
    """How many fields, types or values the place had and has."""
    owners: frozenset[str] = frozenset()
    """The SDK's names for the object that has the field."""
    detail: str = ""
    deprecated: bool = False


class _Union:
    """Several shapes that can stand at one place, with lists opened, since all their items stand there too."""

    def __init__(self, shapes: list[Shape]) -> None:
        self.types = sorted({name for shape in shapes for name in _type_names(shape)})
        shapes = [*shapes, *(shape.items for shape in shapes if "array" in shape.types)]
        self.is_open = any(shape.anything for shape in shapes)
        self.words = {word for shape in shapes if "string" not in shape.types for word in shape.words}
        self.variants: dict[str | None, list[Record]] = {}
        for shape in shapes:
            for record in shape.records:
                words: list[str | None] = [*sorted(record.words(shape.tag))] if shape.tag else []
                for word in words or [None]:
                    self.variants.setdefault(word, []).append(record)


def _type_names(shape: Shape) -> Iterator[str]:
    yield from ["any"] if shape.anything else ()
    yield from ["enum"] if shape.words and "string" not in shape.types else ()
    yield from shape.types - {"array"}
    if "array" in shape.types:
        yield from (f"{name}[]" for name in _type_names(shape.items))


def differences(old: Document, new: Document) -> Iterator[Difference]:
    """A type that is used in several places is reported at the nearest, once for requests and once for answers."""
    for kinds in (KINDS[:1], KINDS[1:]):
        seen: set[tuple[frozenset[Record], frozenset[Record]]] = set()
        for kind in kinds:
            waiting = deque([(Place(kind), _Union([old.roots[kind]]), _Union([new.roots[kind]]))])
            while waiting:
                place, before, after = waiting.popleft()
                if before.is_open or after.is_open:
                    continue
                yield from _choices(place, before, after)
                for tag, ours, theirs in _pairs(before, after):
                    if (pair := (frozenset(ours), frozenset(theirs))) not in seen:
                        seen.add(pair)
                        is_only_root = not place.steps and len(after.variants) == 1
                        here = place if tag is None or is_only_root else place.below(f"[{tag}]")
                        yield from _fields(here, ours, theirs)
                        waiting += _members(here, ours, theirs)


def _pairs(before: _Union, after: _Union) -> Iterator[tuple[str | None, list[Record], list[Record]]]:
    if _gained_or_lost_tags(before, after):
        yield None, list(chain(*before.variants.values())), list(chain(*after.variants.values()))
    else:
        yield from ((tag, ours, after.variants[tag]) for tag, ours in before.variants.items() if tag in after.variants)


def _gained_or_lost_tags(before: _Union, after: _Union) -> bool:
    """Whether an object became a tagged union, or the reverse. Its fields are then compared as one set."""
    sides = before.variants.keys(), after.variants.keys()
    return all(sides) and sides[0].isdisjoint(sides[1]) and {None} in sides


def _choices(place: Place, before: _Union, after: _Union) -> Iterator[Difference]:
    if before.words and after.words:
        yield from _sets("value", place, before.words, after.words)
    if before.variants and after.variants and not _gained_or_lost_tags(before, after):
        yield from _sets("type", place, *({tag for tag in side.variants if tag} for side in (before, after)))


def _sets(what: What, place: Place, before: set[str], after: set[str]) -> Iterator[Difference]:
    sizes = len(before), len(after)
    yield from (Difference("added", what, name, place, sizes) for name in sorted(after - before))
    yield from (Difference("removed", what, name, place, sizes) for name in sorted(before - after))


def _fields(place: Place, ours: list[Record], theirs: list[Record]) -> Iterator[Difference]:
    before, after = _keys(ours), _keys(theirs)
    owners = frozenset(record.name for record in (*ours, *theirs))
    for difference in _sets("field", place, before, after):
        key = difference.name
        side = theirs if key in after else ours
        deprecated = any(record.is_deprecated(key) for record in side if key in record.members)
        yield difference._replace(owners=owners, detail=_signature(side, key), deprecated=deprecated)
    for key in sorted(before & after):
        if (was := _signature(ours, key)) != (now := _signature(theirs, key)):
            yield Difference("retyped", "field", key, place, (len(before), len(after)), owners, f"{was} → {now}")


def _members(place: Place, ours: list[Record], theirs: list[Record]) -> Iterator[tuple[Place, _Union, _Union]]:
    tag = place.steps[-1][1:-1] if place.steps and place.steps[-1].startswith("[") else None
    for key in sorted(_keys(ours) & _keys(theirs)):
        before, after = _member(ours, key), _member(theirs, key)
        if not (key in ("type", "role") and tag in before.words):
            yield place.below(key), before, after
    rests = [[record.rest for record in side if record.rest] for side in (ours, theirs)]
    if all(rests):
        yield place.below("*"), _Union(rests[0]), _Union(rests[1])


def _keys(records: list[Record]) -> set[str]:
    return {key for record in records for key in record.members}


def _member(records: list[Record], key: str) -> _Union:
    return _Union([record.members[key] for record in records if key in record.members])


def _signature(records: list[Record], key: str) -> str:
    required = all(key in record.required for record in records)
    return "required " * required + " | ".join(_member(records, key).types)
