"""A run held to a known-failures file."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from msgspec.structs import replace

from nyro_conformance import files
from nyro_conformance.judge.evidence import Finding
from nyro_conformance.known.evidence import Evidence, Key, lists
from nyro_conformance.known.file import parse
from nyro_conformance.known.mistakes import mistakes
from nyro_conformance.known.updating import Update
from nyro_conformance.results import KnownFailure, Outcome, Result
from nyro_conformance.routes import is_glob
from nyro_conformance.rules import MUST


class Known:
    def __init__(self, text: str = "", name: object = "known failures") -> None:
        self.text, self._name = text, name
        self._file = parse(text, name)
        self._failures = self._listed()
        self._of_rule: dict[str, list[KnownFailure]] = defaultdict(list)
        for failure in self._failures:
            self._of_rule[failure.rule.lower()].append(failure)

    @classmethod
    def load(cls, path: Path) -> "Known":
        return cls(files.read_text(path), path)

    def _listed(self) -> list[KnownFailure]:
        return [failure for entry in self._file.known for failure in entry.failures()]

    @property
    def working_routes(self) -> set[str]:
        """A fault that is listed for a route was seen on it, so a file with no `routes` remembers some too."""
        return {*self._file.routes, *(one.route for one in self._failures if not is_glob(one.route))}

    def mistakes(self, cases: Collection[str]) -> list[str]:
        return [f"{self._name}: {mistake}" for mistake in mistakes(self._failures, self._file.routes, cases)]

    def covering(self, key: Key) -> list[KnownFailure]:
        return [failure for failure in self._failures if failure.covers(key)]

    def excuse(self, result: Result, *, strict: bool) -> Result:
        """The result with its known findings marked. It no longer fails if they are all that failed it."""
        if not result.findings:
            return result
        findings = [replace(finding, known=self._reason(finding, result.key)) for finding in result.findings]
        outcome = result.outcome
        if outcome in (Outcome.FAIL, Outcome.KNOWN):
            outcome = Outcome.FAIL if _unexcused(findings, strict) else Outcome.KNOWN
        return replace(result, findings=findings, outcome=outcome)

    def _reason(self, finding: Finding, key: Key) -> str | None:
        # A finding that follows from another has that one's cause, and so may be listed under either rule.
        rules = dict.fromkeys(((finding.cause or "").partition(":")[0], finding.rule))
        for failure in (failure for rule in rules for failure in self._of_rule.get(rule, [])):
            if failure.covers(key) and lists(failure, finding):
                return failure.reason or finding.title or finding.rule
        return None

    def stale(self, results: Sequence[Result], left_out: Iterable[Key] = ()) -> list[KnownFailure]:
        """Entries that none of their checks bears out. One that may occur in a check that was left out is not stale."""
        return list(filter(Evidence(results, left_out).is_stale, dict.fromkeys(self._failures)))

    def updated(self, results: Sequence[Result], left_out: Sequence[Key], *, strict: bool) -> "Known":
        update = Update(self.text, self._file, results, left_out)
        for result in results:
            for finding in _unexcused(self.excuse(result, strict=strict).findings, strict):
                update.add(finding, result.key)
        return Known(update.text(), self._name)


def _unexcused(findings: Iterable[Finding], strict: bool) -> list[Finding]:
    return [finding for finding in findings if finding.known is None and (strict or finding.level == MUST)]
