"""Findings as a reader gets them: each value shortened, and located in the message that held it."""

from typing import Any

import msgspec

from nyro_conformance.judge.findings import ABSENT, Level, Violation
from nyro_conformance.pointers import nodes, same_json
from nyro_ir.jsonio import dumps_text

_WIDTH = 160
_LEAD = 40
_MAX_MESSAGE = 400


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


def present(violation: Violation, sent_body: Any = None, received_body: Any = None) -> Finding:
    rule, message, sent, received = violation
    texts = ["" if value is ABSENT else dumps_text(value) for value in (sent, received)]
    # Two long values are shown from just before they part.
    start = max(0, _shared_length(*texts) - _LEAD) if max(map(len, texts)) > _WIDTH else 0
    sent_text, received_text = (_shorten(text, start, _WIDTH) or None for text in texts)
    message = _shorten(message, 0, _MAX_MESSAGE)
    sent_at, received_at = _locate(sent, sent_body), _locate(received, received_body)
    return Finding(rule.id, rule.level, message, sent_text, sent_at, received_text, received_at)


def explain(sent: Any, received: Any) -> str:
    """The first way in which two unequal JSON values differ, as a sentence."""
    from deepdiff import DeepDiff  # It takes as long to import as the rest of the judge.

    return str(DeepDiff(sent, received, threshold_to_diff_deeper=0).pretty()).partition("\n")[0]


def _shared_length(one: str, other: str) -> int:
    differences = (index for index, pair in enumerate(zip(one, other, strict=False)) if pair[0] != pair[1])
    return next(differences, min(len(one), len(other)))


def _shorten(text: str, start: int, width: int) -> str:
    return ("…" if start else "") + text[start : start + width] + ("…" if len(text) > start + width else "")


def _locate(value: Any, body: Any) -> str | None:
    """A value that stands in two places has no pointer, since either could be meant."""
    if value is ABSENT or value is None or body is None:
        return None
    places = [pointer for pointer, node in nodes(body) if same_json(node, value)]
    if not places and type(value) is str and value:
        places = [pointer for pointer, node in nodes(body) if type(node) is str and value in node]
    return places[0] if len(places) == 1 and places[0] else None
