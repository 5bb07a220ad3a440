"""The outcome of a run. Saved as JSON, this is the report format."""

import base64
from datetime import UTC, datetime
from enum import StrEnum
from importlib import metadata
from typing import Annotated

import msgspec

from nyro_conformance.judge.evidence import Finding
from nyro_conformance.routes import hosted_upstreams, matches, protocols_named
from nyro_ir.protocol import Protocol

FORMAT = 1
MAX_SHARDS = 1000


class Outcome(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    KNOWN = "known"
    DECLINED = "declined"
    UNSUPPORTED = "unsupported"
    ERROR = "error"


class Repeat(StrEnum):
    """Why a check was judged on a second attempt."""

    LATE = "late"
    """A deadline passed among other checks, and none did alone."""
    COOLDOWN = "cooldown"
    """It was refused after the upstream had played a failure, and passed on later."""


class Message(msgspec.Struct, omit_defaults=True):
    """One HTTP message of a check. A request has a path, and a reply a status."""

    sender: str
    receiver: str
    headers: dict[str, str]
    body: str
    """As text, with an escape for each byte that is not UTF-8. It ends in `…` if the rest was not kept."""
    path: str | None = None
    status: int | None = None
    failure: str | None = None
    method: str | None = None
    """Of a request. Older reports have none, and mean POST."""
    body_base64: str | None = None
    """The bytes that were kept, where they are not text."""

    def __post_init__(self) -> None:
        if self.body_base64 is not None:
            try:
                base64.b64decode(self.body_base64, validate=True)
            except ValueError:
                raise ValueError("`body_base64` is not base64") from None

    @property
    def content(self) -> bytes:
        if self.body_base64 is None:
            return self.body.encode("utf-8", "backslashreplace")
        return base64.b64decode(self.body_base64)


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
    repeated: Repeat | None = None
    tolerances: list[str] = []
    """The names of the harmless differences that the judge passed over."""
    host: str | None = None
    """The one that the upstream played."""

    @property
    def key(self) -> tuple[str, str, str]:
        return self.case, self.route, self.mode

    @property
    def has_verdict(self) -> bool:
        return self.outcome not in (Outcome.UNSUPPORTED, Outcome.ERROR)


class KnownFailure(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """An entry of a known-failures file. `case`, `route` and `mode` are globs."""

    rule: str
    reason: str
    case: str = "*"
    route: str = "*"
    mode: str = "*"
    cause: str = ""
    """Without one, it lists every cause under its rule."""
    seen_in: tuple[str, ...] = ()
    """The cases that have shown it, if only narrowed runs have. They are enough to tell that it is gone."""

    @property
    def name(self) -> str:
        return self.cause or self.rule

    def covers(self, key: tuple[str, str, str]) -> bool:
        globs = self.case, self.route, self.mode
        return all(glob == "*" or matches(name, [glob]) for name, glob in zip(key, globs, strict=True))


class Scope(msgspec.Struct, frozen=True, omit_defaults=True):
    """What a run set out to check."""

    checks: int
    """In all of its shards together."""
    cases: tuple[str, ...] = ()
    routes: tuple[str, ...] = ()
    mode: str | None = None
    shard: Annotated[int, msgspec.Meta(ge=1)] = 1
    shards: Annotated[int, msgspec.Meta(ge=1, le=MAX_SHARDS)] = 1
    profiles: tuple[str, ...] = ()
    agents: tuple[str, ...] = ()
    """Of `agents`, whose cases start with these names."""

    def selects(self, result: Result) -> bool:
        """Whether the check belongs to one of its shards, as far as the globs tell."""
        if self.mode not in (None, result.mode):
            return False
        if self.agents and result.case.partition("/")[0] not in self.agents:
            return False
        return matches(result.case, self.cases or ["*"]) and matches(result.route, self.routes or ["*"])


class CheckKey(msgspec.Struct, frozen=True):
    case: str
    route: str
    mode: str


class CauseSummary(msgspec.Struct, frozen=True):
    """An entry of a saved report's `causes`. We never read it back, since results get merged and filtered."""

    id: str
    title: str
    level: str
    checks: int
    routes: list[str]
    example: CheckKey
    rule: str = ""
    side: str = ""
    mends: int = 0
    known: bool = False
    agents: list[str] = []


class Report(msgspec.Struct, omit_defaults=True):
    format: int
    target: str
    results: list[Result]
    strict: bool = False
    partial: bool = False
    """The run was cut short. The checks that it did not reach have the outcome `error`."""
    stale: list[KnownFailure] = []
    """Known failures that no longer occur."""
    scopes: list[Scope] = []
    """One for each run that was merged into this report."""
    missing: list[Annotated[str, msgspec.Meta(pattern=r"^\d+/\d+\Z")]] = []
    """Shards, such as "2/4", that `report` was not given."""
    unsent: int = 0
    """Examples that `fuzz` had no time for."""
    date: str | None = None
    """When the run ended, in UTC, such as "2026-05-14T09:30:00Z". Of merged runs, the last."""
    version: str | None = None
    """Of nyro-conformance. The first release saved neither this nor the date."""
    is_converter: bool = False
    """The target has no server, so nothing can be sent to it by hand."""
    outbound: list[Annotated[str, msgspec.Meta(pattern=r"^[a-z0-9.-]+(:\d+)?\Z")]] = []
    """The other hosts that an isolated gateway tried to reach."""
    target_version: str | None = None
    """Of the gateway, as `--target-version` gave it."""

    def stamped(self) -> "Report":
        """As a run that has just ended."""
        date = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        return msgspec.structs.replace(self, date=date, version=metadata.version("nyro-conformance"))

    def protocols(self) -> list[Protocol]:
        """The rows and columns of its grid of routes."""
        return protocols_named({result.route for result in self.results})

    def hosted_upstreams(self) -> list[str]:
        return hosted_upstreams({result.route for result in self.results})

    def exit_status(self) -> int:
        outcomes = {result.outcome for result in self.results}
        if self.missing or Outcome.ERROR in outcomes or outcomes <= {Outcome.UNSUPPORTED}:
            return 2
        return int(Outcome.FAIL in outcomes or bool(self.stale))
