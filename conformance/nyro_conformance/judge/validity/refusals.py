"""The kinds of refusal that all four APIs have, each API with rules of its own."""

import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping
from typing import Any

from nyro_conformance.judge.grammar.members import Members, entries, flaw
from nyro_conformance.judge.validity.fields import is_foreign
from nyro_conformance.pointers import dig
from nyro_conformance.rules import MUST, Change, FaultKind, Feature, RuleSet, Violation
from nyro_ir.jsonio import JsonObject
from nyro_ir.protocol import Protocol

Ranges = Mapping[str, tuple[float, float | None]]
"""The least and the greatest value of each setting. For a list they bound its length."""

_BASE64 = re.compile(r"[A-Za-z0-9+/_\r\n-]*={0,2}\s*")
_CHOICE_WORDS = ("", "none", "auto", "required", "any", "tool", "function", "custom", "allowed_tools", "validated")


def is_old_choice(word: str) -> bool:
    """Whether some protocol has this word for a tool choice. Any other may be new, and is left to the schemas."""
    return word.lower() in _CHOICE_WORDS


def is_base64(text: str) -> bool:
    return _BASE64.fullmatch(text) is not None


def located(value: Any, key: str, pointer: str = "") -> Iterator[tuple[str, Any]]:
    """The entries of a list, each with its JSON pointer."""
    return ((f"{pointer}/{key}/{index}", entry) for index, entry in enumerate(entries(value, key)))


class ApiRules:
    def __init__(self, rules: RuleSet, protocol: Protocol, source: str, *, pairing_source: str) -> None:
        self._protocol = protocol
        family = f"api.{protocol.removeprefix('openai-')}"
        self.member = rules.add(
            f"{family}.required-member",
            MUST,
            Change.INVALID,
            "Required members are there, and types are right.",
            source,
            feature=Feature.SHAPE,
        )
        self.range = rules.add(
            f"{family}.range",
            MUST,
            Change.INVALID,
            "A setting is within the API's range.",
            source,
            feature=Feature.SETTING,
            follows=[FaultKind(Feature.SETTING, Change.INVALID)],
        )
        self.role = rules.add(
            f"{family}.role",
            MUST,
            Change.INVALID,
            "A turn has a role that the API takes in that place.",
            source,
            feature=Feature.ROLE,
        )
        self.empty = rules.add(
            f"{family}.empty",
            MUST,
            Change.INVALID,
            "There is a turn, and no turn is without content.",
            source,
            feature=Feature.SHAPE,
            follows=[
                FaultKind(Feature.TOOL_RESULT),
                FaultKind(Feature.TOOL_CALL, Change.LOST),
                FaultKind(Feature.TEXT, Change.LOST),
            ],
        )
        self.name = rules.add(
            f"{family}.name",
            MUST,
            Change.INVALID,
            "Names keep to the API's characters and length.",
            source,
            feature=Feature.TOOL,
        )
        self.media = rules.add(
            f"{family}.media",
            MUST,
            Change.INVALID,
            "Media has a type and an encoding that the API takes.",
            source,
            feature=Feature.MEDIA,
        )
        self.tool_choice = rules.add(
            f"{family}.tool-choice",
            MUST,
            Change.INVALID,
            "A tool choice fits the tools on offer.",
            source,
            feature=Feature.TOOL_CHOICE,
            follows=[FaultKind(Feature.TOOL, Change.LOST)],
        )
        self.foreign = rules.add(
            f"{family}.foreign-shape",
            MUST,
            Change.INVALID,
            "Turns, parts and tools are not in another protocol's shape.",
            source,
            feature=Feature.SHAPE,
        )
        self._foreign_field = rules.add(
            f"{family}.foreign-field",
            MUST,
            Change.INVALID,
            "The API refuses a top-level field of another protocol.",
            source,
            feature=Feature.FIELD,
            follows=[FaultKind(Feature.FIELD, Change.LEAKED)],
        )
        self.unanswered = rules.add(
            f"{family}.call-unanswered",
            MUST,
            Change.INVALID,
            "Each call has its result where the API looks for it.",
            pairing_source,
            feature=Feature.TOOL_CALL,
            follows=[
                FaultKind(Feature.TOOL_RESULT),
                FaultKind(Feature.TOOL_CALL, Change.INVENTED),
                FaultKind(Feature.CALL_ID),
            ],
        )
        self.orphaned = rules.add(
            f"{family}.result-orphaned",
            MUST,
            Change.INVALID,
            "Each result answers one earlier call.",
            pairing_source,
            feature=Feature.TOOL_RESULT,
            follows=[
                FaultKind(Feature.TOOL_RESULT),
                FaultKind(Feature.TOOL_CALL, Change.LOST),
                FaultKind(Feature.CALL_ID),
            ],
        )

    def check_members(self, pointer: str, value: Any, members: Members) -> Iterator[Violation]:
        if problem := flaw(value, members):
            subject = f"The value at {pointer}" if pointer else "The request"
            yield self.member(f"{subject} {problem}.")

    def check_fields(self, body: JsonObject) -> Iterator[Violation]:
        """A field that no protocol has may be new, so it is left to the schemas."""
        for key, value in body.items():
            # Whether a null is refused differs from field to field.
            if value is not None and is_foreign(self._protocol, key):
                yield self._foreign_field(f"The API has no field {key!r}.", received=value)

    def check_foreign_keys(self, pointer: str, value: Any, keys: Iterable[str]) -> Iterator[Violation]:
        """Only keys known from elsewhere are held against a request, since the APIs gain new ones."""
        for key in keys:
            if dig(value, key) is not None:
                yield self.foreign(f"The API takes no `{key}` at {pointer}.", received=value[key])

    def check_ranges(self, settings: Any, ranges: Ranges) -> Iterator[Violation]:
        for key, (least, most) in ranges.items():
            value = dig(settings, key)
            size = len(value) if type(value) is list else value
            if type(size) in (int, float) and (size < least or (most is not None and size > most)):
                limits = f"{least} or more" if most is None else f"{least} to {most}"
                unit = " entries" if type(value) is list else ""
                yield self.range(f"`{key}` is out of range: the API takes {limits}{unit}.", received=value)

    def check_name(self, pointer: str, name: Any, pattern: re.Pattern[str]) -> Iterator[Violation]:
        if type(name) is str and not pattern.fullmatch(name):
            yield self.name(f"The name at {pointer} does not match {pattern.pattern}.", received=name)

    def check_chosen(self, name: str, offered: Container[str]) -> Iterator[Violation]:
        if name and name not in offered:
            yield self.tool_choice("The tool choice names a tool that is not on offer.", received=name)

    def check_pairs(self, pointer: str, calls: list[str], results: list[str]) -> Iterator[Violation]:
        """Hold the calls of the turn at `pointer` against the results that follow it at once."""
        if missing := Counter(calls) - Counter(results):
            yield self.unanswered(
                f"A call at {pointer} is not followed at once by its result.", received=next(iter(missing))
            )
        elif extra := Counter(results) - Counter(calls):
            yield self.orphaned(f"A result after {pointer} answers no call of that turn.", received=next(iter(extra)))


def first_mispairing(violations: Iterator[Violation]) -> Iterator[Violation]:
    """A result that is out of place leaves a call unanswered and is an orphan too, but it is one fault."""
    if first := next(violations, None):
        yield first
