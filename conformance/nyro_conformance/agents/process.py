"""A program in a process group of its own, which ends with all that it spawned."""

import asyncio
import os
import signal
import subprocess
import time
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from nyro_conformance.exceptions import SetupError
from nyro_conformance.harness.gateway.watchdog import Watchdog
from nyro_conformance.plain_text import clip

_POLL_SECONDS = 0.02
_DYING_SECONDS = 2
_KEPT_BYTES = 1 << 20
_TAIL_LINES = 8
_LINE_WIDTH = 300


@dataclass
class Process:
    _popen: subprocess.Popen[bytes]
    _folder: Path

    @property
    def status(self) -> int | None:
        return self._popen.poll()

    async def wait(self) -> None:
        while self.status is None:
            await asyncio.sleep(_POLL_SECONDS)

    def output(self, name: str = "stdout") -> bytes:
        """Its end, if it is long."""
        path = self._folder / name
        with path.open("rb") as file:
            file.seek(max(0, path.stat().st_size - _KEPT_BYTES))
            return file.read(_KEPT_BYTES)

    def quoted_tail(self) -> str:
        """For the end of an error's message."""
        lines = (self.output() + self.output("stderr")).decode("utf-8", "replace").strip().splitlines()
        quoted = "".join(f"\n  | {clip(line, _LINE_WIDTH)}" for line in lines[-_TAIL_LINES:])
        return quoted and f" The end of its output:{quoted}"


@asynccontextmanager
async def running(
    command: Sequence[str], env: Mapping[str, str], folder: Path, watchdog: Watchdog, pass_fds: Sequence[int] = ()
) -> AsyncIterator[Process]:
    with (watchdog.folder / "stdout").open("wb") as stdout, (watchdog.folder / "stderr").open("wb") as stderr:
        try:
            popen = subprocess.Popen(
                command,
                env=env,
                cwd=folder,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                pass_fds=pass_fds,
                start_new_session=True,
            )
        except OSError as error:
            raise SetupError(f"{command[0]} cannot be started: {error.strerror}") from None
    try:
        watchdog.watch_group(popen.pid)
        yield Process(popen, watchdog.folder)
    finally:
        _kill_group(popen)


def _kill_group(popen: subprocess.Popen[bytes]) -> None:
    """Waits for the last member, which could otherwise write into a folder that is being removed."""
    deadline = time.monotonic() + _DYING_SECONDS
    with suppress(ProcessLookupError, PermissionError):
        while time.monotonic() < deadline:
            os.killpg(popen.pid, signal.SIGKILL)
            popen.wait()
            time.sleep(_POLL_SECONDS)
    popen.wait()
