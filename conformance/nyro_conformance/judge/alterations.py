"""The way in which a text or a JSON value was altered, which tells one bug from another under the same rule.

The ways are few and wide on purpose: one bug should give one of them, whatever value it meets.
"""

import html
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from nyro_conformance.judge.evidence import first_difference
from nyro_conformance.rules import ABSENT, Violation


class Alteration(NamedTuple):
    name: str
    words: str

    def of(self, violation: Violation) -> Violation:
        return violation.about(self.name, f"{violation.rule.title}: {self.words}")


_NOT_PLAIN = re.compile(r"\\u[0-9a-fA-F]{4}|[^ -~\s]|[?\s]")
_QUOTING = re.compile(r"""\\[nrt]|[\\"'\s]""")
_OF_TEXT: list[tuple[Alteration, Callable[[str], str]]] = [
    (Alteration("whitespace", "whitespace is added, dropped or replaced"), lambda text: "".join(text.split())),
    (Alteration("characters", "characters outside printable ASCII are damaged"), lambda text: _NOT_PLAIN.sub("", text)),
    (Alteration("letter-case", "letters change case"), str.casefold),
    (Alteration("escaping", "it is escaped or unescaped"), lambda text: _QUOTING.sub("", html.unescape(text))),
]
"""Each with the function that makes two texts equal if it is all that happened."""
_SHORTENED = Alteration("shortened", "part of it is gone")
_LENGTHENED = Alteration("lengthened", "something is added to it")
_NOT_JSON = Alteration("not-json", "JSON became other text, or the other way round")
_MEMBERS_LOST = Alteration("members-lost", "members are gone")
_EMPTY_LOST = Alteration("empty-values-lost", "empty, false or null values are gone")
_MEMBERS_ADDED = Alteration("members-added", "members are added")
_NUMBERS = Alteration("numbers", "a number has another value")
_TYPES = Alteration("types", "a value has another type")


def with_text_alteration(violation: Violation, sent: str, received: str) -> Violation:
    alteration = _of_text(sent, received)
    return alteration.of(violation) if alteration else violation


def with_value_alteration(violation: Violation, sent: Any, received: Any) -> Violation:
    alteration = _of_value(sent, received)
    return alteration.of(violation) if alteration else violation


def _of_text(sent: str, received: str) -> Alteration | None:
    for alteration, levelled in _OF_TEXT:
        if levelled(sent) == levelled(received):
            return alteration
    if received in sent:
        return _SHORTENED
    return _LENGTHENED if sent in received else None


def _of_value(sent: Any, received: Any) -> Alteration | None:
    if type(sent) is not type(received):
        return _NOT_JSON
    if type(sent) is dict and not received and any(sent.values()):
        return _MEMBERS_LOST
    _, one, other = first_difference(sent, received)
    if other is ABSENT:
        return _MEMBERS_LOST if one else _EMPTY_LOST
    if one is ABSENT:
        return _MEMBERS_ADDED
    if type(one) is str and type(other) is str:
        return _of_text(one, other)
    return _NUMBERS if {type(one), type(other)} <= {int, float} else _TYPES
