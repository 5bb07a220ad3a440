"""Findings as a reader gets them: each value shortened, and located in the message that held it."""

from bisect import bisect_right
from collections.abc import Hashable, Iterable
from functools import cached_property
from itertools import accumulate, zip_longest
from typing import Any

import msgspec

from nyro_conformance.judge.pairing import json_key
from nyro_conformance.judge.search import SearchableText
from nyro_conformance.pointers import nodes, same_json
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


class _Body:
    """A message in which values are looked up. It is read once, however many findings there are."""

    def __init__(self, body: Any) -> None:
        self._body = body
        self._indexes: dict[type, dict[Hashable, str | None]] = {}

    def locate(self, value: Any) -> str | None:
        """A value that stands in two places has no pointer, since either could be meant."""
        if value is ABSENT or value is None or self._body is None:
            return None
        index, key = self._index(_kind(value)), json_key(value)
        if key in index:
            return index[key] or None
        return self._holder(value) if isinstance(value, str) and value else None

    def _index(self, kind: type) -> dict[Hashable, str | None]:
        if kind not in self._indexes:
            index = self._indexes[kind] = {}
            for pointer, node in self._nodes:
                if _kind(node) is kind:
                    key = json_key(node)
                    index[key] = None if key in index else pointer
        return self._indexes[kind]

    def _holder(self, part: str) -> str | None:
        """The pointer of the one string that has this part in it."""
        pointers, ends, whole = self._strings
        holders: list[str] = []
        start = whole.find(part)
        while start >= 0 and len(holders) < 2:
            number = bisect_right(ends, start)
            if start + len(part) < ends[number]:
                holders.append(pointers[number])
            start = whole.find(part, ends[number])
        return holders[0] or None if len(holders) == 1 else None

    @cached_property
    def _nodes(self) -> list[tuple[str, Any]]:
        return list(nodes(self._body))

    @cached_property
    def _strings(self) -> tuple[list[str], list[int], SearchableText]:
        """The strings as one text with a separator after each, and the pointer and the end of each."""
        strings = {pointer: node + "\0" for pointer, node in self._nodes if type(node) is str}
        return list(strings), list(accumulate(map(len, strings.values()))), SearchableText("".join(strings.values()))


def _kind(value: Any) -> type:
    """Lists and objects are indexed only for a finding that quotes one, since their keys cost the most."""
    return type(value) if type(value) in (dict, list) else object


def present(violation: Violation, sent_body: Any = None, received_body: Any = None) -> Finding:
    return _present(violation, _Body(sent_body), _Body(received_body))


def present_all(violations: Iterable[Violation], sent_body: Any, received_body: Any) -> list[Finding]:
    bodies = _Body(sent_body), _Body(received_body)
    return [_present(violation, *bodies) for violation in violations]


def _present(violation: Violation, sent_body: _Body, received_body: _Body) -> Finding:
    rule, message, sent, received, sent_at, received_at = violation
    texts = ["" if value is ABSENT else dumps_text(value) for value in (sent, received)]
    # Two long values are shown from just before they part.
    start = max(0, _shared_length(*texts) - _LEAD) if max(map(len, texts)) > _WIDTH else 0
    sent_text, received_text = (_shorten(text, start, _WIDTH) or None for text in texts)
    message = _shorten(message, 0, _MAX_MESSAGE)
    sent_at, received_at = sent_at or sent_body.locate(sent), received_at or received_body.locate(received)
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
