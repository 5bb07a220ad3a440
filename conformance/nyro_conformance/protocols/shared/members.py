"""Which members a JSON object has to have, and of which types."""

from collections.abc import Iterable, Iterator, Mapping
from types import NoneType
from typing import Any, NamedTuple

from nyro_conformance.pointers import dig, integer, string
from nyro_conformance.rules import MUST, Change, Feature, RuleSet, Violation
from nyro_ir.jsonio import JsonObject

Members = Mapping[str, type | tuple[type, ...]]
"""Types by dotted path. `float` is any number. Null and absent are alike, and `NoneType` allows them."""

_NAMES = {str: "a string", int: "an integer", float: "a number", bool: "a boolean", list: "a list", dict: "an object"}


def optional(*kinds: type) -> tuple[type, ...]:
    return (*kinds, NoneType)


class Shortfall(NamedTuple):
    predicate: str
    """The rest of a sentence about the value."""
    pointer: str
    """From the value to the member of the wrong type. It is empty if the member is missing."""
    member: str = ""

    def naming(self, violation: Violation) -> Violation:
        return violation.at_member(self.member.rpartition(".")[2]) if self.member else violation


def shortfall(value: Any, members: Members) -> Shortfall | None:
    """The first way in which a value falls short."""
    if members and type(value) is not dict:
        return Shortfall("is not an object", "")
    for path, wanted in members.items():
        found = dig(value, *path.split(".")) if "." in path else value.get(path)
        if type(found) is wanted:
            continue
        kinds = wanted if isinstance(wanted, tuple) else (wanted,)
        if type(found) in kinds or _is_whole_number_for(kinds, found):
            continue
        if found is None:
            return Shortfall(f"has no `{path}`", "", path)
        expected = " or ".join(_NAMES[kind] for kind in kinds if kind is not NoneType)
        predicate = f"has {_NAMES.get(type(found), 'another value')} for `{path}`, not {expected}"
        return Shortfall(predicate, "/" + path.replace(".", "/"), path)
    return None


def _is_whole_number_for(kinds: tuple[type, ...], value: Any) -> bool:
    """JSON does not tell 1 from 1.0."""
    return integer(value) is not None and (int in kinds or float in kinds)


class Part(NamedTuple):
    """An object within a response, and the members without which an official SDK raises or a turn is unusable.

    What the SDKs' types promise beyond these is left to the schemas.
    """

    label: str
    pointer: str
    value: Any
    members: Members


def typed(noun: str, pointer: str, value: Any, shapes: Mapping[str, Members]) -> Part:
    """A member of a union that is told apart by `type`. One of an unknown type needs nothing more."""
    kind = string(value, "type")
    if kind in shapes:
        return Part(f"the {kind} {noun}", pointer, value, shapes[kind])
    return Part(f"the {noun}", pointer, value, {"type": str})


class MemberRule:
    def __init__(self, rules: RuleSet, family: str, source: str) -> None:
        self._rule = rules.add(
            f"{family}.required-member",
            MUST,
            Change.INVALID,
            "What the official SDKs read is there, with the right type.",
            source,
            title="The response lacks a member that the SDKs read, or has one of the wrong type",
            feature=Feature.SHAPE,
        )

    def check(self, place: str, parts: Iterable[Part]) -> Iterator[Violation]:
        for label, pointer, value, members in parts:
            if found := shortfall(value, members):
                message = f"In {place}, {label} {found.predicate}."
                yield found.naming(self._rule(message, received=value, received_at=pointer))


def entries(value: Any, *path: str) -> list[Any]:
    """All that the list at a path holds, objects or not."""
    found = dig(value, *path)
    return found if type(found) is list else []


def located(value: Any, path: str, pointer: str = "") -> Iterator[tuple[str, Any]]:
    """The entries of the list at a path such as `delta/tool_calls`, each after its JSON pointer."""
    for index, entry in enumerate(entries(value, *path.split("/"))):
        yield f"{pointer}/{path}/{index}", entry


def located_objects(value: Any, path: str, pointer: str = "") -> Iterator[tuple[str, JsonObject]]:
    return ((place, entry) for place, entry in located(value, path, pointer) if type(entry) is dict)
