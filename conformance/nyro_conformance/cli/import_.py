"""nyro-conformance import"""

import shlex
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from nyro_conformance.cli.lint import ProtocolOption, TrafficFiles
from nyro_conformance.exceptions import SetupError
from nyro_conformance.plain_text import printable


def import_(
    paths: TrafficFiles,
    to: Annotated[Path, typer.Option(metavar="DIR", file_okay=False, help="The folder for the cases.")],
    protocol: ProtocolOption = None,
    force: Annotated[bool, typer.Option("--force", help="Overwrite a case that is there already.")] = False,
    rehearsal: Annotated[
        bool, typer.Option(help="Keep the protocols that can express each case, and try the reference gateway.")
    ] = True,
) -> None:
    """Turn recorded traffic into cases for `run --corpus`, without its keys, cookies and account ids."""
    from nyro_conformance.traffic.importing import Fate, import_traffic

    imported = import_traffic(paths, to, protocol=protocol, force=force, rehearsal=rehearsal)
    counts = Counter(each.fate for each in imported)
    for fate, name, notes in imported:
        if fate != Fate.SKIPPED:
            typer.echo(printable(f"{fate:<8} {name}: {'; '.join(notes)}"), err=fate == Fate.DAMAGED)
    if not counts.keys() - {Fate.SKIPPED}:
        raise SetupError("nothing could be imported: these files hold no call of a model, apart from any token counts")
    typer.echo(", ".join(f"{counts[fate]} {fate}" for fate in Fate if counts[fate]))
    if counts[Fate.WRITTEN]:
        command = printable(shlex.join(["nyro-conformance", "run", "--corpus", str(to)]))
        typer.echo(f"The cases hold the conversations' text, so read them before you share them. Run them: {command}")
    raise typer.Exit(2 if counts[Fate.DAMAGED] else 0)
