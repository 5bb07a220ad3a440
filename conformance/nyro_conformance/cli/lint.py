"""nyro-conformance lint"""

from pathlib import Path
from typing import Annotated

import typer

from nyro_conformance.cli.options import known_host
from nyro_conformance.exceptions import SetupError
from nyro_ir.protocol import Protocol

TrafficFiles = Annotated[
    list[Path],
    typer.Argument(
        metavar="FILE...",
        help="JSON bodies, streams, `curl -i` output, JSON Lines, HAR or VCR cassettes; - for standard input.",
    ),
]
ProtocolOption = Annotated[
    Protocol | None, typer.Option(case_sensitive=False, help="The protocol, where no path or record names one.")
]


def lint(
    paths: TrafficFiles,
    protocol: ProtocolOption = None,
    strict: Annotated[bool, typer.Option("--strict", help="Fail on `should` findings too.")] = False,
    snapshot: Annotated[str | None, typer.Option(metavar="NAME", help="Accept only this snapshot's schemas.")] = None,
    json: Annotated[Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Save the report as JSON.")] = None,
    host: Annotated[
        str | None, typer.Option(metavar="NAME", help="Hold it to this host's rules, whatever its URL.")
    ] = None,
) -> None:
    """Check recorded traffic against the schemas, API rules and stream grammars, with no gateway."""
    import msgspec
    from rich.console import Console

    from nyro_conformance import files
    from nyro_conformance.results import FORMAT
    from nyro_conformance.schemas.store import known_snapshot
    from nyro_conformance.traffic import linting
    from nyro_conformance.traffic.report import LintReport, print_report
    from nyro_conformance.traffic.secrets import Secrets
    from nyro_conformance.traffic.survey import survey
    from nyro_ir.jsonio import pretty

    snapshot = None if snapshot is None else known_snapshot(snapshot)
    host = known_host(host)
    files.check_outputs([json], paths)
    report = LintReport(FORMAT, " ".join(map(str, paths)), [], 0)
    secrets = Secrets()
    for found in survey(paths, secrets, conversations=False):
        if result := linting.lint(found, secrets, protocol=protocol, strict=strict, snapshot=snapshot, host=host):
            report.results.append(result)
        else:
            report.skipped += 1
    if json is not None:
        files.write(json, pretty(msgspec.to_builtins(report)))
    print_report(Console(highlight=False, soft_wrap=True), report, strict=strict)
    if not report.results:
        raise SetupError("nothing could be checked: these files hold no call of a model")
    raise typer.Exit(report.exit_status())
