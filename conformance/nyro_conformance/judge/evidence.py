"""Findings as a reader gets them: each value shortened to the part that matters."""

from itertools import zip_longest
from typing import Any

import msgspec

from nyro_conformance.pointers import same_json
from nyro_conformance.rules import ABSENT, Level, Violation
from nyro_ir.jsonio import dumps_text, escape

_WIDTH = 160
_LEAD = 40
_MAX_MESSAGE = 400
_MAX_DIFFED = 2000
"""The most JSON text that deepdiff is given: on lists and on lines of text, its time is quadratic."""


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


def present(violation: Violation) -> Finding:
    rule, message, sent, received, sent_at, received_at = violation
    texts = ["" if value is ABSENT else dumps_text(value) for value in (sent, received)]
    # Two long values are shown from just before they part.
    start = max(0, _shared_length(*texts) - _LEAD) if max(map(len, texts)) > _WIDTH else 0
    sent_text, received_text = (_shorten(text, start, _WIDTH) or None for text in texts)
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
    )


def explain(sent: Any, received: Any) -> str:
    """The first way in which two unequal JSON values differ, as a sentence."""
    if len(dumps_text([sent, received])) > _MAX_DIFFED:
        return f"They first differ at {_first_difference(sent, received) or 'the top'}."
    from deepdiff import DeepDiff  # It takes as long to import as the rest of the judge.

    return str(DeepDiff(sent, received, threshold_to_diff_deeper=0).pretty()).partition("\n")[0]


def _first_difference(sent: Any, received: Any) -> str:
    """A JSON pointer."""
    if type(sent) is dict and type(received) is dict:
        members = [(escape(key), sent.get(key, ABSENT), received.get(key, ABSENT)) for key in sent | received]
    elif type(sent) is list and type(received) is list:
        members = [(str(index), *pair) for index, pair in enumerate(zip_longest(sent, received, fillvalue=ABSENT))]
    else:
        return ""
    for step, one, other in members:
        if not same_json(one, other):
            return f"/{step}{_first_difference(one, other)}"
    return ""


def _shared_length(one: str, other: str) -> int:
    differences = (index for index, pair in enumerate(zip(one, other, strict=False)) if pair[0] != pair[1])
    return next(differences, min(len(one), len(other)))


def _shorten(text: str, start: int, width: int) -> str:
    return ("…" if start else "") + text[start : start + width] + ("…" if len(text) > start + width else "")
