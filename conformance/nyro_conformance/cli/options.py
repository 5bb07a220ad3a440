"""Options that several commands have."""

from pathlib import Path
from typing import Annotated

from typer import Option

from nyro_conformance.exceptions import SetupError
from nyro_conformance.routes import Mode

Target = Annotated[
    str, Option(metavar="PRESET|FILE", help="A preset, a target file, or python:MODULE:NAME for a library.")
]
TargetVersion = Annotated[str | None, Option(metavar="TEXT", help="The gateway's version, for the reports.")]
Routes = Annotated[
    list[str] | None, Option(metavar="GLOB", help="Only these CLIENT:UPSTREAM routes, such as 'anthropic:*'.")
]
Cases = Annotated[list[str] | None, Option(metavar="GLOB", help="Only these cases, such as 'tools/*'.")]
OneMode = Annotated[Mode | None, Option(case_sensitive=False, help="Only plain or only streamed checks.")]
Profiles = Annotated[
    list[str] | None,
    Option(metavar="AGENT", help="Only what matters to claude-code, codex, gemini-cli or opencode."),
]
Corpora = Annotated[list[Path] | None, Option(metavar="DIR", help="Add the cases in this folder.")]
Snapshot = Annotated[str | None, Option(metavar="NAME", help="Hold traffic to one snapshot of the SDKs' schemas.")]
KnownFile = Annotated[Path | None, Option(metavar="FILE", dir_okay=False, help="Known failures, which do not fail.")]
UpdateKnown = Annotated[bool, Option("--update-known", help="Bring the --known file up to date.")]
Strict = Annotated[bool, Option("--strict", help="Fail on `should` findings too.")]
Json = Annotated[Path | None, Option(metavar="FILE", dir_okay=False, help="Save the report as JSON.")]
Junit = Annotated[Path | None, Option(metavar="FILE", dir_okay=False, help="Write JUnit XML.")]
Markdown = Annotated[Path | None, Option(metavar="FILE", dir_okay=False, help="Write Markdown for a job summary.")]
Html = Annotated[Path | None, Option(metavar="FILE", dir_okay=False, help="Write one self-contained HTML page.")]
AllCauses = Annotated[bool, Option("--all-causes", help="Print every cause, and not just the first ten.")]


def known_host(name: str | None) -> str:
    """As the table of hosts spells it. Empty for no host."""
    from nyro_conformance.hosts.table import host_names

    if name is None:
        return ""
    if name.strip().lower() not in host_names():
        raise SetupError(f"no host is named {name!r}; they are {', '.join(host_names())}")
    return name.strip().lower()
