"""Markdown for a CI job's summary. Text from a report is set as code, where nothing is markup or a mention."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from nyro_conformance.agents.table import agents_markdown
from nyro_conformance.plain_text import clip, printable
from nyro_conformance.reports import tally, wording
from nyro_conformance.reports.ranking import RuleGroup, Standing, group_findings
from nyro_conformance.results import Report
from nyro_ir.protocol import protocols

# GitHub shows no summary at all if it is over 1 MiB.
MAX_BYTES = 1_000_000
_CUT = "_The rest does not fit in a job summary. The HTML report has it._"
_WIDTH = 500
_MAX_ROWS = 200


def render_markdown(reports: Sequence[Report]) -> str:
    groups = [group_findings(report) for report in reports]
    parts = [_gateway(*pair) for pair in zip(reports, groups, strict=True)]
    if len(reports) > 1:
        parts.insert(0, _comparison(reports, groups))
    return "\n\n".join(block for part in parts for block in _within(part, MAX_BYTES // len(parts))) + "\n"


def _within(blocks: Iterable[str], room: int) -> Iterator[str]:
    """Whole blocks, so that a cut never leaves a fence open. The worst findings come first, so they stay."""
    room -= len(_CUT) + 2
    for block in blocks:
        room -= len(block.encode()) + 2
        if room < 0:
            yield _CUT
            return
        yield block


def _comparison(reports: Sequence[Report], groups: Sequence[Sequence[RuleGroup]]) -> Iterator[str]:
    yield "## Gateways compared"
    yield "\n".join(f"- {_code(report.target)}: {tally.tally(report.results).sentence}" for report in reports)
    for severity, rows in groupby(tally.compare(groups), lambda row: row.severity):
        yield _table(
            [severity.title, *(_code(report.target) for report in reports)],
            [[_code(row.rule), *(str(checks or "-") for checks in row.checks)] for row in rows],
        )


def _gateway(report: Report, groups: Sequence[RuleGroup]) -> Iterator[str]:
    yield f"## {'❌' if report.exit_status() else '✅'} {_code(report.target)}: {tally.tally(report.results).sentence}"
    yield from (f"> {notice}" for notice in tally.notices(report))
    yield from agents_markdown(report)
    routes = tally.by_route(report.results)
    grid = [[client, *(routes[f"{client}:{upstream}"].cell for upstream in protocols())] for client in protocols()]
    yield _table(["client ↓ upstream →", *protocols()], grid)
    new = [group for group in groups if group.standing != Standing.KNOWN]
    for severity, members in groupby(new, lambda group: group.severity):
        yield f"### {severity.title}: {severity.gloss}"
        yield from map(_rule, members)
    yield from _list(
        "Known failures that no longer occur",
        [
            [_code(rule), _code(wording.listing(wording.scopes(entries))), _code(entries[0].reason)]
            for rule, entries in tally.stale_by_rule(report).items()
        ],
        ["Rule", "Listed for", "Reason"],
    )
    yield from _list(
        "No verdict",
        [
            [outcome, wording.extent(results), _code(wording.fold_routes(one.route for one in results)), _code(reason)]
            for (outcome, reason), results in tally.unjudged(report).items()
        ],
        ["Outcome", "Extent", "Routes", "Reason"],
    )
    yield from _list(
        "Known failures",
        [[_code(one.rule), wording.group_extent(one), _code(wording.known_reasons(one))] for one in groups[len(new) :]],
        ["Rule", "Extent", "Reason"],
    )
    yield from _list(
        "Allowed losses",
        [[_code(loss), wording.extent(results)] for loss, results in tally.allowed_losses(report).items()],
        ["Lost", "Extent"],
    )


def _rule(group: RuleGroup) -> str:
    body = "\n".join(wording.margin(label)[2:] + _safe(text) for label, text in wording.group_rows(group))
    fence = _fence(body, 3)
    head = f"**{group.standing.upper()}** {_code(group.rule)}: {wording.group_extent(group)}"
    return f"{head}\n\n{fence}text\n{body}\n{fence}"


def _list(heading: str, rows: Sequence[Sequence[str]], headings: Sequence[str]) -> Iterator[str]:
    if rows:
        yield f"### {heading}"
        yield _table(headings, rows)


def _table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    more = [[f"and {len(rows) - _MAX_ROWS} more"]] if len(rows) > _MAX_ROWS else []
    lines = [headings, ["---"] * len(headings), *rows[:_MAX_ROWS], *more]
    # A pipe ends a cell even inside code.
    return "\n".join("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |" for line in lines)


def _code(text: str) -> str:
    text = _safe(text).strip()
    fence = _fence(text, 1)
    padding = " " * (len(fence) > 1)
    return f"{fence}{padding}{text}{padding}{fence}" if text else ""


def _fence(text: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])


def _safe(text: str) -> str:
    # GitHub's parser takes no more than 80 backticks as a fence for inline code.
    return re.sub("`{40}(?=`)", r"\g<0> ", printable(clip(text, _WIDTH)))
