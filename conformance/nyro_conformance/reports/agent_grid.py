"""The table of agent by upstream, as every format shows it."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from nyro_conformance.agents.scenarios import SCENARIOS, Shape
from nyro_conformance.judge import agent_steps
from nyro_conformance.judge.evidence import Finding
from nyro_conformance.judge.request.hosted_tools import OFFER_DROPPED
from nyro_conformance.plain_text import clip
from nyro_conformance.reports.agent_runs import agent_of, step_of
from nyro_conformance.reports.wording import listing
from nyro_conformance.results import Outcome, Report, Result
from nyro_conformance.rules import MUST, Change, Feature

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
_NOUN_WIDTH = 40


class Cell(NamedTuple):
    text: str
    state: str
    """It chooses the colour: pass, warn, known, fail, error or none."""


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
    failures = [(result, finding) for result in results for finding in result.findings if step_of(finding)]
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
    return f"{step_of(finding)} ({', '.join(remarks)})" if remarks else step_of(finding)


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
    return listing([clip(noun, _NOUN_WIDTH) for noun in dict.fromkeys(nouns)])


def left_out(report: Report) -> str:
    """A cell speaks only for what was run."""
    parts = {part for result in report.results if result.has_verdict for part in result.case.split("/")[1:]}
    missing = [scenario.name for scenario in SCENARIOS if scenario.name not in parts]
    missing += [f"the {shape} model" for shape in Shape if shape not in parts]
    return f"Not checked: {', '.join(missing)}." if missing else ""
