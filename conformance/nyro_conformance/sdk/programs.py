"""Runs a package manager, or Node, with a deadline."""

import shutil
import subprocess
from pathlib import Path

from nyro_conformance.exceptions import SetupError

_DEADLINE = 600


def run(folder: Path, program: str, *arguments: str) -> subprocess.CompletedProcess[str]:
    found = shutil.which(program)
    if found is None:
        raise SetupError(f"`{program}` is not on PATH: reading an SDK from npm needs Node.js 18 or later, with npm")
    try:
        return subprocess.run(
            [found, *arguments],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_DEADLINE,
        )
    except subprocess.TimeoutExpired:
        raise SetupError(f"`{program}` did not finish in {_DEADLINE} s") from None
    except OSError as error:
        raise SetupError(f"{found}: {error.strerror}") from None
