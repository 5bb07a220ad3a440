"""All that is invalid in one message: what `lint` and the live judge both ask for.

The rules know why a member matters, and the schemas know every member. A `must` from the rules comes first and alone,
since a schema would report the same fault again in other words. `headers` are always the request's.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from nyro_conformance.judge.envelopes import check_envelope
from nyro_conformance.judge.findings import MUST, Violation
from nyro_conformance.judge.grammar import check_stream
from nyro_conformance.judge.grammar.repeats import once_each
from nyro_conformance.judge.schemas import check_schema
from nyro_conformance.judge.validity import check_request, check_response
from nyro_conformance.transcript import Event
from nyro_ir.protocol import Protocol

Headers = Mapping[str, str]


def request_defects(
    protocol: Protocol, body: Any, *, path: str, headers: Headers, snapshot: str | None = None
) -> list[Violation]:
    by_rules = check_request(protocol, body, path=path, headers=headers)
    return _combined(by_rules, check_schema(protocol, "request", body, headers=headers, snapshot=snapshot))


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
    # Every finding of the envelope's is about the whole body.
    return list(check_envelope(protocol, body)) or list(check_schema(protocol, "error", body, snapshot=snapshot))


def _combined(by_rules: Iterable[Violation], by_schema: Iterable[Violation]) -> list[Violation]:
    found = list(by_rules)
    return found if any(violation.rule.level == MUST for violation in found) else [*found, *by_schema]
