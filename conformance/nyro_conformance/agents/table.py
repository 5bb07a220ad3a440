"""The table of agent by upstream, from a saved report."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from nyro_conformance.agents.programs import AGENTS
from nyro_conformance.agents.scenarios import SCENARIOS, Shape
from nyro_conformance.judge import agent_steps
from nyro_conformance.judge.catalogue import rules_by_id
from nyro_conformance.judge.evidence import Finding
from nyro_conformance.judge.request.hosted_tools import OFFER_DROPPED
from nyro_conformance.plain_text import clip, printable
from nyro_conformance.results import Outcome, Report, Result
from nyro_conformance.rules import MUST, Change, Feature, Harm, Side

_STEPS = {
    agent_steps.REFUSED.id: "refused",
    agent_steps.NO_TOOLS.id: "no tools offered",
    agent_steps.NO_RESULT.id: "a result missing",
    agent_steps.NO_IMAGE.id: "the image missing",
    agent_steps.NO_SIGNATURE.id: "a signature missing",
    agent_steps.REPEATED.id: "a request repeated",
    agent_steps.NO_RECOVERY.id: "no retry",
    agent_steps.NO_COMPACTION.id: "no compaction",
    agent_steps.NO_ANSWER.id: "the answer not printed",
}
_ALLOWED_LOSSES = {
    agent_steps.UNCARRIED_SIGNATURE: "signatures",
    agent_steps.GIVEN_UP: "the turn in which the upstream fails",
}
_NOUNS: dict[str, str] = {
    Feature.CACHE: "cache marks",
    Feature.USAGE: "token counts",
    Feature.STOP: "the stop reason",
    Feature.SHAPE: "a message's form",
    Feature.TOOL: "a tool",
    Feature.SETTING: "a setting",
    Feature.FIELD: "a field",
    Feature.BLOCK: "a block",
    Feature.ERROR: "an error",
}
_LISTED = 3
_NOUN_WIDTH = 40
_GAP = 2


class Cell(NamedTuple):
    text: str
    state: str
    """A key of `_STYLES`, and a class of the HTML page."""


_STYLES = {"pass": "green", "warn": "yellow", "known": "blue", "fail": "red", "error": "red", "none": "dim"}
_NOT_RUN = Cell("-", "none")


def cells(report: Report) -> dict[str, dict[str, Cell]]:
    """By agent, and then by upstream. It is empty for a report that has no agent's run."""
    grouped: dict[str, dict[str, list[Result]]] = defaultdict(lambda: defaultdict(list))
    for result in report.results:
        if agent := agent_of(result):
            grouped[agent][result.route.partition(":")[2]].append(result)
    return {agent: {upstream: _cell(some) for upstream, some in row.items()} for agent, row in grouped.items()}


def agents_grid(report: Report) -> tuple[list[str], dict[str, list[Cell]]]:
    """The upstreams, and each agent's cells in their order."""
    rows = cells(report)
    upstreams = list(dict.fromkeys(upstream for row in rows.values() for upstream in row))
    return upstreams, {agent: [row.get(one, _NOT_RUN) for one in upstreams] for agent, row in rows.items()}


def is_of_agents(report: Report) -> bool:
    """Whether it has only agents' runs, so that this table says all that the grid of routes would."""
    return bool(report.results) and all(map(agent_of, report.results))


def stopped_by(cause: str, results: Iterable[Result]) -> list[str]:
    """The agents that the cause makes fail, such as "codex (no tools offered)"."""
    stopped = []
    for result in filter(agent_of, results):
        if step := next(filter(None, (_step_of(one) for one in result.findings if one.cause == cause)), None):
            stopped.append(f"{agent_of(result)} ({step})")
    return list(dict.fromkeys(stopped))


def agent_of(result: Result) -> str | None:
    agent, *rest = result.case.split("/")
    return agent if agent in AGENTS and len(rest) == 2 else None


