"""Known failures: the faults that a maintainer has accepted for now, so that only a change fails a run."""

import json
import re
import tomllib
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from difflib import get_close_matches
from itertools import product
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec.structs import replace

from nyro_conformance import files
from nyro_conformance.exceptions import SetupError
from nyro_conformance.judge.catalogue import rules_by_id
from nyro_conformance.judge.evidence import Finding
from nyro_conformance.results import KnownFailure, Outcome, Result
from nyro_conformance.routes import Mode, all_routes, is_glob, matches
from nyro_conformance.rules import MUST

FORMAT = 1
Key = tuple[str, str, str]
_HEADING = f"# Faults that do not fail a run. `run --update-known` keeps the list current.\nformat = {FORMAT}\n"
_ENTRY_START = re.compile(r"^(?=[ \t]*\[\[known\]\])", re.MULTILINE)
_COMMENTS_AT_END = re.compile(r"(?:^[ \t]*#.*\n)*\Z", re.MULTILINE)
_WILDCARD = re.compile(r"[*?[]")
_ROUTES_LINE = re.compile(r"""^[ \t]*["']?routes["']?\s*=\s*\[(?:"[^"]*"|'[^']*'|#.*|[\s,])*\]""", re.MULTILINE)
_WIDTH = 120
_LISTED_MISTAKES = 10


class _Entry(msgspec.Struct, forbid_unknown_fields=True):
    """Lists stand for every pair of a case and a route."""

    rule: str
    reason: Annotated[str, msgspec.Meta(min_length=1)]
    case: str | list[str] = "*"
    route: str | list[str] = "*"
    mode: str = "*"

    def failures(self) -> list[KnownFailure]:
        cases, routes = ([globs] if isinstance(globs, str) else globs for globs in (self.case, self.route))
        return [KnownFailure(self.rule, self.reason, case, route, self.mode) for case, route in product(cases, routes)]


class _File(msgspec.Struct, forbid_unknown_fields=True):
    format: int = FORMAT
    routes: list[str] = []
    """The routes that worked when the file was updated."""
    known: list[_Entry] = []


class Known:
    def __init__(self, text: str = "", name: object = "known failures") -> None:
        self.text, self._name = text, name
        try:
            table = tomllib.loads(text)
            if table.get("format", FORMAT) != FORMAT:
                raise ValueError(f"this release reads format {FORMAT} of known failures, not {table['format']!r}")
            file = msgspec.convert(table, _File)
        except (ValueError, msgspec.ValidationError, RecursionError) as error:
            raise SetupError(f"{name}: {str(error).replace('`$.', '`')}") from None
        self._entries, self._routes = file.known, file.routes
        self._failures = [failure for entry in self._entries for failure in entry.failures()]
        self._by_name: dict[str, list[KnownFailure]] = defaultdict(list)
        self._by_glob: dict[str, list[KnownFailure]] = defaultdict(list)
        for failure in self._failures:
            (self._by_glob if is_glob(failure.case) else self._by_name)[failure.case.lower()].append(failure)
        self._of_case: dict[str, list[KnownFailure]] = {}

    @classmethod
    def load(cls, path: Path) -> "Known":
        return cls(files.read_text(path), path)

    @property
    def working_routes(self) -> set[str]:
        """A fault that is listed for a route was seen on it, so a file with no `routes` remembers some too."""
        return {*self._routes, *(one.route for one in self._failures if not is_glob(one.route))}

    def mistakes(self, cases: Collection[str]) -> list[str]:
        """A sentence for each name that matches nothing, and so excuses nothing."""
        routes, modes = [str(route) for route in all_routes()], [mode.value for mode in Mode]
        unknown = []
        for kind, misspelt, names in (
            ("rule", sorted({one.rule.lower() for one in self._failures} - rules_by_id().keys()), list(rules_by_id())),
            ("route", _matching_none({*self._routes, *(one.route for one in self._failures)}, routes), routes),
            ("mode", _matching_none({one.mode for one in self._failures}, modes), modes),
            ("case", self._unknown_cases(cases), list(cases)),
        ):
            unknown += [(kind, name, names) for name in misspelt]
        told = []
        for kind, name, names in unknown[:_LISTED_MISTAKES]:
            guess = "".join(f"; did you mean {near!r}?" for near in get_close_matches(name, names, 1))
            told.append(f"{self._name}: there is no {kind} {name!r}{guess}")
        if len(unknown) > _LISTED_MISTAKES:
            told.append(f"{self._name}: {len(unknown) - _LISTED_MISTAKES} more names match nothing")
        return told

    def _unknown_cases(self, cases: Collection[str]) -> list[str]:
        return sorted(self._by_name.keys() - map(str.lower, cases)) + _matching_none(self._by_glob, cases)

    def covering(self, key: Key) -> list[KnownFailure]:
        case, route, mode = key
        return [one for one in self._listed_for(case) if matches(route, [one.route]) and matches(mode, [one.mode])]

    def _listed_for(self, case: str) -> list[KnownFailure]:
        if case not in self._of_case:
            globbed = [one for glob, some in self._by_glob.items() if matches(case, [glob]) for one in some]
            self._of_case[case] = self._by_name.get(case.lower(), []) + globbed
        return self._of_case[case]

    def excuse(self, result: Result, *, strict: bool) -> Result:
        """The result with its known findings marked. It no longer fails if they are all that failed it."""
        if not result.findings:
            return result
        reasons = {one.rule.lower(): one.reason for one in reversed(self.covering(result.key))}
        findings = [replace(finding, known=reasons.get(finding.rule)) for finding in result.findings]
        outcome = result.outcome
        if outcome in (Outcome.FAIL, Outcome.KNOWN):
            outcome = Outcome.FAIL if _unexcused(findings, strict) else Outcome.KNOWN
        return replace(result, findings=findings, outcome=outcome)

    def stale(self, results: Sequence[Result], left_out: Iterable[Key] = ()) -> list[KnownFailure]:
        """Entries that none of their checks bears out. One that may occur in a check that was left out is not stale."""
        tried: dict[KnownFailure, bool] = {}
        for result in results:
            if result.outcome == Outcome.UNSUPPORTED:
                continue
            rules = {finding.rule for finding in result.findings}
            for one in self.covering(result.key):
                tried[one] = tried.get(one, False) or one.rule.lower() in rules or result.outcome == Outcome.ERROR
        untried = {one for key in left_out for one in self.covering(key)}
        return [one for one, occurs in tried.items() if not occurs and one not in untried]

    def updated(self, results: Sequence[Result], left_out: Sequence[Key], *, strict: bool) -> "Known":
        """Entries that still hold keep their text and their comments."""
        stale = set(self.stale(results, left_out))
        head, *texts = _with_comments(_ENTRY_START.split(self.text.replace("\r\n", "\n").rstrip() + "\n"))
        if len(texts) != len(self._entries):
            head = _HEADING + (f"routes = {_array(self._routes)}\n" if self._routes else "")
            texts = [_written(entry.failures()) for entry in self._entries]
        parts = [self._with_routes(head if head.strip() else _HEADING, results)]
        for entry, text in zip(self._entries, texts, strict=True):
            kept = [one for one in entry.failures() if one not in stale]
            comments = "".join(line for line in text.splitlines(keepends=True) if line.lstrip().startswith("#"))
            parts.append(text if kept == entry.failures() else comments + _written(kept) if kept else "")
        parts.append(_written(self._new(results, left_out, strict)))
        return Known("\n".join(part.strip("\n") + "\n" for part in parts if part.strip()), self._name)

    def _with_routes(self, head: str, results: Sequence[Result]) -> str:
        judged = {result.route for result in results if result.has_verdict}
        new = [route for route in map(str, all_routes()) if route in judged and not matches(route, self._routes)]
        if not new:
            return head
        line = f"routes = {_array([*self._routes, *new])}"
        if _ROUTES_LINE.search(head):
            return _ROUTES_LINE.sub(lambda _: line, head, count=1)
        return f"{head.rstrip()}\n# These routes worked. A run fails if one of them no longer does.\n{line}\n"

    def _new(self, results: Sequence[Result], left_out: Sequence[Key], strict: bool) -> list[KnownFailure]:
        """Exactly the checks that failed, so that the same fault elsewhere is still news."""
        modes: dict[tuple[str, str], set[str]] = defaultdict(set)
        for case, route, mode in (*left_out, *(result.key for result in results)):
            modes[case, route].add(mode)
        failed: dict[tuple[str, str, str], set[str]] = defaultdict(set)
        for result in results:
            for finding in _unexcused(self.excuse(result, strict=strict).findings, strict):
                failed[finding.rule, result.case, result.route].add(result.mode)
        rules = rules_by_id()
        return [
            KnownFailure(
                rule,
                f"Not mended yet. The rule: {rules[rule].reason}" if rule in rules else "Not mended yet.",
                _WILDCARD.sub(r"[\g<0>]", case),
                route,
                "*" if some == modes[case, route] else min(some),
            )
            for (rule, case, route), some in sorted(failed.items())
        ]


