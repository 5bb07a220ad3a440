"""Rules, and what it is to break one. The judge and the protocols' own checks share these words."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple


class Level(StrEnum):
    MUST = "must"
    """Breaking the rule changes meaning, is refused by the real API, or breaks an official SDK."""
    SHOULD = "should"


class Side(StrEnum):
    """Where a fault shows."""

    REQUEST = "request"
    RESPONSE = "response"
    SERVER = "server"
    """In what the gateway does, and not in what it writes."""


class Harm(StrEnum):
    MEANING = "meaning"
    """The model or the client reads something else, and nothing tells them so."""
    COST = "cost"
    """Token counts or caching are wrong, and nothing tells of it."""
    BREAKAGE = "breakage"
    """An API or an SDK refuses the message, or an error is wrong."""


class Feature(StrEnum):
    """What a fault happened to."""

    MESSAGE = "message"
    """A request or an answer as a whole."""
    SHAPE = "shape"
    """The members and types of a body or an event."""
    STREAM = "stream"
    TRANSPORT = "transport"
    INSTRUCTION = "instruction"
    TEXT = "text"
    ROLE = "role"
    ORDER = "order"
    MEDIA = "media"
    TOOL = "tool"
    TOOL_CHOICE = "tool-choice"
    TOOL_CALL = "tool-call"
    CALL_ID = "call-id"
    TOOL_RESULT = "tool-result"
    REASONING = "reasoning"
    """What the model thought, as text."""
    SIGNATURE = "signature"
    REFUSAL = "refusal"
    BLOCK = "block"
    """A kind of content that only one protocol has."""
    FORMAT = "format"
    SETTING = "setting"
    FIELD = "field"
    """A member that only one protocol has."""
    CACHE = "cache"
    STOP = "stop"
    USAGE = "usage"
    ERROR = "error"


class Change(StrEnum):
    """What happened to it."""

    LOST = "lost"
    CHANGED = "changed"
    INVENTED = "invented"
    MOVED = "moved"
    LEAKED = "leaked"
    INVALID = "invalid"
    FAILED = "failed"
    """It was refused, or did not come."""


MUST, SHOULD = Level.MUST, Level.SHOULD
ABSENT: Any = object()
"""In a violation: there is no such value to show."""
MEANING = "the case's authored meaning and the carry table"


class FaultKind(NamedTuple):
    """A kind of fault, by the structure of the rules that report it. None stands for any."""

    feature: Feature | None = None
    change: Change | None = None
    side: Side | None = None
    level: Level = MUST
    """Of the rules that can explain another. It is seldom `should`, which would hide a `must`."""

    def covers(self, rule: "Rule") -> bool:
        return (
            self.feature in (None, rule.feature)
            and self.change in (None, rule.change)
            and self.side in (None, rule.side)
        )


@dataclass(frozen=True, eq=False)
class Rule:
    id: str
    level: Level
    reason: str
    title: str
    """What goes wrong when it is broken, as the title of a bug report."""
    source: str
    side: Side
    feature: Feature
    change: Change
    harm: Harm
    follows: tuple[FaultKind, ...]
    """The faults that break this rule too, as a consequence. One fault gives one finding."""

    def __call__(
        self,
        message: str,
        *,
        sent: Any = ABSENT,
        received: Any = ABSENT,
        sent_at: str | None = None,
        received_at: str | None = None,
    ) -> "Violation":
        return Violation(self, message, sent, received, sent_at, received_at)


class Subject(NamedTuple):
    """What tells one bug from another under the same rule: a feature or a path, and what happened to it."""

    name: str
    """Part of a cause's id, which users store. It holds nothing of the case, and never changes.

    It names a protocol only if one check can tell that the code for that protocol is at fault.
    """
    title: str


class Violation(NamedTuple):
    """A finding before its values have been shortened for a reader."""

    rule: Rule
    message: str
    sent: Any
    received: Any
    sent_at: str | None = None
    """A JSON pointer into what went into the gateway. In a stream it starts with the event's number."""
    received_at: str | None = None
    """The same, into what came out."""
    subject: Subject | None = None

    def about(self, name: str, title: str) -> "Violation":
        return self._replace(subject=Subject(name, title))

    def at_member(self, name: str) -> "Violation":
        return self.about(name, f"{self.rule.title}: `{name}`")


class Tolerance(NamedTuple):
    """A difference that is no fault, and why not."""

    name: str
    reason: str


@dataclass
class RuleSet:
    """The rules and tolerances of one module. The catalogue lists the sets, so importing one changes nothing."""

    side: Side
    feature: Feature
    harm: Harm
    rules: list[Rule] = field(default_factory=list)
    tolerances: list[Tolerance] = field(default_factory=list)
    source: str = MEANING

    def add(
        self,
        rule_id: str,
        level: Level,
        change: Change,
        reason: str,
        source: str | None = None,
        *,
        title: str,
        side: Side | None = None,
        feature: Feature | None = None,
        harm: Harm | None = None,
        follows: Iterable[FaultKind] = (),
    ) -> Rule:
        """A rule has the set's source, side, feature and harm unless it names its own."""
        rule = Rule(
            id=rule_id,
            level=level,
            reason=reason,
            title=title,
            source=source or self.source,
            side=side or self.side,
            feature=feature or self.feature,
            change=change,
            harm=harm or self.harm,
            follows=tuple(follows),
        )
        self.rules.append(rule)
        return rule

    def tolerance(self, name: str, reason: str) -> Tolerance:
        self.tolerances.append(Tolerance(name, reason))
        return self.tolerances[-1]


def explains(causes: Iterable[Rule], faults: Iterable[FaultKind]) -> bool:
    """Whether one of the broken rules is such a fault."""
    faults = list(faults)
    return any(cause.level == fault.level and fault.covers(cause) for cause in causes for fault in faults)


def without_consequences(violations: Iterable[Violation], causes: Iterable[Violation]) -> list[Violation]:
    """Leaves out each violation that may follow from one of the causes."""
    broken = {cause.rule for cause in causes}
    return [one for one in violations if not explains(broken - {one.rule}, one.rule.follows)]
