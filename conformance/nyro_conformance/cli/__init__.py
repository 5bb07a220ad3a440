"""The command line. Each command imports what it needs when it runs, so that `--help` is quick."""

import io
import sys

import typer

from nyro_conformance.cli import convert, corpus, diff, drift, fuzz, import_, lint, report, run, selftest, show, targets
from nyro_conformance.exceptions import SetupError
from nyro_conformance.reports.plain import printable

app = typer.Typer(
    help="Find what an LLM gateway loses or corrupts. Exit status: 0 conforms, 1 findings, 2 bad usage or set-up.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(run.run)
app.command()(show.show)
app.command()(fuzz.fuzz)
app.command()(targets.init)
app.command()(targets.probe)
app.command()(targets.serve)
app.command()(report.report)
app.command()(diff.diff)
app.command()(lint.lint)
app.command("import")(import_.import_)
app.command()(convert.convert)
app.command()(drift.drift)
app.command()(drift.bump)
app.command()(corpus.cases)
app.command()(corpus.rules)
app.command()(corpus.export)
app.command()(corpus.regen)
app.command()(selftest.selftest)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="nyro-conformance")
    except SetupError as error:
        print("error: " + "\n".join(map(printable, str(error).split("\n"))), file=sys.stderr)
        sys.exit(2)
