"""A run, written for its readers."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from nyro_conformance.exceptions import SetupError

if TYPE_CHECKING:
    from nyro_conformance.results import Report


def write_reports(
    reports: Sequence["Report"],
    *,
    json: Path | None = None,
    junit: Path | None = None,
    markdown: Path | None = None,
    html: Path | None = None,
) -> None:
    """Writes each format that has a path. Reports of one target are merged, and those of several are compared."""
    from nyro_conformance import files
    from nyro_conformance.reports.saved import merge_by_target

    reports = merge_by_target(reports)
    if json is not None and len(reports) > 1:
        targets = ", ".join(report.target for report in reports)
        raise SetupError(f"a JSON report holds one target, and these are of {len(reports)}: {targets}")
    failures = []
    # JSON comes first, since the rest can be made again from it. One that cannot be written does not stop the others.
    for path, render in ((json, _json), (junit, _junit), (markdown, _markdown), (html, _html)):
        try:
            if path is not None:
                files.write(path, render(reports))
        except SetupError as error:
            failures.append(str(error))
    if failures:
        raise SetupError("\n".join(failures))


def _json(reports: Sequence["Report"]) -> bytes:
    from nyro_conformance.reports.saved import render_json

    return render_json(reports[0])


def _junit(reports: Sequence["Report"]) -> bytes:
    from nyro_conformance.reports.junit import render_junit

    return render_junit(reports).encode()


def _markdown(reports: Sequence["Report"]) -> bytes:
    from nyro_conformance.reports.markdown import render_markdown

    return render_markdown(reports).encode()


def _html(reports: Sequence["Report"]) -> bytes:
    from nyro_conformance.reports.page import render_page

    return render_page(reports).encode()
