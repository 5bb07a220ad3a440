"""The command line. Each command imports what it needs when it runs, so that `--help` is quick."""

import atexit
import gc
import io
import sys
import traceback
from typing import TYPE_CHECKING, TextIO

import typer

from nyro_conformance.cli import (
    agents,
    convert,
    corpus,
    diff,
    drift,
    fuzz,
    import_,
    lint,
    report,
    results,
    run,
    selftest,
    show,
    targets,
)
from nyro_conformance.exceptions import SetupError
from nyro_conformance.plain_text import printable

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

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
app.command()(agents.agents)
app.command()(targets.init)
app.command()(targets.probe)
app.command()(targets.serve)
app.command()(report.report)
app.command()(diff.diff)
app.command()(results.results)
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


class _Output(io.FileIO):
    """A reader that leaves early, as `head` does, neither stops a run nor changes its exit status."""

    def write(self, data: "ReadableBuffer") -> int:
        try:
            return super().write(data)
        except BrokenPipeError:
            return memoryview(data).nbytes


def _outlasting_its_reader(stream: TextIO) -> TextIO:
    raw = _Output(stream.fileno(), "w", closefd=False)
    return io.TextIOWrapper(io.BufferedWriter(raw), stream.encoding, "backslashreplace", line_buffering=True)


def main() -> None:
    # Parsed JSON has no cycles, and looking for them after every 700 objects takes a twentieth of a run.
    gc.set_threshold(20_000)
    # Nor is there a reason to search all the modules for them on the way out.
    atexit.register(gc.freeze)
    if sys.__stdout__ is not None and sys.stdout is sys.__stdout__:
        sys.stdout = _outlasting_its_reader(sys.__stdout__)
    if sys.__stderr__ is not None and sys.stderr is sys.__stderr__:
        sys.stderr = _outlasting_its_reader(sys.__stderr__)
    try:
        app(prog_name="nyro-conformance")
    except SetupError as error:
        print("error: " + "\n".join(map(printable, str(error).split("\n"))), file=sys.stderr)
        sys.exit(2)
    except Exception:
        # Python's own status is 1, which would read as a verdict on the gateway.
        traceback.print_exc()
        sys.exit(2)
