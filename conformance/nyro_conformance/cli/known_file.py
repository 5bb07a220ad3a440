"""What `--known` and `--update-known` do, in each command that has them."""

from collections.abc import Collection, Sequence
from pathlib import Path

import typer
from msgspec.structs import replace

from nyro_conformance import files
from nyro_conformance.exceptions import SetupError
from nyro_conformance.known import Key, Known
from nyro_conformance.plain_text import printable
from nyro_conformance.results import Report


def load_known(path: Path | None, cases: Collection[str], *, update: bool = False, kind: type[Known] = Known) -> Known:
    """A name that matches nothing is a warning, not an error: the file may have been written for other cases."""
    if path is None:
        if update:
            raise SetupError("--update-known needs --known FILE")
        return kind()
    if update:
        files.check_outputs([path])
    known = kind() if update and not path.exists() else kind.load(path)
    for mistake in known.mistakes(cases):
        typer.echo(f"warning: {printable(mistake)}", err=True)
    return known


def held_to(known: Known, report: Report, left_out: Sequence[Key], *, update: Path | None) -> Report:
    """The report with its known failures excused and its stale ones listed, after the file's `update` if any."""
    if update is not None:
        known = known.updated(report.results, left_out, strict=report.strict)
        files.write(update, known.text.encode())
    results = [known.excuse(result, strict=report.strict) for result in report.results]
    return replace(report, results=results, stale=known.stale(results, left_out))
