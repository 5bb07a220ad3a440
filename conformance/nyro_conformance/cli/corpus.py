"""nyro-conformance cases, rules, export and regen: what the project knows, as lists and files."""

from pathlib import Path
from typing import Annotated

import typer

from nyro_conformance.cli import options
from nyro_conformance.exceptions import SetupError
from nyro_conformance.plain_text import printable
from nyro_conformance.routes import matches

Globs = Annotated[list[str] | None, typer.Argument(metavar="[GLOB]...", help="Only those whose id matches.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def cases(
    globs: Globs = None,
    case: options.Cases = None,
    route: options.Routes = None,
    tag: Annotated[list[str] | None, typer.Option(metavar="GLOB", help="Only cases with such a tag.")] = None,
    corpus: options.Corpora = None,
    as_json: AsJson = False,
) -> None:
    """List the cases, each with the fault that it would show."""
    from nyro_conformance.corpus.folders import load_corpora
    from nyro_conformance.corpus.manifest import describe
    from nyro_conformance.corpus.selection import expand, select_cases, select_routes
    from nyro_conformance.hosts.table import hosted_routes
    from nyro_ir.jsonio import pretty

    goldens = select_cases(load_corpora(corpus or ()), [*(globs or ()), *(case or ())])
    goldens = [golden for golden in goldens if not tag or any(matches(name, tag) for name in golden.case.tags)]
    checks = expand(goldens, select_routes(route or (), hosted_routes() if "@" in "".join(route or ()) else ()))
    chosen = list({check.golden.id: check.golden for check in checks}.values())
    if not chosen:
        raise SetupError("no case has these tags and runs on these routes")
    if as_json:
        typer.echo(pretty([describe(golden) for golden in chosen]), nl=False)
        return
    width = max(len(golden.id) for golden in chosen)
    for golden in chosen:
        typer.echo(printable(f"{golden.id:<{width}}  {golden.case.why}"))
    typer.echo(f"cases: {len(chosen)}, checks: {len(checks)}")


def rules(globs: Globs = None, as_json: AsJson = False) -> None:
    """List the rules, the carry table and the normalisations."""
    from nyro_conformance.pages.rules import all_rules, as_text
    from nyro_ir.jsonio import pretty

    chosen = [rule for rule in all_rules() if not globs or matches(rule.id, globs)]
    if not chosen:
        raise SetupError("no rule matches")
    if as_json:
        typer.echo(pretty([vars(rule) for rule in chosen]), nl=False)
    else:
        typer.echo(as_text(chosen, with_tables=not globs))


def export(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    force: Annotated[bool, typer.Option("--force", help="Write into a folder that has files.")] = False,
) -> None:
    """Write the corpus with its manifest and schemas, for use from any language."""
    from nyro_conformance.harness.exporting import export_corpus
    from nyro_conformance.location import GOLDEN

    try:
        if folder.exists() and any(folder.iterdir()) and not force:
            raise SetupError(f"{folder}: it has files already; --force writes over those of the same name")
        if folder.resolve().is_relative_to(GOLDEN.resolve()):
            raise SetupError(f"{folder}: it is inside the corpus itself")
        export_corpus(folder)
    except OSError as error:
        raise SetupError(f"{folder}: {error.strerror or error}") from None
    typer.echo(printable(f"Wrote the corpus. Start from {folder / 'README.md'}"))


def regen(
    check: Annotated[bool, typer.Option("--check", help="Change nothing, and exit 1 if a file is outdated.")] = False,
) -> None:
    """Write the wire files, the manifest and the generated pages from their sources."""
    from nyro_conformance import files
    from nyro_conformance.location import GOLDEN
    from nyro_conformance.pages.regeneration import outdated

    changes = outdated()
    for path, content in changes.items():
        if check:
            typer.echo(f"{'stale' if content is None else 'outdated'}: {path.relative_to(GOLDEN.parent)}")
        elif content is None:
            path.unlink()
        else:
            files.write(path, content)
    if check and changes:
        typer.echo("Run `nyro-conformance regen`, and review what it changes.")
        raise typer.Exit(1)
    typer.echo(f"Files changed: {len(changes)}" if changes else "Every generated file is up to date.")
