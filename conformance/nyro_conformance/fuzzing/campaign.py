"""One run of the fuzzer: send the examples, shrink what fails, and end with a few cases for each cause."""

import asyncio
import time
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Generator, Iterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from itertools import chain, islice

from msgspec.structs import replace

from nyro_conformance.corpus.case import Check
from nyro_conformance.corpus.generation import in_memory
from nyro_conformance.fuzzing.counterexamples import Counterexample, Occurrence, cause_of
from nyro_conformance.fuzzing.examples import Example, as_case, example, is_failure
from nyro_conformance.fuzzing.keeping import kept
from nyro_conformance.fuzzing.shrinking import Shrinker
from nyro_conformance.harness.plan import Plan
from nyro_conformance.harness.runner import Runner
from nyro_conformance.judge.evidence import Finding
from nyro_conformance.results import Outcome, Result
from nyro_conformance.routes import Mode, Route
from nyro_conformance.rules import MUST

Trial = tuple[Example, Route, Mode]
Search = Generator[list[Trial], list[Result], None]
"""Yields the trials that it needs next, and is sent their results."""

_BATCH = 64
_SENDING_SHARE = 0.7
_CASES_OF_A_CAUSE = 6
"""On one route, in one mode."""


@dataclass
class Campaign:
    plan: Plan
    seed: int
    examples: int
    seconds: float
    results: list[Result] = field(default_factory=list)
    """Of the checks that did not fail."""
    counterexamples: list[Counterexample] = field(default_factory=list)
    sent: Counter[Route] = field(default_factory=Counter)
    """The examples sent so far, on each route that is served."""
    failed: int = 0
    ran_out: bool = False
    _verdicts: list[Result] = field(default_factory=list)
    _unexplained: dict[str, list[Occurrence]] = field(default_factory=lambda: defaultdict(list))

    async def run(self) -> None:
        routes = self.plan.chosen_routes
        try:
            async with self.plan.opened() as driver:
                runner = self.plan.runner(driver)
                await self._run(runner, await self._served(runner, routes))
        finally:
            self._keep_unshrunk()

    @property
    def planned(self) -> int:
        return self.examples * len(self.sent)

    def progress(self) -> str:
        shrunk = sum(found.is_shrunk for found in self.counterexamples)
        return (
            f"sent {self.sent.total()}/{self.planned} examples   failing checks {self.failed}   "
            f"shrinking {len(self.counterexamples) - shrunk}   shrunk {shrunk}"
        )

    def shortfalls(self, *, excused: bool) -> list[Result]:
        """An error for each route with examples unsent. A budget of the user's excuses those that got some."""
        why = "the time budget ran out" if self.ran_out else "the run stopped"
        results = []
        for route, sent in self.sent.items():
            if sent == 0 or (sent < self.examples and not excused):
                reason = f"{why} after {sent} of {self.examples} examples"
                results.append(Result("fuzz/unsent", str(route), Mode.JSON, Outcome.ERROR, [], reason))
        return results

    def failures(self) -> list[Result]:
        """Each counterexample on each of its routes. One that does not come again is given as it was first seen."""
        results = []
        for found in self.counterexamples:
            name = kept(found).id
            again = [result for result in self._verdicts if result.case == name and result.outcome == Outcome.FAIL]
            results += again or [replace(found.origin.result, case=name)]
        return results

    def _keep_unshrunk(self) -> None:
        """A cause that there was no time for still gets a case."""
        explained = {found.cause for found in self.counterexamples}
        for cause, occurrences in self._unexplained.items():
            if cause not in explained:
                self.counterexamples.append(Counterexample.of(min(occurrences, key=_size)))

    async def _served(self, runner: Runner, routes: list[Route]) -> list[Route]:
        for route, diagnosis in (await runner.probe(routes)).items():
            if diagnosis.outcome is None:
                self.sent[route] = 0
            else:
                self.results += [
                    Result("fuzz/probe", str(route), mode, diagnosis.outcome, [], str(diagnosis)) for mode in Mode
                ]
        return list(self.sent)

    async def _run(self, runner: Runner, routes: list[Route]) -> None:
        start = time.monotonic()
        # A gateway may avoid an upstream after an error, so those examples wait until the others are done with.
        for failing in (False, True):
            numbers = (number for number in range(self.examples) if is_failure(number) == failing)
            async with self._until(start + self.seconds * (1 if failing else _SENDING_SHARE)):
                await self._send_examples(runner, ((number, route) for number in numbers for route in routes))
            async with self._until(start + self.seconds):
                await self._shrink_failures(runner)
        self._keep_unshrunk()
        goldens = [(kept(found), sorted(found.places)) for found in self.counterexamples]
        checks = [Check(golden, *place) for golden, places in goldens for place in places]
        self._verdicts = await self._results(runner, checks)

    @asynccontextmanager
    async def _until(self, deadline: float) -> AsyncIterator[None]:
        with suppress(TimeoutError):
            async with asyncio.timeout(deadline - time.monotonic()):
                yield
                return
        self.ran_out = True

    async def _send_examples(self, runner: Runner, wanted: Iterator[tuple[int, Route]]) -> None:
        while batch := list(islice(wanted, _BATCH)):
            made = {(f"fuzz/{self.seed}-{n}", route): example(self.seed, route, n) for n, route in batch}
            goldens = {key: in_memory(key[0], as_case(one, [key[1]], list(Mode))) for key, one in made.items()}
            checks = [Check(golden, route, mode) for (_, route), golden in goldens.items() for mode in Mode]
            for check, result in zip(checks, await self._results(runner, checks), strict=True):
                self._note(made[check.golden.id, check.route], check, result)
            self.sent.update(route for _, route in batch)

    def _note(self, made: Example, check: Check, result: Result) -> None:
        if result.outcome != Outcome.ERROR:
            result.messages = []
        if result.outcome != Outcome.FAIL:
            self.results.append(result)
            return
        self.failed += 1
        for finding in self._faults(result):
            self._unexplained[cause_of(finding)].append(Occurrence(made, check.route, check.mode, finding, result))

    async def _shrink_failures(self, runner: Runner) -> None:
        """The causes advance in step, one trial each: the gateway is kept busy, and the outcome depends on no race."""
        searches = [self._search(cause) for cause in sorted(self._unexplained)]
        waiting = {search: trials for search in searches if (trials := next(search, None))}
        while waiting:
            checks = [_trial_check(number, trial) for number, trial in enumerate(chain(*waiting.values()))]
            results = iter(await self._results(runner, checks))
            for search, trials in list(waiting.items()):
                try:
                    waiting[search] = search.send(list(islice(results, len(trials))))
                except StopIteration:
                    del waiting[search]

    def _search(self, cause: str) -> Search:
        """Shrinks the smallest example that shows the cause, and then the smallest that the result does not explain."""
        occurrences = self._unexplained[cause]
        occurrences.sort(key=_size)
        shrunk: Counter[tuple[Route, Mode]] = Counter()
        while occurrences:
            found = Counterexample.of(occurrences[0])
            self.counterexamples.append(found)
            yield from self._shrink(found)
            yield from self._try_elsewhere(found, {(one.route, one.mode) for one in occurrences})
            shrunk.update(found.places)
            left = (one for one in occurrences if shrunk[one.route, one.mode] < _CASES_OF_A_CAUSE)
            occurrences[:] = [one for one in left if not found.explains(one)]
            first = next(one for one in self.counterexamples if (one.cause, one.example) == (cause, found.example))
            if first is not found:
                first.places |= found.places
                self.counterexamples.remove(found)

    def _shrink(self, found: Counterexample) -> Search:
        steps = Shrinker(found.example, Example).steps()
        with suppress(StopIteration):
            candidate = next(steps)
            while True:
                (result,) = yield [(candidate, found.origin.route, found.origin.mode)]
                still_fails = self._shows(result, found)
                if still_fails:
                    found.example = candidate
                candidate = steps.send(still_fails)
        found.is_shrunk = True

    def _try_elsewhere(self, found: Counterexample, places: set[tuple[Route, Mode]]) -> Search:
        if others := sorted(places - found.places):
            results = yield [(found.example, route, mode) for route, mode in others]
            found.places |= {place for place, result in zip(others, results, strict=True) if self._shows(result, found)}

    def _shows(self, result: Result, found: Counterexample) -> bool:
        return found.cause in map(cause_of, self._faults(result))

    def _faults(self, result: Result) -> list[Finding]:
        return [one for one in result.findings if one.known is None and (self.plan.strict or one.level == MUST)]

    async def _results(self, runner: Runner, checks: Sequence[Check]) -> list[Result]:
        results: dict[tuple[str, str, str], Result] = {}
        await runner.run(checks, lambda result: results.update({result.key: result}))
        return [self.plan.known.excuse(results[check.key], strict=self.plan.strict) for check in checks]


def _trial_check(number: int, trial: Trial) -> Check:
    made, route, mode = trial
    return Check(in_memory(f"fuzz/trial-{number}", as_case(made, [route], [mode])), route, mode)


def _size(occurrence: Occurrence) -> int:
    return occurrence.size
