"""nyro-conformance fuzz"""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nyro_conformance.cli import options
from nyro_conformance.exceptions import SetupError

if TYPE_CHECKING:
    from nyro_conformance.fuzzing.campaign import Campaign
    from nyro_conformance.results import Result

_BUDGET = 900


def fuzz(
    target: options.Target = "reference",
    route: options.Routes = None,
    seed: Annotated[int, typer.Option(metavar="N", help="The same seed gives the same cases.")] = 0,
    examples: Annotated[int, typer.Option(metavar="N", min=1, help="Cases to send on each route.")] = 100,
    save: Annotated[
        Path | None, typer.Option(metavar="DIR", file_okay=False, help="Save each shrunk case for `run --corpus`.")
    ] = None,
    budget: Annotated[
        int | None,
        typer.Option(metavar="SECONDS", min=1, help=f"Stop sending and shrinking by then. Default: {_BUDGET}."),
    ] = None,
    known: options.KnownFile = None,
    strict: options.Strict = False,
    json: options.Json = None,
    junit: options.Junit = None,
    markdown: options.Markdown = None,
    html: options.Html = None,
    all_causes: options.AllCauses = False,
) -> None:
    """Check a gateway on generated cases, and shrink each failure to a minimal one."""
    from rich.console import Console

    from nyro_conformance import files
    from nyro_conformance.cli.known_file import load_known
    from nyro_conformance.cli.running import progress_line, stop_of
    from nyro_conformance.fuzzing import keeping
    from nyro_conformance.fuzzing.campaign import Campaign
    from nyro_conformance.fuzzing.known import KnownByRoute
    from nyro_conformance.harness.plan import Plan
    from nyro_conformance.plain_text import printable
    from nyro_conformance.reports import write_reports
    from nyro_conformance.reports.terminal import print_report

    plan = Plan(target, routes=route or (), corpora=[save] if save else (), strict=strict)
    files.check_outputs([json, junit, markdown, html, save and save / "case.json"], [known, *plan.inputs])
    plan.known = load_known(known, (), kind=KnownByRoute)
    campaign = Campaign(plan, seed, examples, budget or _BUDGET)
    with progress_line(campaign.progress):
        stop = stop_of(campaign.run())
    failures = [plan.annotated(result) if save else _with_rerun(result, campaign) for result in campaign.failures()]
    results = failures + campaign.results + campaign.shortfalls(excused=budget is not None and stop is None)
    report = plan.report(results, partial=stop is not None)
    report.unsent = campaign.planned - campaign.sent.total() if stop is None else 0
    try:
        write_reports([report], json=json, junit=junit, markdown=markdown, html=html)
    finally:
        paths = [keeping.save(keeping.kept(one), save) for one in campaign.counterexamples] if save else []
    if stop is None:
        print_report(Console(highlight=False), report, saved=None if save else json, all_causes=all_causes)
    for line in (*_summary(campaign), *(f"  {path}" for path in paths)):
        typer.echo(printable(line))
    if stop is not None:
        raise stop
    if not any(result.has_verdict for result in report.results):
        raise SetupError(f"nothing could be checked on {report.target}")
    raise typer.Exit(report.exit_status())


def _with_rerun(result: "Result", campaign: "Campaign") -> "Result":
    from msgspec.structs import replace

    words = ["nyro-conformance", "fuzz", "--target", campaign.plan.target, "--route", result.route]
    words += ["--seed", str(campaign.seed), "--examples", str(campaign.examples), "--save", "found"]
    words += ["--strict"] if campaign.plan.strict else []
    return replace(result, findings=[replace(finding, replay=shlex.join(words)) for finding in result.findings])


def _summary(campaign: "Campaign") -> list[str]:
    from nyro_conformance.reports.wording import count

    if not campaign.planned:
        return []
    lines = [f"Seed {campaign.seed}: {count(campaign.sent.total(), 'example')} sent, each plain and streamed."]
    if campaign.ran_out:
        lines.append(f"The budget of {campaign.seconds:g} s ran out. --budget gives more.")
    if campaign.counterexamples:
        rough = sum(not one.is_shrunk for one in campaign.counterexamples)
        told = f"{count(campaign.failed, 'check')} failed, and gave {count(len(campaign.counterexamples), 'case')}"
        lines.append(told + (f", {rough} not fully shrunk." if rough else " when shrunk."))
    return lines
