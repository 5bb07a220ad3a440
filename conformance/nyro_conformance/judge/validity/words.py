"""Words of one protocol in another's response. One that no protocol has may be new, and is left to the schemas."""

from collections.abc import Iterator
from typing import Any

from nyro_conformance.judge.validity.foreign import foreign_stops
from nyro_conformance.protocols.registry import spec_of
from nyro_conformance.rules import MUST, Change, Feature, Harm, RuleSet, Side, Violation
from nyro_ir.protocol import Protocol

_SOURCE = "the answer types of the vendors' SDKs"
RULES = RuleSet(Side.RESPONSE, Feature.ROLE, Harm.BREAKAGE)
ROLE = RULES.add(
    "api.answer.role",
    MUST,
    Change.INVALID,
    "An answer has the model's role, under which the client sends it back.",
    _SOURCE,
    title="The answer has the wrong role",
)
STOP = RULES.add(
    "api.answer.foreign-stop",
    MUST,
    Change.INVALID,
    "A stop reason is not another protocol's, which no client knows.",
    _SOURCE,
    title="The stop reason is another protocol's word",
    feature=Feature.STOP,
)


def check_words(
    protocol: Protocol, payload: Any, *, place: str, pointer: str, origin: Protocol | None
) -> Iterator[Violation]:
    """`payload` is a whole response or one event. `place` names it for a reader, and `pointer` is where it stands."""
    words = spec_of(protocol).validity.words
    for within, role in words.find_roles(payload):
        if type(role) is str and role not in ("", words.role):
            yield ROLE(f"In {place}, the role is not {words.role}.", received=role, received_at=pointer + within)
    for within, stop in words.find_stops(payload):
        if type(stop) is str and stop in foreign_stops(protocol, origin):
            message = f"In {place}, the stop reason is not a word of {protocol}."
            yield STOP(message, received=stop, received_at=pointer + within)
