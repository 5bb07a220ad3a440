"""nyro-conformance report"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nyro_conformance.cli import options
from nyro_conformance.exceptions import SetupError

if TYPE_CHECKING:
    from nyro_conformance.results import Report


def report(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Reports that `run --json` saved.")],
    html: options.Html = None,
    junit: options.Junit = None,
    markdown: options.Markdown = None,
    json: options.Json = None,
    known: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Hold the merged run to these known failures.")
    ] = None,
) -> None:
    """Show saved reports. Those of one target are merged, and those of several are compared."""
    from rich.console import Console

    from nyro_conformance.reports import write_reports
    from nyro_conformance.reports.saved import load_report, merge_by_target
    from nyro_conformance.reports.terminal import print_comparison, print_heading, print_report, print_totals

    taken = {path.resolve() for path in (*files, json, known) if path is not None}
    for path in filter(None, (html, junit, markdown)):
        if path.resolve() in taken:
            raise SetupError(f"{path}: it is named twice, and would be overwritten")
        taken.add(path.resolve())
    reports = merge_by_target([load_report(path) for path in files])
    if known is not None:
        if len(reports) > 1:
            raise SetupError(f"a known-failures file is for one target, and these reports are of {len(reports)}")
        reports = [_held_to(known, reports[0])]
    if html or junit or markdown or json:
        write_reports(reports, json=json, junit=junit, markdown=markdown, html=html)
        for one in reports:
            print_totals(Console(stderr=True), one)
    elif len(reports) == 1:
        print_report(Console(), reports[0])
    else:
        console = Console()
        for one in reports:
            print_heading(console, one.target)
            print_report(console, one)
            console.print()
        print_comparison(console, reports)
    raise typer.Exit(max(one.exit_status() for one in reports))


def _held_to(path: Path, report: "Report") -> "Report":
    """No one shard can tell that an entry is stale, since it may occur in another."""
    from msgspec.structs import replace

    from nyro_conformance.known import Known
    from nyro_conformance.results import Outcome

    known = Known.load(path)
    unexcused = [replace(one, outcome=Outcome.FAIL) if one.outcome == Outcome.KNOWN else one for one in report.results]
    results = [known.excuse(one, strict=report.strict) for one in unexcused]
    return replace(report, results=results, stale=known.stale(results))
