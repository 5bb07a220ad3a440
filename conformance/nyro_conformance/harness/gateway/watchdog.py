"""Cleaning up after this process, even if it is killed and runs no code of its own."""

import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

# Its input ends when this process does, however that happens.
_SCRIPT = """
if read -r group; then
    read -r _
    kill -s TERM -- "-$group" && sleep 1 && kill -s KILL -- "-$group"
fi
rm -rf -- "$1"
"""


@dataclass
class Watchdog:
    folder: Path
    _shell: subprocess.Popen[bytes]

    def watch_group(self, group: int) -> None:
        assert self._shell.stdin is not None
        with suppress(BrokenPipeError):
            self._shell.stdin.write(b"%d\n" % group)


@contextmanager
def watched_folder() -> Iterator[Watchdog]:
    """A scratch folder. If this process dies, a shell removes it, and ends the process group that it was told of."""
    with (
        tempfile.TemporaryDirectory(prefix="nyro-", ignore_cleanup_errors=True) as folder,
        subprocess.Popen(
            ["/bin/sh", "-c", _SCRIPT, "nyro-watchdog", folder],
            bufsize=0,
            env={"PATH": "/usr/bin:/bin"},
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        ) as shell,
    ):
        try:
            yield Watchdog(Path(folder), shell)
        finally:
            shell.kill()
