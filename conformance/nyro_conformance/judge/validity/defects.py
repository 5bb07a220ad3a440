"""All that is invalid in one message: what `lint` and the live judge both ask for."""

from collections.abc import Mapping
from typing import Any

from nyro_conformance.judge.envelopes import check_envelope
from nyro_conformance.judge.findings import Violation
from nyro_conformance.judge.grammar import check_stream
from nyro_conformance.judge.validity import check_request, check_response
from nyro_conformance.transcript import Event
from nyro_ir.protocol import Protocol

Headers = Mapping[str, str]


def request_defects(
    protocol: Protocol, body: Any, *, path: str, headers: Headers, snapshot: str | None = None
) -> list[Violation]:
    return list(check_request(protocol, body, path=path, headers=headers))


def answer_defects(
    protocol: Protocol, body: Any, *, headers: Headers | None = None, snapshot: str | None = None
) -> list[Violation]:
    return list(check_response(protocol, body))


def stream_defects(
    protocol: Protocol, events: list[Event], *, headers: Headers | None = None, snapshot: str | None = None
) -> list[Violation]:
    return list(check_stream(protocol, events))


def error_defects(protocol: Protocol, body: Any, *, snapshot: str | None = None) -> list[Violation]:
    return list(check_envelope(protocol, body))
