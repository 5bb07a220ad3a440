"""A drift report for people. What needs a decision is set out, and what has its home already is only named."""

import textwrap
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from nyro_conformance.plain_text import printable
from nyro_conformance.reports.markup import code, table_row
from nyro_conformance.sdk.drift import Change, Drift
from nyro_ir.jsonio import fold_key

_SIGNS = {"added": "+", "removed": "-", "retyped": "~"}
_WIDTH = 118
_ADVICE = "Each needs a row in a homing table or a decision in golden/schemas/homes.toml, and a case."
_CONTRADICTED = "Contradictions of golden/carry.toml"
_Key = TypeVar("_Key")


def as_text(report: Drift) -> str:
    lines = [_title(report), *(f"  {line}" for line in _versions(report))]
    for protocol, changes in _grouped(report.changes, lambda change: change.protocol).items():
        lines += ["", protocol]
        for heading, rows in _sections(changes):
            lines.append(f"  {heading}")
            for row in rows:
                lines += _wrapped(f"{_SIGNS[row[0].action]} {', '.join(map(_name, row))}", 4)
                notes = _home(row[0]), row[0].suggestion and f"suggested {_suggested(row[0])}", _cases(row, str)
                lines += _wrapped("; ".join(filter(None, notes)), 8)
        if inside := _inside(changes, str):
            lines += _wrapped(inside, 2)
    if report.contradictions:
        lines += ["", _CONTRADICTED]
        for sentence in _contradictions(report, str):
            lines += _wrapped(sentence, 2)
    return "\n".join(map(printable, [*lines, "", _summary(report)])) + "\n"


def as_markdown(report: Drift) -> str:
    lines = [f"# {_title(report)}", "", *(f"- {code(line)}" for line in _versions(report)), "", _summary(report)]
    for protocol, changes in _grouped(report.changes, lambda change: change.protocol).items():
        lines += ["", f"## {protocol}", "", "| Where | Change | Home | Suggested | Cases |", "|---|---|---|---|---|"]
        for heading, rows in _sections(changes):
            for number, row in enumerate(rows):
                names = f"{row[0].action} {', '.join(code(_name(change)) for change in row)}"
                home = "**none**" if row[0].is_undecided else code(_home(row[0]).removeprefix("home "))
                cells = "" if number else code(heading), names, home, _suggested(row[0]), _cases(row, code)
                lines.append(table_row(cells))
        if inside := _inside(changes, code):
            lines += ["", inside]
    if report.contradictions:
        lines += ["", f"## {_CONTRADICTED}", "", *(f"- {sentence}" for sentence in _contradictions(report, code))]
    return "\n".join(map(printable, lines)) + "\n"


def _contradictions(report: Drift, mark: Callable[[str], str]) -> Iterator[str]:
    for found in report.contradictions:
        members = ", ".join(map(mark, found.members))
        yield f"{mark(found.feature)} is {mark('none')} for {found.protocol}, whose SDK has {members}."


def _title(report: Drift) -> str:
    return f"Drift from the snapshot {report.old.snapshot}" + (f" to {name}" if (name := report.new.snapshot) else "")


def _versions(report: Drift) -> Iterator[str]:
    for package in report.old.sdks | report.new.sdks:
        old, new = report.old.sdks.get(package), report.new.sdks.get(package)
        if old is None or new is None:
            yield f"{package} {old or new} is in only one of the two, and was not compared"
        else:
            yield f"{package} {old}" + (f" → {new}" if new != old else "")


def _summary(report: Drift) -> str:
    if not report.changes:
        return "No drift: the fields, types and values are the same."
    names = {(change.action, change.protocol, change.what, change.name) for change in report.changes}
    counts = ", ".join(f"{sum(name[0] == action for name in names)} {action}" for action in _SIGNS)
    undecided = sum(change.is_undecided for change in report.changes)
    return f"{counts}. " + (f"Without a home: {undecided}. {_ADVICE}" if undecided else "All that is new has a home.")


def _sections(changes: list[Change]) -> Iterator[tuple[str, list[list[Change]]]]:
    """By place, and within it the changes of which the same can be said."""
    shown = (change for change in changes if not _is_inside(change))
    for (place, what, beta), group in _grouped(shown, lambda c: (c.places[0], c.what, c.beta)).items():
        rows = _grouped(group, lambda change: (change.action, _home(change), change.suggestion))
        before, after = group[0].sizes
        yield f"{place}{' (beta)' * beta}: {before} → {after} {what}s", list(rows.values())


def _is_inside(change: Change) -> bool:
    return change.inherited and change.action == "added"


def _inside(changes: list[Change], mark: Callable[[str], str]) -> str:
    sentences = []
    set_out = {(change.what, change.name) for change in changes if not _is_inside(change)}
    changes = [change for change in changes if (change.what, change.name) not in set_out]
    for label, is_value in (("Also new, inside what is kept as written", False), ("New values of open sets", True)):
        names = {change.name for change in changes if (change.what == "value") == is_value}
        if names:
            sentences.append(f"{label}: {', '.join(map(mark, sorted(names)))}.")
    return " ".join(sentences)


def _name(change: Change) -> str:
    return f"{change.name} ({change.detail})" if change.action == "retyped" else change.name


def _home(change: Change) -> str:
    if change.home is None:
        return "NO HOME" if change.is_undecided else ""
    # Rows that are named after their fields read better as one.
    owner, _, name = change.home.partition(".")
    return f"home {owner if owner in ('bag', 'ext') and fold_key(name) == fold_key(change.name) else change.home}"


def _suggested(change: Change) -> str:
    """With its reason only while that can still help."""
    suggestion = change.suggestion or ""
    return suggestion if change.is_undecided else suggestion.partition(":")[0]


def _cases(row: list[Change], mark: Callable[[str], str]) -> str:
    cases = sorted({case for change in row for case in change.cases})
    more = f" and {len(cases) - 1} more" if len(cases) > 1 else ""
    return f"in {mark(cases[0])}{more}" if cases else "in no case"


def _grouped(changes: Iterable[Change], key: Callable[[Change], _Key]) -> dict[_Key, list[Change]]:
    groups: dict[_Key, list[Change]] = {}
    for change in changes:
        groups.setdefault(key(change), []).append(change)
    return groups


def _wrapped(text: str, indent: int) -> list[str]:
    first, rest = " " * indent, " " * (indent + 2)
    return textwrap.wrap(text, _WIDTH, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False)
