"""nyro-conformance results"""

from pathlib import Path
from typing import Annotated

import typer

from nyro_conformance.exceptions import SetupError

_START, _END = "<!-- results -->", "<!-- /results -->"


def results(
    reports: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Reports that `run` or `agents` saved.")],
    into: Annotated[
        Path | None,
        typer.Option(metavar="FILE", dir_okay=False, help=f"Put it between {_START} and {_END} in this file."),
    ] = None,
) -> None:
    """Print one Markdown page that compares gateways, like for like."""
    from nyro_conformance import files
    from nyro_conformance.reports.results_page import render_results
    from nyro_conformance.reports.saved import load_report

    before, after = _around_the_page(into) if into else ("", "")
    files.check_outputs([into], reports)
    page = render_results([load_report(path) for path in reports])
    if into is None:
        typer.echo(page, nl=False)
    else:
        newline = "\r\n" if "\r\n" in before + after else "\n"
        part = f"{_START}\n\n{page}\n{_END}".replace("\n", newline)
        files.write(into, f"{before}{part}{after}".encode())


def _around_the_page(path: Path) -> tuple[str, str]:
    from nyro_conformance import files

    before, _, rest = files.read_text(path).partition(_START)
    # A gateway's text in the page may spell the mark too.
    _, end, after = rest.rpartition(_END)
    if not end:
        raise SetupError(f"{path}: it needs the line {_START}, and after that {_END}, to say where the page goes")
    return before, after
