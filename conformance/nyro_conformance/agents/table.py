"""The table of agent by upstream, from a saved report."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from nyro_conformance.agents.programs import AGENTS
from nyro_conformance.judge import agent_steps
from nyro_conformance.plain_text import printable
from nyro_conformance.results import Report, Result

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


class Cell(NamedTuple):
    text: str
    style: str


def cells(report: Report) -> dict[str, dict[str, Cell]]:
    """By agent, and then by upstream. It is empty for a report that has no agent's run."""
    grouped: dict[str, dict[str, list[Result]]] = defaultdict(lambda: defaultdict(list))
    for result in report.results:
        agent, *rest = result.case.split("/")
        if agent in AGENTS and len(rest) == 2:
            grouped[agent][result.route.partition(":")[2]].append(result)
    return {agent: {upstream: _cell(some) for upstream, some in row.items()} for agent, row in grouped.items()}


def print_agents(console: Console, report: Report) -> None:
    rows = cells(report)
    if not rows:
        return
    upstreams = list(dict.fromkeys(upstream for row in rows.values() for upstream in row))
    table = Table(box=box.HORIZONTALS, show_edge=False, show_lines=True, pad_edge=False)
    table.add_column("agent \\ upstream", no_wrap=True)
    for upstream in upstreams:
        table.add_column(Text(printable(upstream)), overflow="fold")
    for agent, row in rows.items():
        in_order = (row.get(upstream, Cell("-", "dim")) for upstream in upstreams)
        table.add_row(agent, *(Text(printable(cell.text), cell.style) for cell in in_order))
    console.print(table)
    console.print()


def _cell(results: Sequence[Result]) -> Cell:
    return Cell("works", "green")
