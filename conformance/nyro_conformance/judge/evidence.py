"""Findings as a reader gets them: each value shortened to the part that matters."""

import re
from itertools import zip_longest
from typing import Any

import msgspec

from nyro_conformance.pointers import same_json
from nyro_conformance.rules import ABSENT, Level, Violation
from nyro_ir.jsonio import dumps_text, escape

SECOND_TURN = "On the second turn: "
"""Starts the message of a finding whose pointers are into that turn."""
WITHOUT_QUIRK = "On another try, without the upstream's quirk: "
"""Starts the message of one whose pointers are into messages that a report does not keep."""
_WIDTH = 160
_LEAD = 40
_MAX_MESSAGE = 400
_QUOTE_WIDTH = 80
"""Of a value within a message."""
_MAX_TITLE = 160
_MAX_SUBJECT = 80
_NOT_IN_IDS = re.compile(r"[^\w.]+", re.ASCII)


class Finding(msgspec.Struct, frozen=True, omit_defaults=True):
    """`sent` went into the gateway and `received` came out, both as JSON text. The `_at` fields are JSON pointers."""

    rule: str
    level: Level
    message: str
    sent: str | None = None
    sent_at: str | None = None
    received: str | None = None
    received_at: str | None = None
    replay: str | None = None
    """The command that shows it again."""
    known: str | None = None
    """The reason that the known-failures file gives for it."""
    feature: str | None = None
    change: str | None = None
    harm: str | None = None
    """These three are the rule's. They are plain text, since another release may know other values."""
    cause: str | None = None
    """The id of the bug that it shows. The first release did not save it."""
    title: str | None = None
    """What that bug does."""


def present(violation: Violation) -> Finding:
    rule, message, sent, received, sent_at, received_at, subject = violation
    one, other = ("" if value is ABSENT else dumps_text(value) for value in (sent, received))
    sent_text, received_text = (text or None for text in _shortened_pair(one, other, _WIDTH))
    message = _shorten(message, 0, _MAX_MESSAGE)
    return Finding(
        rule.id,
        rule.level,
        message,
        sent_text,
        sent_at,
        received_text,
        received_at,
        feature=rule.feature,
        change=rule.change,
        harm=rule.harm,
        cause=cause_id(rule.id, subject.name if subject else ""),
        title=_shorten(subject.title if subject else rule.title, 0, _MAX_TITLE),
    )


def cause_id(rule_id: str, subject: str) -> str:
    """It depends on one finding alone, so no other check, filter or bug can change it. A shell takes it unquoted."""
    name = _NOT_IN_IDS.sub("-", subject).strip("-.")[:_MAX_SUBJECT]
    return f"{rule_id}:{name}" if name else rule_id


def explain(sent: Any, received: Any) -> str:
    """The first way in which two unequal JSON values differ, as a sentence."""
    pointer, one, other = first_difference(sent, received)
    place = pointer or "The value"
    if other is ABSENT:
        return f"{place} is gone. It was {_quoted(one)}."
    if one is ABSENT:
        return f"{place} was added, as {_quoted(other)}."
    was, now = _shortened_pair(dumps_text(one), dumps_text(other), _QUOTE_WIDTH)
    return f"{place} was {was}, and is now {now}."


def first_difference(sent: Any, received: Any) -> tuple[str, Any, Any]:
    """A JSON pointer, and what each of the two has there."""
    members = []
    if type(sent) is dict and type(received) is dict:
        members = [(escape(key), sent.get(key, ABSENT), received.get(key, ABSENT)) for key in sent | received]
    elif type(sent) is list and type(received) is list:
        members = [(str(index), *pair) for index, pair in enumerate(zip_longest(sent, received, fillvalue=ABSENT))]
    for step, one, other in members:
        if not same_json(one, other):
            pointer, was, now = first_difference(one, other)
            return f"/{step}{pointer}", was, now
    return "", sent, received


def _quoted(value: Any) -> str:
    return _shorten(dumps_text(value), 0, _QUOTE_WIDTH)


def _shortened_pair(one: str, other: str, width: int) -> tuple[str, str]:
    """Two long values are shown from just before they part."""
    start = max(0, _shared_length(one, other) - _LEAD) if max(len(one), len(other)) > width else 0
    return _shorten(one, start, width), _shorten(other, start, width)


def _shared_length(one: str, other: str) -> int:
    differences = (index for index, pair in enumerate(zip(one, other, strict=False)) if pair[0] != pair[1])
    return next(differences, min(len(one), len(other)))


def _shorten(text: str, start: int, width: int) -> str:
    return ("…" if start else "") + text[start : start + width] + ("…" if len(text) > start + width else "")
