"""Bugs that show in several places of one exchange, each under the rule of its place. Only the first is reported."""

from collections.abc import Iterable
from typing import Any

from nyro_conformance.framing import parsed
from nyro_conformance.pointers import same_json
from nyro_conformance.rules import Rule, Violation
from nyro_ir.content import ToolKind

_EXACT_INTEGERS = 2**53
_LARGEST_DOUBLE = 10**308


def one_rule_for_each_bug(violations: Iterable[Violation]) -> list[Violation]:
    rules: dict[str, Rule] = {}
    kept = []
    for violation in violations:
        bug = _bug(violation)
        if bug is None or rules.setdefault(bug, violation.rule) is violation.rule:
            kept.append(violation)
    return kept


def _bug(violation: Violation) -> str | None:
    if (violation.sent, violation.received) == (ToolKind.CUSTOM, ToolKind.FUNCTION):
        return "a custom tool is taken for a function"
    sent, received = _value(violation.sent), _value(violation.received)
    if not same_json(sent, received) and same_json(_as_doubles(sent), _as_doubles(received)):
        return "integers pass through a double"
    return None


def _value(quoted: Any) -> Any:
    """A tool's result is JSON in a text."""
    return (parsed(quoted) or quoted) if type(quoted) is str else quoted


def _as_doubles(value: Any) -> Any:
    if type(value) is dict:
        return {key: _as_doubles(item) for key, item in value.items()}
    if type(value) is list:
        return [_as_doubles(item) for item in value]
    return float(value) if type(value) is int and _EXACT_INTEGERS < abs(value) < _LARGEST_DOUBLE else value