def print_agents(console: Console, report: Report) -> None:
    upstreams, rows = agents_grid(report)
    if not rows:
        return
    table = Table(box=box.HORIZONTALS, show_edge=False, show_lines=True, pad_edge=False, padding=(0, 0, 0, 1))
    table.add_column("agent", no_wrap=True)
    # Each column gets room for its heading, and an equal share of what is left.
    spare = console.width - max(map(len, rows)) - sum(len(upstream) + _GAP for upstream in upstreams)
    for upstream in upstreams:
        width = max(1, len(upstream) + spare // len(upstreams))
        table.add_column(Text(printable(upstream)), overflow="fold", max_width=width)
    for agent, row in rows.items():
        table.add_row(agent, *(Text(printable(cell.text), _STYLES[cell.state]) for cell in row))
    console.print(table)
    if notice := left_out(report):
        console.print(Text(notice, "yellow"), soft_wrap=True)
    console.print()


def agents_markdown(report: Report) -> Iterator[str]:
    """Its blocks, of which a report with no agent's run has none."""
    upstreams, rows = agents_grid(report)
    if not rows:
        return
    lines = [["agent", *map(_escaped, upstreams)], ["---"] * (len(upstreams) + 1)]
    for agent, row in rows.items():
        lines.append([agent, *(_escaped(cell.text) for cell in row)])
    yield "\n".join(f"| {' | '.join(line)} |" for line in lines)
    if notice := left_out(report):
        yield notice


def _escaped(text: str) -> str:
    """A saved report may hold any text. As character references, signs are never markup."""
    return re.sub(r"[^A-Za-z0-9 ,;()-]", lambda sign: f"&#{ord(sign[0])};", printable(text))


def _cell(results: Sequence[Result]) -> Cell:
    outcomes = {result.outcome for result in results}
    findings = [finding for result in results for finding in result.findings]
    state = "known" if Outcome.KNOWN in outcomes and Outcome.FAIL not in outcomes else "fail"
    if failure := _first_failure(results):
        return Cell(failure, state)
    if Outcome.ERROR in outcomes:
        return Cell("no verdict", "error")
    if outcomes == {Outcome.UNSUPPORTED}:
        return Cell("unsupported", "none")
    if outcomes.isdisjoint((Outcome.FAIL, Outcome.KNOWN)):
        state = "warn"
    lost = [_noun(finding) for finding in findings if finding.change == Change.LOST]
    lost += [_allowed_loss(loss) for result in results for loss in result.losses]
    changed = [_noun(finding) for finding in findings if finding.change != Change.LOST and finding.level == MUST]
    flaws = [f"{verb} {_listing(nouns)}" for verb, nouns in (("damages", changed), ("loses", lost)) if nouns]
    if flaws:
        return Cell(f"works, but {'; '.join(flaws)}", state)
    return Cell("works", "pass")


def _first_failure(results: Sequence[Result]) -> str | None:
    """A new failure comes before a known one."""
    failures = [(result, finding) for result in results for finding in result.findings if _step_of(finding)]
    if not failures:
        return None
    result, finding = min(failures, key=lambda failure: failure[1].known is not None)
    _, scenario, shape = result.case.split("/")
    remarks = [] if scenario == SCENARIOS[0].name else [scenario]
    checked = {one.case.split("/")[2] for one in results if one.has_verdict}
    failing = {one.case.split("/")[2] for one, other in failures if other.rule == finding.rule}
    if failing != checked:
        remarks.append(f"{shape} model")
    if finding.known is not None:
        remarks.append("known")
    return f"{_step_of(finding)} ({', '.join(remarks)})" if remarks else _step_of(finding)


def _step_of(finding: Finding) -> str | None:
    """The scripted upstream answers any request, so the judge has to tell which ones a vendor would refuse."""
    rule = rules_by_id().get(finding.rule)
    if rule is not None and (finding.level, rule.side, rule.harm) == (MUST, Side.REQUEST, Harm.BREAKAGE):
        return "a request that the vendor would refuse"
    return _STEPS.get(finding.rule)


def _noun(finding: Finding) -> str:
    if finding.rule == OFFER_DROPPED.id:
        return "a hosted tool"
    return _NOUNS.get(finding.feature or "", f"the {finding.feature or 'message'}".replace("-", " "))


def _allowed_loss(sentence: str) -> str:
    if sentence in _ALLOWED_LOSSES:
        return _ALLOWED_LOSSES[sentence]
    subject, found, _ = sentence.partition(" never reached")
    return subject[:1].lower() + subject[1:] if found else "a detail"


def _listing(nouns: list[str]) -> str:
    nouns = list(dict.fromkeys(nouns))
    listed = ", ".join(clip(noun, _NOUN_WIDTH) for noun in nouns[:_LISTED])
    return f"{listed} and {len(nouns) - _LISTED} more" if len(nouns) > _LISTED else listed


def left_out(report: Report) -> str:
    """A cell speaks only for what was run."""
    parts = {part for result in report.results if result.has_verdict for part in result.case.split("/")[1:]}
    missing = [scenario.name for scenario in SCENARIOS if scenario.name not in parts]
    missing += [f"the {shape} model" for shape in Shape if shape not in parts]
    return f"Not checked: {', '.join(missing)}." if missing else ""
