"""The kinds of refusal that every API has, each API with rules of its own."""

import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from nyro_conformance.pointers import dig, string
from nyro_conformance.protocols.facts.validity import ApiRequest
from nyro_conformance.protocols.shared.members import Members, shortfall
from nyro_conformance.rules import MUST, SHOULD, Change, FaultKind, Feature, RuleSet, Violation
from nyro_ir.jsonio import escape

Ranges = Mapping[str, tuple[float, float | None]]
"""The least and the greatest value of each setting. For a list they bound its length."""

_BASE64 = re.compile(r"[A-Za-z0-9+/_\r\n-]*={0,2}\s*")
_CHOICE_WORDS = ("", "none", "auto", "required", "any", "tool", "function", "custom", "allowed_tools", "validated")

MALFORMED = (FaultKind(Feature.SHAPE, Change.INVALID), FaultKind(Feature.ROLE, Change.INVALID))
"""A call, result or tool that is malformed is not also blamed for having no partner."""


def is_known_choice(word: str) -> bool:
    """Whether some protocol has this word for a tool choice. Any other may be new, and is left to the schemas."""
    return word.lower() in _CHOICE_WORDS


def is_base64(text: str) -> bool:
    return _BASE64.fullmatch(text) is not None


class CallId(NamedTuple):
    """In a call or in a result."""

    pointer: str
    text: str


def call_id_in(pointer: str, holder: Any, key: str) -> CallId:
    return CallId(f"{pointer}/{key}", string(holder, key))