def _matching_none(globs: Iterable[str], names: Collection[str]) -> list[str]:
    return [glob for glob in sorted(globs) if not any(matches(name, [glob]) for name in names)]


def _unexcused(findings: Iterable[Finding], strict: bool) -> list[Finding]:
    return [finding for finding in findings if finding.known is None and (strict or finding.level == MUST)]


def _with_comments(blocks: list[str]) -> list[str]:
    """The comments just above an entry belong to it."""
    for index in range(len(blocks) - 1):
        above = _COMMENTS_AT_END.search(blocks[index])
        assert above is not None
        blocks[index : index + 2] = blocks[index][: above.start()], above[0] + blocks[index + 1]
    return blocks


def _written(failures: Iterable[KnownFailure]) -> str:
    """Cases that fail on the same routes share an entry."""
    routes: dict[tuple[str, str, str, str], list[str]] = defaultdict(list)
    for one in failures:
        routes[one.rule, one.reason, one.mode, one.case].append(one.route)
    cases: dict[tuple[str, str, str, tuple[str, ...]], list[str]] = defaultdict(list)
    for (rule, reason, mode, case), some in routes.items():
        cases[rule, reason, mode, tuple(some)].append(case)
    entries = []
    for (rule, reason, mode, shared), names in cases.items():
        members = {"rule": [rule], "reason": [reason], "case": names, "route": list(shared)}
        members |= {} if mode == "*" else {"mode": [mode]}
        entries.append("[[known]]\n" + "".join(f"{key} = {_value(values)}\n" for key, values in members.items()))
    return "\n".join(entries)


def _value(texts: list[str]) -> str:
    return _string(texts[0]) if len(texts) == 1 else _array(texts)


def _string(text: str) -> str:
    # A JSON string is a TOML string, if its non-ASCII characters stay as they are.
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")


def _array(texts: list[str]) -> str:
    lines = [" "]
    for text in map(_string, texts):
        if len(lines[-1]) + len(text) + 2 > _WIDTH:
            lines.append(" ")
        lines[-1] += f" {text},"
    return f"[{lines[0].strip(' ,')}]" if len(lines) == 1 else "[\n" + "\n".join(lines) + "\n]"
