"""Rules, and the findings that break them."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple


class Level(StrEnum):
    MUST = "must"
    """Breaking the rule changes meaning, is refused by the real API, or breaks an official SDK."""
    SHOULD = "should"


MUST, SHOULD = Level.MUST, Level.SHOULD
ABSENT: Any = object()
"""In a finding: there is no such value to show."""
MEANING = "the case's authored meaning and the carry table"


class Violation(NamedTuple):
    """A finding before its values have been located and shortened for a reader."""

    rule: "Rule"
    message: str
    sent: Any
    received: Any


@dataclass(frozen=True)
class Rule:
    id: str
    level: Level
    reason: str
    source: str

    def __call__(self, message: str, *, sent: Any = ABSENT, received: Any = ABSENT) -> Violation:
        return Violation(self, message, sent, received)


RULES: dict[str, Rule] = {}
"""Complete once `nyro_conformance.judge.verdict` is imported."""


def rule(rule_id: str, level: Level, reason: str, source: str = MEANING) -> Rule:
    assert rule_id not in RULES, rule_id
    RULES[rule_id] = Rule(rule_id, level, reason, source)
    return RULES[rule_id]
