"""nyro-conformance show"""

from pathlib import Path
from typing import Annotated

import typer

from nyro_conformance.cli import options
from nyro_conformance.exceptions import SetupError
from nyro_conformance.routes import matches


def show(
    case: Annotated[str, typer.Argument(metavar="CASE", help="A case, such as tools/one-call, or a glob.")],
    route: options.Routes = None,
    mode: options.OneMode = None,
    target: options.Target = "reference",
    report: Annotated[Path | None, typer.Option(metavar="FILE", help="Read a saved run, and start nothing.")] = None,
    corpus: options.Corpora = None,
    snapshot: options.Snapshot = None,
) -> None:
    """Print the four messages of a check, and explain its findings."""
    from rich.console import Console

    from nyro_conformance.cli.running import until_signalled
    from nyro_conformance.harness.plan import Plan
    from nyro_conformance.reports.detail import print_check
    from nyro_conformance.reports.saved import load_report
    from nyro_conformance.results import FORMAT, Report, Result

    results: list[Result] = []
    if report is None:
        plan = Plan(target, [case], route or (), mode, corpus or (), snapshot)
        until_signalled(plan.run(results.append, keep_messages=True))
    else:
        results = [
            result
            for result in load_report(report).results
            if matches(result.case, [case]) and matches(result.route, route or ["*"]) and mode in (None, result.mode)
        ]
        if not results:
            raise SetupError(f"{report}: no such check is in this report")
    console = Console(highlight=False)
    for result in sorted(results, key=lambda result: result.key):
        print_check(console, result)
    raise typer.Exit(Report(FORMAT, target, results).exit_status())
