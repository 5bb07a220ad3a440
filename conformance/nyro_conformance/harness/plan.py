"""What to check, and against what: the part of a run that the command line and the pytest plugin share."""

import shlex
from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from nyro_conformance.corpus.case import Check, Golden
from nyro_conformance.corpus.folders import load_corpora
from nyro_conformance.corpus.selection import expand, select_cases, select_routes, shard
from nyro_conformance.exceptions import SetupError
from nyro_conformance.harness.library import Library, LibraryStage, load_library
from nyro_conformance.harness.rig import rigged
from nyro_conformance.harness.runner import Runner
from nyro_conformance.harness.stage import Stage
from nyro_conformance.harness.target import Target, load_target
from nyro_conformance.judge.schemas.store import known_snapshot
from nyro_conformance.known import Key, Known
from nyro_conformance.results import Result
from nyro_conformance.routes import Mode

_LIBRARY = "python:"


@dataclass
class Plan:
    target: str = "reference"
    """A preset, a target file, or `python:MODULE:NAME` for a `Library`."""
    cases: Sequence[str] = ()
    routes: Sequence[str] = ()
    mode: Mode | None = None
    corpora: Sequence[Path] = ()
    snapshot: str | None = None
    shard: tuple[int, int] = (1, 1)
    known: Known = field(default_factory=Known)
    strict: bool = False

    @cached_property
    def subject(self) -> Target | Library:
        if self.target.startswith(_LIBRARY):
            return load_library(self.target.removeprefix(_LIBRARY))
        return load_target(self.target)

    @cached_property
    def goldens(self) -> list[Golden]:
        return load_corpora(self.corpora)

    @cached_property
    def checks(self) -> list[Check]:
        snapshot = self.snapshot and known_snapshot(self.snapshot)
        checks = expand(select_cases(self.goldens, self.cases), select_routes(self.routes), snapshot)
        checks = shard([check for check in checks if self.mode in (None, check.mode)], *self.shard)
        if not checks:
            raise SetupError("none of these cases runs on these routes, in this mode and this shard")
        return checks

    def left_out(self) -> list[Key]:
        chosen = {check.key for check in self.checks}
        return [check.key for check in expand(self.goldens) if check.key not in chosen]

    def staged(self) -> AbstractAsyncContextManager[Stage]:
        """Starts the gateway, and always stops it."""
        return nullcontext(LibraryStage(self.subject)) if isinstance(self.subject, Library) else rigged(self.subject)

    async def run(self, record: Callable[[Result], None], *, keep_messages: bool = False) -> None:
        checks = self.checks
        async with self.staged() as stage:
            runner = Runner(stage, strict=self.strict, keep_messages=keep_messages)
            await runner.run(checks, lambda result: record(self.annotated(result)))

    def annotated(self, result: Result) -> Result:
        """With its known findings marked, and the command that shows each again."""
        if not result.findings:
            return result
        words = ["nyro-conformance", "show", result.case, "--route", result.route, "--mode", result.mode]
        words += ["--target", self.target, *(word for folder in self.corpora for word in ("--corpus", str(folder)))]
        words += ["--snapshot", self.snapshot] if self.snapshot else []
        findings = [replace(finding, replay=shlex.join(words)) for finding in result.findings]
        return self.known.excuse(replace(result, findings=findings), strict=self.strict)