class ApiRules:
    def __init__(self, rules: RuleSet, family: str, source: str, *, pairing_source: str) -> None:
        self.member = rules.add(
            f"{family}.required-member",
            MUST,
            Change.INVALID,
            "Required members are there, and types are right.",
            source,
            title="The request lacks a required member, or has one of the wrong type",
            feature=Feature.SHAPE,
        )
        self.range = rules.add(
            f"{family}.range",
            MUST,
            Change.INVALID,
            "A setting is within the API's range.",
            source,
            title="A setting is outside the upstream's range",
            feature=Feature.SETTING,
            # A gateway that passes on the client's value only leaves the refusal to the upstream.
            follows=[FaultKind(Feature.SETTING, Change.INVALID, level=SHOULD)],
        )
        self.limit = rules.add(
            f"{family}.limit",
            MUST,
            Change.INVALID,
            "A field keeps to its stated bounds and pattern, and is not sent with one that excludes it.",
            source,
            title="A field breaks one of the upstream's limits",
            feature=Feature.FIELD,
        )
        self.role = rules.add(
            f"{family}.role",
            MUST,
            Change.INVALID,
            "A turn has a role that the API takes in that place.",
            source,
            title="A turn has a role that the upstream refuses",
            feature=Feature.ROLE,
        )
        self.empty = rules.add(
            f"{family}.empty",
            MUST,
            Change.INVALID,
            "There is a turn, and no turn is without content.",
            source,
            title="The upstream gets an empty turn, or none",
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
            "Names keep to the API's characters and length, and are unique where it demands that.",
            source,
            title="A tool has a name that the upstream refuses",
            feature=Feature.TOOL,
        )
        self.media = rules.add(
            f"{family}.media",
            MUST,
            Change.INVALID,
            "Media has a type and an encoding that the API takes.",
            source,
            title="Media is sent in a form that the upstream refuses",
            feature=Feature.MEDIA,
        )
        self.tool_choice = rules.add(
            f"{family}.tool-choice",
            MUST,
            Change.INVALID,
            "A tool choice fits the tools on offer.",
            source,
            title="The tool choice is malformed, or does not fit the tools on offer",
            feature=Feature.TOOL_CHOICE,
            follows=[FaultKind(Feature.TOOL, Change.LOST), *MALFORMED],
        )
        self.foreign = rules.add(
            f"{family}.foreign-shape",
            MUST,
            Change.INVALID,
            "Turns, parts and tools are not in another protocol's shape.",
            source,
            title="Part of the request is in another protocol's shape",
            feature=Feature.SHAPE,
        )
        self._foreign_field = rules.add(
            f"{family}.foreign-field",
            MUST,
            Change.INVALID,
            "The API refuses a top-level field of another protocol.",
            source,
            title="The request has a field of another protocol",
            feature=Feature.FIELD,
            follows=[FaultKind(Feature.FIELD, Change.LEAKED)],
        )
        self.unanswered = rules.add(
            f"{family}.call-unanswered",
            MUST,
            Change.INVALID,
            "Each call has its result where the API looks for it.",
            pairing_source,
            title="A tool call's result is not where the upstream looks for it",
            feature=Feature.TOOL_CALL,
            follows=[
                FaultKind(Feature.TOOL_RESULT),
                FaultKind(Feature.TOOL_CALL, Change.INVENTED),
                FaultKind(Feature.CALL_ID),
                *MALFORMED,
            ],
        )
        self.orphaned = rules.add(
            f"{family}.result-orphaned",
            MUST,
            Change.INVALID,
            "Each result answers one earlier call.",
            pairing_source,
            title="The upstream gets a tool result that answers no call",
            feature=Feature.TOOL_RESULT,
            follows=[
                FaultKind(Feature.TOOL_RESULT),
                FaultKind(Feature.TOOL_CALL, Change.LOST),
                FaultKind(Feature.CALL_ID),
                *MALFORMED,
            ],
        )

    def check_members(self, pointer: str, value: Any, members: Members) -> Iterator[Violation]:
        if found := shortfall(value, members):
            subject = f"The value at {pointer}" if pointer else "The request"
            yield found.naming(self.member(f"{subject} {found.predicate}.", received_at=pointer + found.pointer))

    def check_fields(self, request: ApiRequest) -> Iterator[Violation]:
        """A field that no protocol has may be new, so it is left to the schemas."""
        for key, value in request.body.items():
            # Whether a null is refused differs from field to field.
            if value is not None and key in request.foreign_fields:
                message = f"The API has no field {key!r}."
                yield self._foreign_field(message, received=value, received_at=f"/{key}").at_member(key)

    def check_foreign_keys(self, pointer: str, value: Any, keys: Iterable[str]) -> Iterator[Violation]:
        """Only keys known from elsewhere are held against a request, since the APIs gain new ones."""
        for key in keys if type(value) is dict else ():
            if value.get(key) is not None:
                message = f"The API takes no `{key}` at {pointer}."
                yield self.foreign(message, received=value[key], received_at=f"{pointer}/{escape(key)}").at_member(key)

    def check_ranges(self, pointer: str, settings: Any, ranges: Ranges) -> Iterator[Violation]:
        for key, (least, most) in ranges.items():
            value = dig(settings, key)
            size = len(value) if type(value) is list else value
            if type(size) not in (int, float):
                continue
            if size < least or (most is not None and size > most):
                limits = f"{least} or more" if most is None else f"{least} to {most}"
                unit = " entries" if type(value) is list else ""
                message = f"`{key}` is out of range: the API takes {limits}{unit}."
                yield self.range(message, received=value, received_at=f"{pointer}/{key}").at_member(key)

    def check_name(self, pointer: str, holder: Any, pattern: re.Pattern[str]) -> Iterator[Violation]:
        name = dig(holder, "name")
        if type(name) is str and not pattern.fullmatch(name):
            message = f"The name at {pointer} does not match {pattern.pattern}."
            yield self.name(message, received=name, received_at=f"{pointer}/name")

    def check_chosen(self, pointer: str, name: str, offered: Container[str]) -> Iterator[Violation]:
        if name and name not in offered:
            message = "The tool choice names a tool that is not on offer."
            yield self.tool_choice(message, received=name, received_at=pointer)

    def check_pairs(self, turn: str, calls: list[CallId], results: list[CallId]) -> Iterator[Violation]:
        """Hold the calls of the turn at the pointer `turn` against the results that follow it at once."""
        if call := _first_without_partner(calls, results):
            message = f"A call at {turn} is not followed at once by its result."
            yield self.unanswered(message, received=call.text, received_at=call.pointer)
        elif result := _first_without_partner(results, calls):
            is_repeat = any(call.text == result.text for call in calls)
            what = "answers a call that has a result already" if is_repeat else "answers no call of the turn before it"
            message = f"The result at {result.pointer.rpartition('/')[0]} {what}."
            yield self.orphaned(message, received=result.text, received_at=result.pointer)


def _first_without_partner(ids: list[CallId], partners: list[CallId]) -> CallId | None:
    if [one.text for one in ids] == [one.text for one in partners]:
        return None
    unpaired = Counter(one.text for one in ids) - Counter(one.text for one in partners)
    # Of those that share an id, the first ones have the partners.
    last = {one.text: one for one in ids}
    return next((last[one.text] for one in ids if one.text in unpaired), None)


def first_mispairing(violations: Iterator[Violation]) -> Iterator[Violation]:
    """A result that is out of place leaves a call unanswered and is an orphan too, but it is one fault."""
    if first := next(violations, None):
        yield first
