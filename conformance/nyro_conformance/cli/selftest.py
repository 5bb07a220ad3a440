"""nyro-conformance selftest"""

from typing import Annotated

import typer

from nyro_conformance.exceptions import SetupError
from nyro_conformance.plain_text import printable
from nyro_conformance.routes import matches

_LEAST_SHARE_WITH_ONE_CAUSE = 0.9
_LISTED = 5


def selftest(
    variant: Annotated[
        list[str] | None, typer.Option(metavar="GLOB", help="Only variants of this name or rule.")
    ] = None,
    every: Annotated[int, typer.Option(min=1, metavar="N", help="Give a benign variant one check in N.")] = 23,
    verbose: Annotated[bool, typer.Option("--verbose", help="List every flaw, and what each fault broke.")] = False,
) -> None:
    """Score the judge on faulty and benign variants of the reference gateway."""
    from nyro_conformance.cli.running import progress_bar, until_signalled
    from nyro_conformance.corpus.folders import load_corpus
    from nyro_conformance.corpus.selection import expand
    from nyro_conformance.judge import agent_steps, conduct
    from nyro_conformance.judge.catalogue import rules_by_id
    from nyro_conformance.selftest.names import refuse_unknown_names
    from nyro_conformance.selftest.trials import checks_for, run_trials
    from nyro_conformance.selftest.variants import variants

    chosen = [
        one
        for one in variants().values()
        if not variant or matches(one.name, variant) or matches(one.rule or "", variant)
    ]
    if not chosen:
        raise SetupError("no variant matches")
    checks = expand(load_corpus())
    refuse_unknown_names(chosen, checks)
    work = [(one, checks_for(one, checks, every)) for one in chosen]
    with progress_bar(sum(len(some) for _, some in work)) as advance:
        trials = until_signalled(run_trials(work, advance))
    for trial in trials:
        flaws, rule = trial.flaws(), trial.variant.rule
        if flaws:
            typer.echo(f"{f'MISSED {rule} in' if rule else 'FALSE ALARM on'} {trial.variant.name}")
            for flaw in flaws if verbose else flaws[:_LISTED]:
                typer.echo(f"  {printable(flaw)}")
        elif verbose:
            broken = sorted({finding.rule for result in trial.results for finding in result.findings})
            typer.echo(f"ok {trial.variant.name}: {', '.join(broken)}")
    faulty, benign = ([trial for trial in trials if bool(trial.variant.rule) == kind] for kind in (True, False))
    caught = [trial for trial in faulty if not trial.flaws()]
    # These need an agent or a converter. The tests show each of them with a small one.
    rules = rules_by_id().keys() - {rule.id for rule in (*agent_steps.RULES.rules, conduct.CONVERTER_BROKEN)}
    unproven = [] if variant else sorted(rules - {trial.variant.rule for trial in caught})
    for rule_id in unproven:
        typer.echo(f"NO FAULT shows {rule_id}")
    typer.echo(f"faulty variants caught: {len(caught)} of {len(faulty)}")
    typer.echo(
        f"benign variants passed: {sum(not trial.flaws() for trial in benign)} of {len(benign)}"
        f" ({sum(len(trial.results) for trial in benign)} checks)"
    )
    with_one_cause = sum(len(trial.causes) == 1 for trial in faulty)
    typer.echo(f"faulty variants with one cause: {with_one_cause} of {len(faulty)}")
    is_scattered = not variant and with_one_cause < _LEAST_SHARE_WITH_ONE_CAUSE * len(faulty)
    if not variant:
        typer.echo(f"rules shown by a fault: {len(rules) - len(unproven)} of {len(rules)}")
    raise typer.Exit(int(bool(unproven) or is_scattered or any(trial.flaws() for trial in trials)))
