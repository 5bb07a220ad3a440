"""nyro-conformance agents"""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nyro_conformance.cli import options
from nyro_conformance.exceptions import SetupError
from nyro_conformance.plain_text import printable

if TYPE_CHECKING:
    from nyro_conformance.results import Result

_NO_NAMESPACE = "warning: this system allows no network namespace, so only dead proxies keep the agents off the network"


def agents(
    target: options.Target = "reference",
    agent: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME[@VERSION]|NAME=PROGRAM", help="Only these of claude-code, codex, gemini-cli and opencode."
        ),
    ] = None,
    route: options.Routes = None,
    case: Annotated[
        list[str] | None,
        typer.Option(metavar="GLOB", help="Only these scenarios or shapes, such as 'tools' or 'mcp/unknown'."),
    ] = None,
    variant: Annotated[
        str | None, typer.Option(metavar="NAME", help="A variant of the reference gateway, in place of a target.")
    ] = None,
    cache: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where agents are installed, in place of the user's cache.")
    ] = None,
    timeout: Annotated[int, typer.Option(min=1, max=3600, metavar="SECONDS", help="For each run of an agent.")] = 180,
    known: options.KnownFile = None,
    update_known: options.UpdateKnown = False,
    strict: options.Strict = False,
    keep_messages: Annotated[bool, typer.Option("--keep-messages", help="Save the messages of every turn.")] = False,
    json: options.Json = None,
    junit: options.Junit = None,
    markdown: options.Markdown = None,
    html: options.Html = None,
    all_causes: options.AllCauses = False,
    target_version: options.TargetVersion = None,
) -> None:
    """Run Claude Code, Codex, Gemini CLI and opencode through a gateway."""
    from rich.console import Console

    from nyro_conformance import files
    from nyro_conformance.agents.installing import default_cache, parse_choices, program_of
    from nyro_conformance.agents.runner import AgentRunner
    from nyro_conformance.agents.sandbox import namespace_command
    from nyro_conformance.agents.tasks import all_tasks, select_tasks
    from nyro_conformance.cli.known_file import held_to, load_known
    from nyro_conformance.cli.running import progress_bar, stop_of, until_signalled
    from nyro_conformance.harness.plan import Plan
    from nyro_conformance.reports import write_reports
    from nyro_conformance.reports.terminal import print_report
    from nyro_conformance.results import Outcome, Result, Scope
    from nyro_conformance.selftest.trials import target_of

    choices = {choice.agent.name: choice for choice in parse_choices(agent or ())}
    plan = Plan(target, routes=route or (), strict=strict)
    if variant is not None:
        if target != "reference":
            raise SetupError("--variant is a variant of the reference gateway, so it takes no --target")
        plan.subject = target_of(variant)
    tasks = select_tasks([choice.agent for choice in choices.values()], case or (), plan.chosen_routes)
    files.check_outputs([json, junit, markdown, html], [known, *plan.inputs])
    plan.known = load_known(known, {task.case for task in all_tasks()}, update=update_known)
    programs = {
        one: until_signalled(program_of(choices[one], cache or default_cache(), _tell))
        for one in dict.fromkeys(task.agent.name for task in tasks)
    }
    if not namespace_command():
        _tell(_NO_NAMESPACE)
    subject = ["--target", target] if variant is None else ["--variant", variant]
    subject += ["--cache", str(cache)] if cache else []
    results: dict[tuple[str, str, str], Result] = {}

    with progress_bar(len(tasks)) as advance:

        def record(result: Result) -> None:
            words = ["--agent", choices[result.case.partition("/")[0]].written, *subject]
            results[result.key] = plan.known.excuse(_with_replay(result, words), strict=strict)
            advance(result.outcome)

        async def run_all() -> None:
            async with plan.opened() as driver:
                diagnoses = await plan.runner(driver).probe(task.route for task in tasks)
                await AgentRunner(driver, programs, timeout, strict, keep_messages).run(tasks, diagnoses, record)

        stop = stop_of(run_all())
    if isinstance(stop, KeyboardInterrupt):
        _tell(f"Interrupted after {len(results)} of {len(tasks)} checks.")
    unreached = "the run stopped before this check"
    ordered = [results.get(task.key) or Result(*task.key, Outcome.ERROR, [], unreached) for task in tasks]
    cases = tuple(dict.fromkeys(task.case for task in tasks)) if case else ()
    scope = Scope(len(tasks), cases, tuple(route or ()), agents=tuple(choices) if agent else ())
    report = plan.report(ordered, scope=scope, partial=stop is not None)
    report.target_version = target_version
    try:
        if stop is None and known is not None:
            left_out = [task.key for task in all_tasks(plan.target_routes) if task.key not in results]
            report = held_to(plan.known, report, left_out, update=known if update_known else None)
    finally:
        write_reports([report], json=json, junit=junit, markdown=markdown, html=html)
    if stop is not None:
        raise stop
    print_report(Console(highlight=False), report, saved=json, all_causes=all_causes)
    if not any(result.has_verdict for result in report.results):
        raise SetupError(f"nothing could be checked on {report.target}")
    raise typer.Exit(report.exit_status())


def _tell(line: str) -> None:
    typer.echo(printable(line), err=True)


def _with_replay(result: "Result", words: list[str]) -> "Result":
    from msgspec.structs import replace

    command = shlex.join(["nyro-conformance", "agents", "--case", result.case, "--route", result.route, *words])
    return replace(result, findings=[replace(finding, replay=command) for finding in result.findings])
