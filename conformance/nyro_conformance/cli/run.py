"""nyro-conformance run"""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nyro_conformance.exceptions import SetupError
from nyro_conformance.routes import Mode

if TYPE_CHECKING:
    from nyro_conformance.corpus.case import Check
    from nyro_conformance.harness.target import Target
    from nyro_conformance.results import Result

_INTERRUPTED = 130


def run(
    target: Annotated[str, typer.Option(metavar="PRESET|FILE", help="A preset, or a target file.")] = "reference",
    route: Annotated[
        list[str] | None, typer.Option(metavar="GLOB", help="Only these CLIENT:UPSTREAM routes, such as 'anthropic:*'.")
    ] = None,
    case: Annotated[list[str] | None, typer.Option(metavar="GLOB", help="Only these cases, such as 'tools/*'.")] = None,
    mode: Annotated[Mode | None, typer.Option(case_sensitive=False, help="Only plain or only streamed checks.")] = None,
    corpus: Annotated[list[Path] | None, typer.Option(metavar="DIR", help="Add the cases in this folder.")] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Fail on `should` findings too.")] = False,
    json: Annotated[Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Save the report as JSON.")] = None,
) -> None:
    """Check a gateway against the golden cases."""
    import msgspec
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    from nyro_conformance import files
    from nyro_conformance.corpus.folders import load_corpora
    from nyro_conformance.corpus.selection import expand, select_cases, select_routes
    from nyro_conformance.harness.grading import ungraded
    from nyro_conformance.harness.target import load_target
    from nyro_conformance.reports.terminal import print_report
    from nyro_conformance.results import FORMAT, Outcome, Report

    gateway = load_target(target)
    checks = expand(select_cases(load_corpora(corpus or []), case or []), select_routes(route or []))
    checks = [check for check in checks if mode in (None, check.mode)]
    if not checks:
        raise SetupError("none of these cases runs on these routes in this mode")
    results: dict[tuple[str, str, str], Result] = {}
    stderr = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=stderr, transient=True, disable=not stderr.is_terminal) as progress:
        bar = progress.add_task("checking", total=len(checks))

        def record(result: "Result") -> None:
            results[result.case, result.route, result.mode] = result
            progress.advance(bar)

        stop = _run_until_stopped(gateway, checks, record, strict)
    ordered = [
        results.get((check.golden.id, str(check.route), check.mode))
        or ungraded(check, Outcome.ERROR, "the run stopped before this check")
        for check in checks
    ]
    report = Report(FORMAT, gateway.name, ordered, strict)
    if stop is None:
        print_report(Console(highlight=False), report)
    if json is not None:
        files.write(json, msgspec.json.format(msgspec.json.encode(report), indent=1) + b"\n")
    if isinstance(stop, SetupError):
        raise stop
    if stop is not None:
        typer.echo(f"Interrupted after {len(results)} of {len(checks)} checks.", err=True)
        raise typer.Exit(_INTERRUPTED)
    if all(result.outcome == Outcome.UNSUPPORTED for result in ordered):
        raise SetupError(f"nothing could be checked: {gateway.name} serves none of these routes")
    raise typer.Exit(report.exit_status())


def _run_until_stopped(
    target: "Target", checks: Sequence["Check"], record: Callable[["Result"], None], strict: bool
) -> BaseException | None:
    """What cut the run short, if anything did. A signal cancels the run, so that the gateway is always stopped."""
    import asyncio
    import signal

    from nyro_conformance.harness.runner import run_checks

    async def guarded() -> None:
        work = asyncio.ensure_future(run_checks(target, checks, record, strict=strict))
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, work.cancel)
        await work

    try:
        asyncio.run(guarded())
    except (SetupError, asyncio.CancelledError) as stop:
        return stop
    return None
