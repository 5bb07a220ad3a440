"""Which members a JSON object has to have, and of which types."""

from collections.abc import Iterator, Mapping
from types import NoneType
from typing import Any, NamedTuple

from nyro_conformance.pointers import dig, integer
from nyro_conformance.rules import MUST, Change, Feature, RuleSet, Violation

Members = Mapping[str, type | tuple[type, ...]]
"""Types by dotted path. `float` is any number. Null and absent are alike, and `NoneType` allows them."""

_NAMES = {str: "a string", int: "an integer", float: "a number", bool: "a boolean", list: "a list", dict: "an object"}


def optional(*kinds: type) -> tuple[type, ...]:
    return (*kinds, NoneType)


def flaw(value: Any, members: Members) -> str | None:
    """The first way in which a value falls short, as the predicate of a sentence."""
    if members and type(value) is not dict:
        return "is not an object"
    for path, wanted in members.items():
        kinds = wanted if isinstance(wanted, tuple) else (wanted,)
        found = dig(value, *path.split("."))
        if type(found) in kinds or (integer(found) is not None and (int in kinds or float in kinds)):
            continue
        if found is None:
            return f"has no `{path}`"
        expected = " or ".join(_NAMES[kind] for kind in kinds if kind is not NoneType)
        return f"has {_NAMES.get(type(found), 'another value')} for `{path}`, not {expected}"
    return None


class Part(NamedTuple):
    """An object within an answer, and the members without which an official SDK raises or a turn is unusable.

    What the SDKs' types promise beyond these is left to the schemas.
    """

    label: str
    value: Any
    members: Members


class MemberRule:
    def __init__(self, rules: RuleSet, family: str, source: str) -> None:
        self._rule = rules.add(
            f"{family}.required-member",
            MUST,
            Change.INVALID,
            "What the official SDKs read is there, with the right type.",
            source,
            feature=Feature.SHAPE,
        )

    def check(self, place: str, parts: Iterator[Part]) -> Iterator[Violation]:
        for label, value, members in parts:
            if problem := flaw(value, members):
                yield self._rule(f"In {place}, {label} {problem}.", received=value)


def entries(value: Any, *path: str) -> list[Any]:
    """All that the list at a path holds, objects or not."""
    found = dig(value, *path)
    return found if type(found) is list else []
