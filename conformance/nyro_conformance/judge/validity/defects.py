"""All that is invalid in one message: what `lint` and the live judge both ask for.

The rules know why a member matters, and the schemas know every member. A `must` from the rules comes first and alone,
since a schema would report the same fault again in other words. `headers` are always the request's.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from nyro_conformance.judge.grammar.repeats import once_each
from nyro_conformance.judge.validity import check_request, check_response
from nyro_conformance.judge.validity.anthropic import check_version
from nyro_conformance.judge.validity.envelopes import check_envelope
from nyro_conformance.judge.validity.schemas import check_schema
from nyro_conformance.judge.validity.streams import check_stream
from nyro_conformance.pointers import dig
from nyro_conformance.rules import MUST, Violation
from nyro_conformance.transcript import Event
from nyro_ir.protocol import ANTHROPIC, Protocol

Headers = Mapping[str, str]


def request_defects(
    protocol: Protocol, body: Any, *, path: str, headers: Headers, snapshot: str | None = None, all_headers: bool = True
) -> list[Violation]:
    """Without `all_headers` a missing header may be the recorder's doing, and is not held against the request."""
    by_rules = check_request(protocol, body, path=path, headers=headers)
    found = _combined(by_rules, check_schema(protocol, "request", body, headers=headers, snapshot=snapshot))
    return [*found, *(check_version(body, headers) if all_headers and protocol == ANTHROPIC else ())]


def answer_defects(
    protocol: Protocol, body: Any, *, headers: Headers | None = None, snapshot: str | None = None
) -> list[Violation]:
    by_schema = check_schema(protocol, "response", body, headers=headers, snapshot=snapshot)
    return _combined(check_response(protocol, body), by_schema)


def stream_defects(
    protocol: Protocol, events: list[Event], *, headers: Headers | None = None, snapshot: str | None = None
) -> list[Violation]:
    """It says nothing of a missing ending, which only the caller can blame on someone."""

    def by_schema() -> Iterator[Violation]:
        for event in events:
            if type(event.payload) is dict:
                yield from check_schema(protocol, "event", event.payload, headers=headers, snapshot=snapshot)

    return _combined(check_stream(protocol, events), once_each(by_schema()))


def error_defects(protocol: Protocol, body: Any, *, snapshot: str | None = None) -> list[Violation]:
    by_schema = list(check_schema(protocol, "error", body, snapshot=snapshot))
    # Within a wrapper the schema can name the member that the SDK reads. Anything else is about the whole envelope.
    within = _musts(by_schema) if type(dig(body, "error")) is dict else []
    return within or list(check_envelope(protocol, body)) or by_schema


def _combined(by_rules: Iterable[Violation], by_schema: Iterable[Violation]) -> list[Violation]:
    found = list(by_rules)
    if _musts(found):
        return found
    # An object of the wrong kind lacks much, and has much that is unknown.
    departures = list(by_schema)
    return found + (_musts(departures) or departures)


def _musts(violations: list[Violation]) -> list[Violation]:
    return [violation for violation in violations if violation.rule.level == MUST]
