"""How `lint` and `run` grow when their input is ten times as large."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.inputs import CORPUS, Input
from benchmarks.scale import FACTOR, Cost, print_heading, print_row
from nyro_ir import jsonio

_ROUTE = "anthropic:gemini"


def report(inputs: list[Input]) -> None:
    print_heading("Commands")
    with TemporaryDirectory() as scratch:
        small, large = (_lint(inputs, copies, Path(scratch)) for copies in (1, FACTOR))
        print_row(f"lint, {len(inputs):,} to {FACTOR * len(inputs):,} messages", [(small, large)])
        small, large = (_run(copies, Path(scratch)) for copies in (1, FACTOR))
        print_row(f"run on {_ROUTE}, 1 to {FACTOR} copies of the corpus", [(small, large)])


def _lint(inputs: list[Input], copies: int, scratch: Path) -> Cost:
    path = scratch / "traffic.jsonl"
    with path.open("wb") as file:
        file.writelines(_exchange(item) for _ in range(copies) for item in inputs)
    return _cost("lint", str(path))


def _exchange(item: Input) -> bytes:
    body = b"".join(item.chunks)
    if item.kind == "requests":
        half = {"request": {"path": item.path, "body": jsonio.loads(body)}}
    else:
        half = {"response": {"status": 200, "body": body.decode(errors="replace")}}
    return jsonio.dumps({"protocol": item.protocol, **half}) + b"\n"


def _run(copies: int, scratch: Path) -> Cost:
    folder = scratch / f"corpus-{copies}"
    for number in range(copies):
        shutil.copytree(CORPUS, folder / f"copy{number}", ignore=shutil.ignore_patterns("wire"))
    return _cost("run", "--corpus", str(folder), "--case", "copy*", "--route", _ROUTE)


def _cost(*arguments: str) -> Cost:
    command = [str(Path(sys.executable).with_name("nyro-conformance")), *arguments]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 1):
        raise SystemExit(f"nyro-conformance {arguments[0]} failed")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
