"""nyro-conformance run"""

import re
from typing import TYPE_CHECKING, Annotated

import typer

from nyro_conformance.cli import options
from nyro_conformance.exceptions import SetupError

if TYPE_CHECKING:
    from nyro_conformance.harness.plan import Plan
    from nyro_conformance.results import Report


def run(
    target: options.Target = "reference",
    route: options.Routes = None,
    case: options.Cases = None,
    mode: options.OneMode = None,
    corpus: options.Corpora = None,
    snapshot: options.Snapshot = None,
    shard: Annotated[str, typer.Option(metavar="I/N", help="Run the Ith of N equal parts.")] = "1/1",
    known: options.KnownFile = None,
    update_known: Annotated[bool, typer.Option("--update-known", help="Bring the --known file up to date.")] = False,
    strict: options.Strict = False,
    json: options.Json = None,
    junit: options.Junit = None,
    markdown: options.Markdown = None,
    html: options.Html = None,
) -> None:
    """Check a gateway against the golden cases."""
    from rich.console import Console

    from nyro_conformance import files
    from nyro_conformance.harness.plan import Plan
    from nyro_conformance.known import Known
    from nyro_conformance.reports import write_reports
    from nyro_conformance.reports.terminal import print_report
    from nyro_conformance.results import Outcome

    if update_known and known is None:
        raise SetupError("--update-known needs --known FILE")
    plan = Plan(target, case or (), route or (), mode, corpus or (), snapshot, _shard(shard), strict=strict)
    if known is not None and (known.exists() or not update_known):
        plan.known = Known.load(known)
    report, stop = _run_until_stopped(plan)
    if stop is None:
        if known is not None and update_known:
            plan.known = plan.known.updated(report.results, plan.left_out(), strict=strict)
            files.write(known, plan.known.text.encode())
            report.results = [plan.known.excuse(result, strict=strict) for result in report.results]
        report.stale = plan.known.stale(report.results, plan.left_out()) if known else []
        print_report(Console(highlight=False), report)
    write_reports([report], json=json, junit=junit, markdown=markdown, html=html)
    if stop is not None:
        raise stop
    if all(result.outcome == Outcome.UNSUPPORTED for result in report.results):
        raise SetupError(f"nothing could be checked: {report.target} serves none of these routes")
    raise typer.Exit(report.exit_status())


def _shard(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"(\d{1,6})/(\d{1,6})", text)
    if found is None or not 1 <= int(found[1]) <= int(found[2]):
        raise SetupError(f"--shard takes I/N with I from 1 to N, such as 2/4, not {text!r}")
    return int(found[1]), int(found[2])


def _run_until_stopped(plan: "Plan") -> tuple["Report", BaseException | None]:
    """The report, and what cut the run short if anything did."""
    from nyro_conformance.cli.running import progress_bar, until_signalled
    from nyro_conformance.harness.grading import ungraded
    from nyro_conformance.results import FORMAT, Outcome, Report, Result

    name, results = plan.subject.name, {}
    stop: BaseException | None = None
    with progress_bar(len(plan.checks)) as advance:

        def record(result: Result) -> None:
            results[result.key] = result
            advance()

        try:
            until_signalled(plan.run(record))
        except (SetupError, KeyboardInterrupt) as error:
            stop = error
    if isinstance(stop, KeyboardInterrupt):
        typer.echo(f"Interrupted after {len(results)} of {len(plan.checks)} checks.", err=True)
    ordered = [
        results.get(check.key) or ungraded(check, Outcome.ERROR, "the run stopped before this check")
        for check in plan.checks
    ]
    return Report(FORMAT, name, ordered, plan.strict, partial=stop is not None), stop
