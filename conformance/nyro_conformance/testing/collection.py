"""Each check as a test. A process starts its gateway at its first check, so each xdist worker has its own."""

import asyncio
from collections.abc import Generator, Iterator
from contextlib import AsyncExitStack
from functools import cached_property
from pathlib import Path
from typing import Any

import pytest

from nyro_conformance.corpus.case import Check
from nyro_conformance.exceptions import SetupError
from nyro_conformance.harness.cooldowns import may_start_cooldown
from nyro_conformance.harness.gateway.target import Target
from nyro_conformance.harness.plan import Plan
from nyro_conformance.harness.runner import Runner
from nyro_conformance.known import Key, Known
from nyro_conformance.plain_text import printable
from nyro_conformance.reports import wording
from nyro_conformance.reports.commands import show_command
from nyro_conformance.results import Outcome, Result
from nyro_conformance.rules import MUST

_NAME = "nyro-conformance"


class Checks:
    def __init__(self, config: pytest.Config) -> None:
        option = config.option
        corpora = [Path(folder) for folder in option.nyro_corpus]
        self.plan = Plan(option.nyro_target, option.nyro_case, option.nyro_route, corpora=corpora)
        self.plan.profiles, self.plan.strict = option.nyro_profile, option.nyro_strict
        try:
            self.plan.known = Known.load(Path(option.nyro_known)) if option.nyro_known else Known()
            subject = self.plan.subject
            # A gateway may avoid an upstream after an error, so those checks come last.
            self.in_order = sorted(self.plan.checks, key=may_start_cooldown)
        except SetupError as error:
            raise pytest.UsageError(printable(str(error))) from None
        if getattr(option, "numprocesses", None) and isinstance(subject, Target) and subject.upstream_port:
            raise pytest.UsageError("a target with a fixed `upstream_port` cannot be shared by several workers")
        self._loop = asyncio.Runner(loop_factory=asyncio.new_event_loop)
        self._opened = AsyncExitStack()
        self._trouble: SetupError | None = None
        self._results: dict[Key, Result] = {}
        self._was_skipped: set[bool] = set()
        if not hasattr(config, "workerinput"):
            for mistake in self.plan.known.mistakes({golden.id for golden in self.plan.goldens}):
                config.issue_config_time_warning(pytest.PytestConfigWarning(printable(mistake)), stacklevel=2)

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, Any]:
        report = yield
        if isinstance(collector, pytest.Session):
            report.result.append(_Corpus.from_parent(collector, name=_NAME, nodeid=_NAME, checks=self))
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "call" and report.nodeid.startswith(f"{_NAME}::"):
            self._was_skipped.add(report.skipped and not hasattr(report, "wasxfail"))

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        """A worker sees only its share of the checks, so only the controller can tell."""
        is_worker = hasattr(session.config, "workerinput")
        if self._was_skipped == {True} and session.exitstatus == pytest.ExitCode.OK and not is_worker:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._was_skipped == {True}:
            name = printable(self.plan.subject.name)
            terminalreporter.write_line(f"nothing could be checked: {name} serves none of these routes", red=True)

    def pytest_unconfigure(self) -> None:
        with self._loop:
            self._loop.run(self._opened.aclose())

    def result_of(self, check: Check) -> Result:
        """Once the gateway has failed to start, died or hung, every check raises the same `SetupError` at once."""
        if self._trouble is None:
            try:
                self._loop.run(self._runner.run([check], lambda result: self._results.update({result.key: result})))
                return self.plan.annotated(self._results.pop(check.key))
            except SetupError as error:
                self._trouble = error
        raise self._trouble

    @cached_property
    def _runner(self) -> Runner:
        runner = self.plan.runner(self._loop.run(self._opened.enter_async_context(self.plan.opened())))
        # All at once, so that the `routes` line in a failure names only routes that work.
        self._loop.run(runner.probe(check.route for check in self.plan.checks))
        return runner


class _Corpus(pytest.Collector):
    def __init__(self, *, checks: Checks, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._checks = checks

    def collect(self) -> Iterator[pytest.Item]:
        for check in self._checks.in_order:
            case, route, mode = check.key
            yield _CheckItem.from_parent(self, name=f"{case}[{route}-{mode}]", checks=self._checks, check=check)


class _CheckItem(pytest.Item):
    def __init__(self, *, checks: Checks, check: Check, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._checks, self._check = checks, check
        self.add_marker("nyro")

    def runtest(self) -> None:
        result = self._checks.result_of(self._check)
        if result.outcome == Outcome.UNSUPPORTED:
            pytest.skip(printable(result.reason or ""))
        if result.outcome == Outcome.KNOWN:
            pytest.xfail(printable("; ".join(sorted({finding.known for finding in result.findings if finding.known}))))
        if result.outcome in (Outcome.FAIL, Outcome.ERROR):
            pytest.fail("\n".join(map(printable, self._explanation(result))), pytrace=False)

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        if isinstance(excinfo.value, SetupError):
            return "\n".join(map(printable, str(excinfo.value).split("\n")))
        return super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name

    def _explanation(self, result: Result) -> Iterator[str]:
        if result.reason:
            yield result.reason
        for finding in result.findings:
            if finding.known is None and (finding.level == MUST or self._checks.plan.strict):
                yield finding.title or finding.rule
                where = [("cause", finding.cause or finding.rule), ("more", show_command(finding, None) or "")]
                rows = wording.finding_rows(finding, where=where)
                yield from (wording.margin(label) + text for label, text in rows if label != "replay")
