"""nyro-conformance diff"""

from pathlib import Path
from typing import Annotated

import typer

from nyro_conformance.exceptions import SetupError


def diff(
    before: Annotated[Path, typer.Argument(metavar="BEFORE", help="The earlier run's JSON report.")],
    after: Annotated[Path, typer.Argument(metavar="AFTER", help="The later run's JSON report.")],
) -> None:
    """Show which causes are new, mended, spread or narrowed between two runs."""
    from rich.console import Console

    from nyro_conformance.reports.changes import find_changes
    from nyro_conformance.reports.changes_terminal import print_changes
    from nyro_conformance.reports.saved import load_report

    changes = find_changes(load_report(before), load_report(after))
    if not changes.compared and not changes.withdrawn:
        raise SetupError(f"nothing could be compared: no check has a verdict in both {before} and {after}")
    print_changes(Console(), changes, after)
    raise typer.Exit(changes.exit_status())
