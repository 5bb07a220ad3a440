"""nyro-conformance show"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nyro_conformance.cli import options
from nyro_conformance.exceptions import SetupError
from nyro_conformance.plain_text import printable, suggestion
from nyro_conformance.routes import is_glob, matches

if TYPE_CHECKING:
    from nyro_conformance.harness.plan import Plan
    from nyro_conformance.results import Report


def show(
    case: Annotated[
        str | None, typer.Argument(metavar="[CASE]", help="A case, such as tools/one-call, or a glob.")
    ] = None,
    route: options.Routes = None,
    mode: options.OneMode = None,
    target: options.Target = "reference",
    report: Annotated[Path | None, typer.Option(metavar="FILE", help="Read a saved run, and start nothing.")] = None,
    corpus: options.Corpora = None,
    snapshot: options.Snapshot = None,
    cause: Annotated[
        str | None, typer.Option(metavar="ID", help="Show this cause, or those of a rule or a glob.")
    ] = None,
    markdown: Annotated[bool, typer.Option("--markdown", help="Print each cause as a bug report to paste.")] = False,
    profile: options.Profiles = None,
) -> None:
    """Print the four messages of a check and explain its findings, or show one cause."""
    from msgspec.structs import replace
    from rich.console import Console

    from nyro_conformance.harness.plan import Plan
    from nyro_conformance.reports.detail import print_check
    from nyro_conformance.reports.saved import load_report

    if case is None and cause is None:
        raise SetupError("give a case, such as tools/one-call, or --cause ID")
    if report is None:
        _check_rule_of(cause)
        cases = [case] if case else []
        run = _run(Plan(target, cases, route or (), mode, corpus or (), snapshot, profiles=profile or ()))
    elif profile:
        raise SetupError("--profile grades a new run, and --report reads a saved one; give one of them")
    else:
        run = load_report(report)
        results = [
            result
            for result in run.results
            if matches(result.case, [case or "*"])
            and matches(result.route, route or ["*"])
            and mode in (None, result.mode)
        ]
        if not results:
            cases = list({result.case for result in run.results})
            guess = "" if case is None or case in cases else suggestion(case, cases)
            raise SetupError(f"{report}: no such check is in this report{guess}")
        run = replace(run, results=results, stale=[], missing=[])
    if cause is not None or markdown:
        raise typer.Exit(_show_causes(run, cause or "*", report, markdown=markdown))
    console = Console(highlight=False)
    for result in sorted(run.results, key=lambda result: result.key):
        print_check(console, result)
    raise typer.Exit(run.exit_status())


def _check_rule_of(cause: str | None) -> None:
    """A misspelt id is refused before a gateway is started for it."""
    from nyro_conformance.judge.catalogue import rules_by_id

    rule = (cause or "*").partition(":")[0]
    if not is_glob(rule) and rule.lower() not in rules_by_id():
        guess = suggestion(rule, list(rules_by_id()))
        raise SetupError(f"a cause's id starts with a rule, and there is no rule {rule!r}{guess}")


def _run(plan: "Plan") -> "Report":
    from nyro_conformance.cli.running import progress_bar, until_signalled
    from nyro_conformance.results import Result

    results: list[Result] = []
    with progress_bar(len(plan.checks)) as advance:

        def record(result: Result) -> None:
            results.append(result)
            advance(result.outcome)

        until_signalled(plan.run(record, keep_messages=True))
    return plan.report(results, scope=plan.scope)


def _show_causes(run: "Report", wanted: str, saved: Path | None, *, markdown: bool) -> int:
    """The exit status, which is that of the checks that show them."""
    from msgspec.structs import replace
    from rich.console import Console

    from nyro_conformance.reports.bug_report import render_bug_reports
    from nyro_conformance.reports.causes import causes_of
    from nyro_conformance.reports.detail import print_cause
    from nyro_conformance.reports.tally import tally
    from nyro_conformance.reports.wording import listing

    causes = causes_of(run)
    chosen = [one for one in causes if one.id == wanted]
    chosen = chosen or [one for one in causes if matches(one.id, [wanted]) or one.rule == wanted.lower()]
    ids = [one.id for one in causes]
    if not chosen and saved is not None:
        raise SetupError(f"{saved}: these checks have no cause {wanted!r}{suggestion(wanted, ids)}")
    if not chosen:
        others = f" They show {listing(ids)}." if ids else ""
        typer.echo(printable(f"{wanted} did not occur in {tally(run.results).sentence}.{others}"), err=True)
        return run.exit_status()
    if markdown:
        typer.echo("\n".join(render_bug_reports(chosen, run)), nl=False)
    else:
        for one in chosen:
            print_cause(Console(highlight=False), one)
    return replace(run, results=[seen.result for one in chosen for seen in one.sightings]).exit_status()
