"""`--update-known`: entries by rule become entries by cause, mended ones go, and new ones come."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from nyro_conformance.hosts.table import hosted_routes
from nyro_conformance.judge.catalogue import rules_by_id
from nyro_conformance.judge.evidence import Finding
from nyro_conformance.known import text as toml
from nyro_conformance.known.evidence import Evidence, Key
from nyro_conformance.known.file import Entry, File
from nyro_conformance.older_reports import stated_cause
from nyro_conformance.results import KnownFailure, Result
from nyro_conformance.routes import all_routes, as_globs, hosted_upstreams, matches, protocols_named

_WILDCARD = re.compile(r"[*?[]")
_MOST_CASES = 10
_GENERATED = "Not mended yet."
"""The first release wrote this as each entry's reason, followed by the rule's."""


@dataclass
class _Block:
    """One entry of the file, or one of its causes, and what is to stand in its place."""

    failures: list[KnownFailure]
    comments: list[str] = field(default_factory=list)
    text: str | None = None
    """As it was written, for as long as it needs no change."""
    families: frozenset[str] = frozenset()
    """Of all the causes in its entry."""

    def takes(self, cause: str, reason: str) -> bool:
        """Whether more routes of this cause belong here."""
        return any(
            (one.cause.lower(), one.case, one.mode) == (cause.lower(), "*", "*") and reason in ("", one.reason)
            for one in self.failures
        )


class Update:
    def __init__(self, text: str, file: File, results: Sequence[Result], left_out: Sequence[Key]) -> None:
        self._evidence = Evidence(results, left_out)
        judged = {result.route for result in results if result.has_verdict}
        self._hosted = hosted_upstreams({*file.routes, *(result.route for result in results)})
        hosted = [route for route in hosted_routes() if route.table in self._hosted]
        self._routes = [str(route) for route in (*all_routes(), *hosted)]
        new = [route for route in self._routes if route in judged and not matches(route, file.routes)]
        working = [*file.routes, *new]
        # A wildcard names no later protocol, as in a target file.
        self._protocols = list(map(str, protocols_named([*file.routes, *judged])))

        head, *texts = toml.split(text)
        if len(texts) == len(file.known):
            self._head = toml.new_head(head, working if new else None)
        else:
            # The entries are inline tables, which have no text of their own.
            self._head = toml.new_head("\n".join(toml.comments_in(text)), working)
            texts = [toml.written(entry.failures()) for entry in file.known]
        self._old: list[_Block] = []
        self._new: list[_Block] = []
        self._of_cause: dict[str, list[_Block]] = defaultdict(list)
        self._as_written: dict[tuple[KnownFailure | str, ...], str] = {}
        for entry, entry_text in zip(file.known, texts, strict=True):
            self._read(entry, entry_text)
        self._by_rule: list[KnownFailure] = []
        # Those with a reason go first, so that the others join them.
        for block in sorted(self._old, key=lambda block: not any(one.reason for one in block.failures)):
            self._migrate(block)

    def add(self, finding: Finding, key: Key) -> None:
        case, route, mode = key
        if cause := stated_cause(finding):
            self._list(cause, route, "")
        else:
            # Without its cause, only the very check can be listed, or another bug would be excused too.
            self._by_rule.append(KnownFailure(finding.rule, "", _WILDCARD.sub(r"[\g<0>]", case), route, mode))

    def text(self) -> str:
        for block in (*self._new, *(one for one in self._old if one.failures and one.failures[0].seen_in)):
            self._note_cases(block)
        blocks = [*self._old, *sorted(self._new, key=lambda block: block.failures[0].cause)]
        blocks.append(_Block(sorted(set(self._by_rule), key=lambda one: (one.rule, one.case, one.route, one.mode))))
        entries: dict[object, list[_Block]] = defaultdict(list)
        for block in blocks:
            if block.failures:
                entries[self._likeness(block)].append(block)
        parts = [self._head, *map(self._written, entries.values())]
        return "\n".join(part.strip("\n") + "\n" for part in parts)

    def _read(self, entry: Entry, text: str) -> None:
        for part in entry.one_for_each_cause():
            block = self._kept(part, text)
            if part is not entry:
                block.text, block.families = None, frozenset(map(_family, entry.failures()))
            self._old.append(block)
            self._of_cause[str(part.cause or "").lower()].append(block)
        self._as_written[*entry.failures(), *toml.comments_in(text)] = text

    def _likeness(self, block: _Block) -> object:
        """Causes of one family share an entry if all else about them is the same."""
        if block.text or not block.failures[0].cause:
            return id(block)
        rest = frozenset(replace(one, rule="", cause="") for one in self._folded(block.failures))
        return block.families or frozenset([_family(block.failures[0])]), rest, *block.comments

    def _written(self, blocks: list[_Block]) -> str:
        first = blocks[0]
        failures = [failure for block in blocks for failure in block.failures]
        if text := first.text or self._as_written.get((*failures, *first.comments)):
            return text
        causes = list(dict.fromkeys(failure.cause for failure in failures if failure.cause))
        return "\n".join([*first.comments, toml.written(self._folded(first.failures), causes)])

    def _kept(self, entry: Entry, text: str) -> _Block:
        kept = []
        for failure in entry.failures():
            if not self._evidence.is_stale(failure):
                is_narrowed = entry.cause is not None and entry.route is not None
                kept += self._narrowed(failure) if is_narrowed else [replace(failure, reason=_own_words(failure))]
        return _Block(kept, toml.comments_in(text), text if kept == entry.failures() else None)

    def _narrowed(self, failure: KnownFailure) -> list[KnownFailure]:
        """A glob no longer covers a route on which the bug was mended, so that its return there is news."""
        seen = self._evidence.of(failure)
        left = [route for route, one in seen.items() if not one.is_gone]
        return [failure] if len(left) == len(seen) else [replace(failure, route=route) for route in left]

    def _migrate(self, block: _Block) -> None:
        """A failure by rule stays as it is until a run has shown all the causes that it stands for."""
        heirs: list[_Block] = []
        left = []
        for failure in block.failures:
            if not failure.cause and (causes := self._causes_of(failure)):
                heirs += [self._list(cause, route, failure.reason) for cause, route in causes]
            else:
                left.append(failure)
        if heirs:
            block.failures, block.text = left, None
        for heir in heirs:
            if missing := [comment for comment in block.comments if comment not in heir.comments]:
                heir.comments, heir.text = heir.comments + missing, None

    def _causes_of(self, failure: KnownFailure) -> list[tuple[str, str]]:
        """Each with a route. There are none unless the run can tell them all."""
        causes = set()
        for route, seen in self._evidence.of(failure).items():
            stated = {stated_cause(finding) for finding in seen.findings}
            if not seen.is_complete or None in stated:
                return []
            causes |= {(cause, route) for cause in stated if cause}
        return sorted(causes)

    def _list(self, cause: str, route: str, reason: str) -> _Block:
        blocks = [block for block in self._of_cause[cause.lower()] if block.takes(cause, reason)]
        for block in blocks:
            if matches(route, [one.route for one in block.failures if one.case == "*"]):
                return block
        if blocks:
            blocks[0].failures.append(replace(blocks[0].failures[0], case="*", route=route))
            blocks[0].text = None
            return blocks[0]
        block = _Block([KnownFailure(cause.partition(":")[0], reason, route=route, cause=cause)])
        self._new.append(block)
        self._of_cause[cause.lower()].append(block)
        return block

    def _note_cases(self, block: _Block) -> None:
        """Without them, a project that always runs the same few cases would never learn that an entry is stale."""
        seen = [one for failure in block.failures for one in self._evidence.of(replace(failure, seen_in=())).values()]
        before = block.failures[0].seen_in
        cases = tuple(sorted(set(before).union(*(one.cases for one in seen))))
        if len(cases) > _MOST_CASES or (seen and all(one.is_complete for one in seen)):
            cases = ()
        if cases != before:
            block.failures, block.text = [replace(one, seen_in=cases) for one in block.failures], None

    def _folded(self, failures: list[KnownFailure]) -> list[KnownFailure]:
        """The routes of a cause as few globs."""
        if not all(one.cause and one.case == "*" for one in failures):
            return failures
        return [
            replace(failures[0], route=glob)
            for glob in as_globs((one.route for one in failures), self._protocols, self._hosted)
        ]


def _family(failure: KnownFailure) -> str:
    """Such as `request` or `stream`."""
    return failure.rule.partition(".")[0]


def _own_words(failure: KnownFailure) -> str:
    """The reason without what the first release generated. What a person added to that stays."""
    if failure.reason == _GENERATED:
        return ""
    if not failure.reason.startswith(f"{_GENERATED} The rule: "):
        return failure.reason
    rest = failure.reason.removeprefix(f"{_GENERATED} The rule: ")
    rule = rules_by_id().get(failure.rule.lower())
    if rule and rest.startswith(rule.reason):
        return rest.removeprefix(rule.reason).strip()
    return rest.partition(". ")[2]
