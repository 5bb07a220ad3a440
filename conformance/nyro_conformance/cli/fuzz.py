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


def fuzz(
    target: options.Target = "reference",
    route: options.Routes = None,
    seed: Annotated[int, typer.Option(metavar="N", help="The same seed gives the same cases.")] = 0,
    examples: Annotated[int, typer.Option(metavar="N", min=1, help="Cases to send on each route.")] = 100,
    save: Annotated[
        Path | None, typer.Option(metavar="DIR", file_okay=False, help="Save each shrunk case for `run --corpus`.")
    ] = None,
    budget: Annotated[int, typer.Option(metavar="SECONDS", min=1, help="Stop sending and shrinking by then.")] = 900,
    known: options.KnownFile = None,
    strict: options.Strict = False,
    json: options.Json = None,
    junit: options.Junit = None,
    markdown: options.Markdown = None,
    html: options.Html = None,
) -> None:
    """Check a gateway on generated cases, and shrink each failure to a minimal one."""
    from rich.console import Console

    from nyro_conformance.fuzzing import keeping
    from nyro_conformance.fuzzing.campaign import Campaign
    from nyro_conformance.fuzzing.known import KnownByRoute
    from nyro_conformance.harness.plan import Plan
    from nyro_conformance.reports import write_reports
    from nyro_conformance.reports.plain import printable
    from nyro_conformance.reports.terminal import print_report
    from nyro_conformance.results import FORMAT, Outcome, Report

    plan = Plan(target, routes=route or (), corpora=[save] if save else (), strict=strict)
    if known is not None:
        plan.known = KnownByRoute.load(known)
    name, campaign = plan.subject.name, Campaign(plan, seed, examples, budget)
    if save is not None:
        _make_folder(save)
    stop = _run_until_stopped(campaign)
    paths = [keeping.save(keeping.kept(cause), save) for cause in campaign.causes] if save else []
    failures = [plan.annotated(result) if save else _with_rerun(result, campaign) for result in campaign.failures()]
    report = Report(FORMAT, name, failures + campaign.results, strict, partial=stop is not None)
    if stop is None:
        print_report(Console(highlight=False), report)
    for line in (*_summary(campaign), *(f"  {path}" for path in paths)):
        typer.echo(printable(line))
    write_reports([report], json=json, junit=junit, markdown=markdown, html=html)
    if stop is not None:
        raise stop
    if all(result.outcome == Outcome.UNSUPPORTED for result in report.results):
        why = "the time budget ran out" if campaign.ran_out else f"{name} serves none of these routes"
        raise SetupError(f"nothing could be checked: {why}")
    raise typer.Exit(report.exit_status())


def _make_folder(path: Path) -> None:
    """Before the run, so that its findings are not lost to a mistyped path."""
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise SetupError(f"{path}: {error.strerror}") from None


def _run_until_stopped(campaign: "Campaign") -> BaseException | None:
    from nyro_conformance.cli.running import until_signalled
    from nyro_conformance.fuzzing.progress import shown

    try:
        with shown(campaign):
            until_signalled(campaign.run())
    except (SetupError, KeyboardInterrupt) as error:
        return error
    return None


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
    lines = [f"Seed {campaign.seed}: {count(campaign.sent, 'example')} sent, each plain and streamed."]
    if campaign.ran_out:
        lines.append(f"The budget of {campaign.seconds:g} s ran out. --budget gives more.")
    if campaign.causes:
        rough = sum(not cause.is_shrunk for cause in campaign.causes)
        told = f"{count(campaign.failed, 'check')} failed, and gave {count(len(campaign.causes), 'case')}"
        lines.append(told + (f", {rough} not fully shrunk." if rough else " when shrunk."))
    return lines
