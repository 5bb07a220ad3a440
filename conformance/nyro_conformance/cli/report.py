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
    update_known: options.UpdateKnown = False,
    all_causes: options.AllCauses = False,
) -> None:
    """Show saved reports. Those of one target are merged, and those of several are compared."""
    from rich.console import Console

    from nyro_conformance.files import check_outputs
    from nyro_conformance.reports import write_reports
    from nyro_conformance.reports.saved import load_report, merge_by_target, missing_shards
    from nyro_conformance.reports.terminal import print_comparison, print_report, print_totals

    # The merged report may take the place of one of its parts, since it holds all that the part did.
    check_outputs([json], [known])
    check_outputs([html, junit, markdown], [*files, json, known])
    reports = merge_by_target([load_report(path) for path in files])
    for one in reports:
        one.missing = missing_shards(one)
    if known is not None or update_known:
        if len(reports) > 1:
            raise SetupError(f"a known-failures file is for one target, and these reports are of {len(reports)}")
        reports = [_held_to(known, reports[0], update=update_known)]
    if html or junit or markdown or json:
        write_reports(reports, json=json, junit=junit, markdown=markdown, html=html)
        for one in reports:
            print_totals(Console(stderr=True), one)
    elif len(reports) == 1:
        print_report(Console(), reports[0], saved=files[0] if len(files) == 1 else None, all_causes=all_causes)
    else:
        console = Console()
        for one in reports:
            print_report(console, one, all_causes=all_causes)
            console.print()
        print_comparison(console, reports, all_causes=all_causes)
    raise typer.Exit(max(one.exit_status() for one in reports))


def _held_to(path: Path | None, report: "Report", *, update: bool) -> "Report":
    """No one shard can tell that an entry is stale, since it may occur in another."""
    from nyro_conformance.agents.tasks import all_tasks
    from nyro_conformance.cli.known_file import held_to, load_known
    from nyro_conformance.corpus.folders import load_corpus
    from nyro_conformance.corpus.selection import expand
    from nyro_conformance.hosts.table import hosted_routes
    from nyro_conformance.reports.agent_grid import is_of_agents
    from nyro_conformance.reports.tally import missing_notice
    from nyro_conformance.routes import routes_between

    if update and (report.partial or report.missing):
        why = missing_notice(report.missing) if report.missing else "The run was cut short."
        raise SetupError(f"{path} was left as it is. {why}")
    present = {result.key for result in report.results}
    ends, hosted = report.protocols(), report.hosted_upstreams()
    routes = [*routes_between(ends), *(one for one in hosted_routes() if one.table in hosted and one.client in ends)]
    checks = all_tasks(routes) if is_of_agents(report) else expand(load_corpus(), routes)
    left_out = [check.key for check in checks if check.key not in present]
    known = load_known(path, {case for case, _, _ in (*present, *left_out)}, update=update)
    if not (report.scopes or report.version or update):
        # The first release's reports do not say what was left out, so they count as whole unless entries would go.
        left_out = []
    return held_to(known, report, left_out, update=path if update else None)
