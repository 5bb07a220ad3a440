"""nyro-conformance regen"""

from typing import Annotated

import typer


def regen(
    check: Annotated[bool, typer.Option("--check", help="Change nothing, and exit 1 if a file is outdated.")] = False,
) -> None:
    """Write the wire files of the golden cases, and the schema of a case, from their sources."""
    from nyro_conformance import files
    from nyro_conformance.corpus.folders import outdated
    from nyro_conformance.location import GOLDEN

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
