"""The outcome of a run. Saved as JSON, this is the report format."""

from enum import StrEnum
from typing import Annotated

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
    """Kept for a check that has findings: four for each turn, or two if the upstream was not called."""
    losses: list[str] = []
    """What did not arrive, and that the carry table allows to be lost."""
    retries: int = 0
    """How often the gateway called the upstream again."""

    @property
    def key(self) -> tuple[str, str, str]:
        return self.case, self.route, self.mode


class KnownFailure(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """An entry of a known-failures file. `case`, `route` and `mode` are globs."""

    rule: str
    reason: Annotated[str, msgspec.Meta(min_length=1)]
    case: str = "*"
    route: str = "*"
    mode: str = "*"


class Report(msgspec.Struct, omit_defaults=True):
    format: int
    target: str
    results: list[Result]
    strict: bool = False
    partial: bool = False
    """The run was cut short. The checks that it did not reach have the outcome `error`."""
    stale: list[KnownFailure] = []
    """Known failures that no longer occur."""

    def exit_status(self) -> int:
        outcomes = {result.outcome for result in self.results}
        if Outcome.ERROR in outcomes or outcomes <= {Outcome.UNSUPPORTED}:
            return 2
        return int(Outcome.FAIL in outcomes or bool(self.stale))
