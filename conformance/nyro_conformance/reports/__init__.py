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
    from nyro_conformance.reports.saved import merge_by_target, save_report

    reports = merge_by_target(reports)
    # JSON comes first, since the rest can be made again from it.
    if json is not None:
        if len(reports) > 1:
            targets = ", ".join(report.target for report in reports)
            raise SetupError(f"a JSON report holds one target, and these are of {len(reports)}: {targets}")
        save_report(json, reports[0])
    if junit is not None:
        from nyro_conformance.reports.junit import render_junit

        files.write(junit, render_junit(reports).encode())
    if markdown is not None:
        from nyro_conformance.reports.markdown import render_markdown

        files.write(markdown, render_markdown(reports).encode())
    if html is not None:
        from nyro_conformance.reports.page import render_page

        files.write(html, render_page(reports).encode())
