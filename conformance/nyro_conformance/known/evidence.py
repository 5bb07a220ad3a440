"""What a run shows of a known failure, route by route."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from nyro_conformance.judge.evidence import Finding
from nyro_conformance.older_reports import stated_cause
from nyro_conformance.results import KnownFailure, Outcome, Result
from nyro_conformance.routes import is_glob, matches

Key = tuple[str, str, str]


def lists(failure: KnownFailure, finding: Finding) -> bool:
    """A report that was saved without causes can only be held to the rule of one."""
    cause = stated_cause(finding)
    if failure.cause and cause:
        return failure.cause.lower() == cause.lower()
    return failure.rule.lower() == finding.rule


class Seen(NamedTuple):
    findings: list[Finding]
    cases: set[str]
    """Those that have the findings."""
    is_complete: bool
    """Each check in which the failure could show has a verdict."""

    @property
    def is_gone(self) -> bool:
        return self.is_complete and not self.findings


def _seen(failure: KnownFailure, results: Sequence[Result]) -> Seen:
    found = [(result.case, finding) for result in results for finding in result.findings if lists(failure, finding)]
    needed = [result for result in results if result.case in failure.seen_in] or results
    is_complete = all(result.has_verdict for result in needed)
    return Seen([finding for _, finding in found], {case for case, _ in found}, is_complete)


class Evidence:
    def __init__(self, results: Sequence[Result], left_out: Iterable[Key]) -> None:
        self._of_case: dict[str, list[Result]] = defaultdict(list)
        self._by_route: dict[tuple[str, str], dict[str, list[Result]]] = {}
        unsupported = {result.route for result in results if result.outcome == Outcome.UNSUPPORTED}
        unsupported -= {result.route for result in results if result.outcome != Outcome.UNSUPPORTED}
        unrun = [Result(*key, Outcome.ERROR, []) for key in left_out if key[1] not in unsupported]
        for result in (*results, *unrun):
            if result.outcome != Outcome.UNSUPPORTED:
                self._of_case[result.case.lower()].append(result)

    def of(self, failure: KnownFailure) -> dict[str, Seen]:
        """For each supported route that it lists."""
        return {
            route: _seen(failure, results)
            for route, results in self._checks(failure.case, failure.mode).items()
            if matches(route, [failure.route])
        }

    def is_stale(self, failure: KnownFailure) -> bool:
        seen = self.of(failure).values()
        return bool(seen) and all(one.is_gone for one in seen)

    def _checks(self, case: str, mode: str) -> dict[str, list[Result]]:
        if (case, mode) not in self._by_route:
            names = [name for name in self._of_case if matches(name, [case])] if is_glob(case) else [case.lower()]
            by_route = self._by_route[case, mode] = defaultdict(list)
            for result in (result for name in names for result in self._of_case.get(name, [])):
                if matches(result.mode, [mode]):
                    by_route[result.route].append(result)
        return self._by_route[case, mode]
