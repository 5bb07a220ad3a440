"""The outcome of a run. Saved as JSON, this is the report format."""

from enum import StrEnum

import msgspec

from nyro_conformance.judge.evidence import Finding

FORMAT = 1


class Outcome(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    KNOWN = "known"
    DECLINED = "declined"
    UNSUPPORTED = "unsupported"
    ERROR = "error"


class Message(msgspec.Struct, omit_defaults=True):
    """One HTTP message of a check. A request has a path, and a reply a status."""

    sender: str
    receiver: str
    headers: dict[str, str]
    body: str
    path: str | None = None
    status: int | None = None
    failure: str | None = None


class Result(msgspec.Struct, omit_defaults=True):
    case: str
    route: str
    mode: str
    outcome: Outcome
    findings: list[Finding]
    reason: str | None = None
    """Why there is no verdict."""
    messages: list[Message] = []
    """Kept for a check that has findings."""


class Report(msgspec.Struct):
    format: int
    target: str
    results: list[Result]

    def exit_status(self) -> int:
        outcomes = {result.outcome for result in self.results}
        if Outcome.ERROR in outcomes or outcomes <= {Outcome.UNSUPPORTED}:
            return 2
        return int(Outcome.FAIL in outcomes)
