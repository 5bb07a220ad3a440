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
    update_known: options.UpdateKnown = False,
    strict: options.Strict = False,
    keep_messages: Annotated[
        bool, typer.Option("--keep-messages", help="Save the messages of checks that pass too, for `show --report`.")
    ] = False,
    json: options.Json = None,
    junit: options.Junit = None,
    markdown: options.Markdown = None,
    html: options.Html = None,
    all_causes: options.AllCauses = False,
    profile: options.Profiles = None,
    target_version: options.TargetVersion = None,
) -> None:
    """Check a gateway against the golden cases."""
    from rich.console import Console

    from nyro_conformance import files
    from nyro_conformance.cli.known_file import held_to, load_known
    from nyro_conformance.harness.plan import Plan
    from nyro_conformance.reports import write_reports
    from nyro_conformance.reports.terminal import print_report

    plan = Plan(target, case or (), route or (), mode, corpus or (), snapshot, _shard(shard), strict=strict)
    plan.profiles = profile or ()
    files.check_outputs([json, junit, markdown, html], [known, *plan.inputs])
    plan.known = load_known(known, {golden.id for golden in plan.goldens}, update=update_known)
    report, stop = _run_until_stopped(plan, keep_messages)
    report.target_version = target_version
    try:
        if stop is None and known is not None:
            report = held_to(plan.known, report, plan.left_out(), update=known if update_known else None)
    finally:
        write_reports([report], json=json, junit=junit, markdown=markdown, html=html)
    if stop is not None:
        raise stop
    print_report(Console(highlight=False), report, saved=json, all_causes=all_causes)
    if not report.results:
        raise SetupError(f"nothing could be checked: shard {shard} has none of these checks")
    if not any(result.has_verdict for result in report.results):
        raise SetupError(f"nothing could be checked on {report.target}")
    raise typer.Exit(report.exit_status())


def _shard(text: str) -> tuple[int, int]:
    from nyro_conformance.results import MAX_SHARDS

    found = re.fullmatch(r"(\d{1,6})/(\d{1,6})", text)
    if found is None or not 1 <= int(found[1]) <= int(found[2]) <= MAX_SHARDS:
        raise SetupError(f"--shard takes I/N with I from 1 to N and N up to {MAX_SHARDS}, such as 2/4, not {text!r}")
    return int(found[1]), int(found[2])


def _run_until_stopped(plan: "Plan", keep_messages: bool) -> tuple["Report", BaseException | None]:
    """The report, and what cut the run short if anything did."""
    from nyro_conformance.cli.running import progress_bar, stop_of
    from nyro_conformance.harness.grading import ungraded
    from nyro_conformance.results import Outcome, Result

    results: dict[tuple[str, str, str], Result] = {}
    with progress_bar(len(plan.checks)) as advance:

        def record(result: Result) -> None:
            results[result.key] = result
            advance(result.outcome)

        stop = stop_of(plan.run(record, keep_messages=keep_messages))
    if isinstance(stop, KeyboardInterrupt):
        typer.echo(f"Interrupted after {len(results)} of {len(plan.checks)} checks.", err=True)
    ordered = [
        results.get(check.key) or ungraded(check, Outcome.ERROR, "the run stopped before this check")
        for check in plan.checks
    ]
    return plan.report(ordered, scope=plan.scope, partial=stop is not None), stop
