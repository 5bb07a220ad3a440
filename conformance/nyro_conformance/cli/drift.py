"""nyro-conformance drift, and bump"""

from pathlib import Path
from typing import Annotated

import typer

from nyro_conformance.exceptions import SetupError

_SPEC = "NAME@VERSION"


def drift(
    more: Annotated[list[str] | None, typer.Argument(metavar=_SPEC, hidden=True)] = None,
    sdk: Annotated[
        list[str] | None,
        typer.Option(
            metavar=f"{_SPEC}...",
            help="openai, @anthropic-ai/sdk, @google/genai or botocore, at a version or `latest`.",
        ),
    ] = None,
    start: Annotated[
        str | None, typer.Option("--from", metavar="SNAPSHOT", help="What to compare with. Default: the newest.")
    ] = None,
    to: Annotated[
        str | None, typer.Option(metavar="SNAPSHOT", help="A committed snapshot in place of --sdk. Needs no Node.")
    ] = None,
    json: Annotated[Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Save the report as JSON.")] = None,
    markdown: Annotated[
        Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Save the report as Markdown.")
    ] = None,
) -> None:
    """Report what other versions of the vendors' SDKs add, remove or retype. Exits 1 if there is anything."""
    import msgspec

    from nyro_conformance import files
    from nyro_conformance.corpus.folders import load_corpus
    from nyro_conformance.sdk import presentation, snapshot
    from nyro_conformance.sdk.drift import drift as compare
    from nyro_conformance.sdk.npm import parse_specs
    from nyro_ir.jsonio import pretty

    versions = parse_specs([*(sdk or ()), *(more or ())])
    if bool(versions) == (to is not None):
        raise SetupError("give either --sdk NAME@VERSION, such as --sdk openai@latest, or --to SNAPSHOT")
    files.check_outputs([json, markdown])
    old = snapshot.committed(start)
    report = compare(old, snapshot.derived(versions, old) if versions else snapshot.committed(to), load_corpus())
    if json is not None:
        files.write(json, pretty(msgspec.to_builtins(report)))
    if markdown is not None:
        files.write(markdown, presentation.as_markdown(report).encode())
    typer.echo(presentation.as_text(report), nl=False)
    raise typer.Exit(1 if report.changes else 0)


def bump(
    sdks: Annotated[
        list[str], typer.Argument(metavar=f"{_SPEC}...", help="The others stay as in the newest snapshot.")
    ],
    name: Annotated[str | None, typer.Option(metavar="DATE", help="The snapshot's name. Default: today.")] = None,
) -> None:
    """Write a snapshot of the SDKs' schemas into a checkout. `nox -s bump` runs this, and regenerates the rest."""
    from nyro_conformance.corpus.folders import load_corpus
    from nyro_conformance.location import GOLDEN
    from nyro_conformance.schemas.store import snapshots
    from nyro_conformance.sdk import presentation, snapshot
    from nyro_conformance.sdk.drift import drift as compare
    from nyro_conformance.sdk.npm import parse_specs

    versions = parse_specs(sdks)
    if not (GOLDEN.parent / "pyproject.toml").is_file():
        raise SetupError("a bump changes the project's own files, so it needs a checkout; `drift` works anywhere")
    others = [snapshot.committed(other) for other in snapshots()]
    new = snapshot.named(snapshot.derived(versions, others[-1]), others, name)
    if new.name not in snapshots():
        typer.echo(presentation.as_text(compare(others[-1], new, load_corpus())))
    changed = snapshot.save(new)
    typer.echo(f"Snapshot {new.name}: " + (f"files written: {len(changed)}" if changed else "no file changed."))
