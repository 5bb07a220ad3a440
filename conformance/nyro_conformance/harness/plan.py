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
from nyro_conformance.corpus.selection import expand, select_cases, select_routes, shard_numbers
from nyro_conformance.exceptions import SetupError
from nyro_conformance.harness.converters.file import ConverterFile, converter_from
from nyro_conformance.harness.converters.program import running_converter
from nyro_conformance.harness.driver import Driver
from nyro_conformance.harness.gateway.running import running_gateway
from nyro_conformance.harness.gateway.target import Target, target_from, target_table
from nyro_conformance.harness.library import Library, library_driver, load_library
from nyro_conformance.harness.runner import Runner
from nyro_conformance.known import Key, Known
from nyro_conformance.profiles import Profile, profile_named
from nyro_conformance.results import FORMAT, Report, Result, Scope
from nyro_conformance.routes import Mode, Route, all_routes, is_glob, matches, protocols_named, routes_between
from nyro_conformance.schemas.store import known_snapshot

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
    profiles: Sequence[str] = ()
    """The names of coding agents. With any, only their checks run, and each is graded for its agent."""
    outbound: set[str] = field(default_factory=set, init=False)
    """The other hosts that an isolated gateway has tried to reach."""

    @cached_property
    def subject(self) -> Target | ConverterFile | Library:
        if self.target.startswith(_LIBRARY):
            return load_library(self.target.removeprefix(_LIBRARY))
        with target_table(self.target) as (path, table):
            return converter_from(path, table) if "converter" in table else target_from(path, table)

    @cached_property
    def chosen_routes(self) -> list[Route]:
        """A later protocol has none until the target or a glob names it, so an older target's run stays as it was."""
        ends = protocols_named([*self.subject.protocols(), *self.routes])
        matched = select_routes(self.routes, self._hosted_routes)
        chosen = [route for route in matched if route.client in ends and route.upstream in ends]
        if isinstance(self.subject, Target) and self._hosted_routes:
            # A target that names its hosts may well have no table for the vendors themselves.
            named = [glob for glob in self.routes if not is_glob(glob)]
            chosen = [one for one in chosen if one.table in self.subject.upstreams or matches(str(one), named)]
        return chosen or matched

    @property
    def target_routes(self) -> list[Route]:
        """Those that a run would have if nothing narrowed it."""
        ends = self.subject.protocols()
        return [*routes_between(ends), *(route for route in self._hosted_routes if route.client in ends)]

    @property
    def _hosted_routes(self) -> list[Route]:
        return self.subject.hosted_routes() if isinstance(self.subject, Target) else []

    @cached_property
    def goldens(self) -> list[Golden]:
        return load_corpora(self.corpora)

    @cached_property
    def checks(self) -> list[Check]:
        number, count = self.shard
        if count == 1:
            return self._in_all_shards
        numbers = shard_numbers(self.goldens, count, self._hosted_routes)
        return [check for check in self._in_all_shards if numbers[check.key[:2]] == number]

    @cached_property
    def _in_all_shards(self) -> list[Check]:
        snapshot = self.snapshot and known_snapshot(self.snapshot)
        checks = expand(select_cases(self.goldens, self.cases), self.chosen_routes, snapshot)
        checks = [check for check in checks if self.mode in (None, check.mode)]
        if not checks:
            raise SetupError("none of these cases runs on these routes and in this mode")
        if self.profiles and not (checks := [check for check in checks if self._profile_of(check.key)]):
            clients = ", ".join(f"{one.name} speaks {one.client}" for one in self._profiles)
            raise SetupError(f"none of these checks is in the profile ({clients})")
        return checks

    @cached_property
    def _profiles(self) -> list[Profile]:
        return [profile_named(name) for name in self.profiles]

    def _profile_of(self, key: Key) -> Profile | None:
        return next((profile for profile in self._profiles if profile.selects(key)), None)

    @property
    def scope(self) -> Scope:
        scope = Scope(len(self._in_all_shards), tuple(self.cases), tuple(self.routes), self.mode, *self.shard)
        return replace(scope, profiles=tuple(dict.fromkeys(profile.name for profile in self._profiles)))

    def report(self, results: list[Result], *, scope: Scope | None = None, partial: bool = False) -> Report:
        """Of a run that has just ended."""
        report = Report(FORMAT, self.subject.name, results, self.strict, partial, scopes=[scope] if scope else [])
        report.is_converter = not isinstance(self.subject, Target)
        report.outbound = sorted(self.outbound)
        return report.stamped()

    @property
    def inputs(self) -> list[Path]:
        """The files that no output may overwrite."""
        return [Path(self.target)] if Path(self.target).is_file() else []

    def required_routes(self, target: Target) -> dict[Route, str]:
        """The routes that must work, each with the words that say why."""
        asked_for = [glob for glob in self.routes if not is_glob(glob)]
        required = {}
        for route in (*all_routes(), *target.hosted_routes()):
            if matches(str(route), asked_for):
                required[route] = "it was asked for by name"
            elif target.lacks(route):
                continue
            elif target.routes:
                required[route] = "the target's `routes` has it"
            elif matches(str(route), self.known.working_routes):
                required[route] = (
                    "the known-failures file says that it did. If it was withdrawn, set the target's `routes`"
                )
        return required

    def runner(self, driver: Driver, *, keep_messages: bool = False) -> Runner:
        required = self.required_routes(driver.target)
        # A profile may fail a check that had no finding.
        keep_messages = keep_messages or bool(self.profiles)
        return Runner(driver, required=required, strict=self.strict, keep_messages=keep_messages)

    def left_out(self) -> list[Key]:
        chosen = {check.key for check in self.checks}
        return [check.key for check in expand(self.goldens, self.target_routes) if check.key not in chosen]

    def opened(self) -> AbstractAsyncContextManager[Driver]:
        """Starts the gateway, and always stops it."""
        if isinstance(self.subject, Library):
            return nullcontext(library_driver(self.subject))
        if isinstance(self.subject, ConverterFile):
            return running_converter(self.subject)
        return running_gateway(self.subject, self.outbound)

    async def run(self, record: Callable[[Result], None], *, keep_messages: bool = False) -> None:
        checks = self.checks
        if not checks:
            return
        async with self.opened() as driver:
            runner = self.runner(driver, keep_messages=keep_messages)
            await runner.run(checks, lambda result: record(self.annotated(result, keep_messages=keep_messages)))

    def annotated(self, result: Result, *, keep_messages: bool = True) -> Result:
        """Graded for its profile, with its known findings marked, and the command that shows each again."""
        if profile := self._profile_of(result.key):
            result = profile.graded(result, strict=self.strict)
        if not result.findings:
            return result if keep_messages or not result.has_verdict else replace(result, messages=[])
        words = ["nyro-conformance", "show", result.case, "--route", result.route, "--mode", result.mode]
        words += ["--target", self.target, *(word for folder in self.corpora for word in ("--corpus", str(folder)))]
        words += ["--snapshot", self.snapshot] if self.snapshot else []
        words += ["--profile", profile.name] if profile else []
        findings = [replace(finding, replay=shlex.join(words)) for finding in result.findings]
        return self.known.excuse(replace(result, findings=findings), strict=self.strict)
