"""The gateway's process, with all that it spawns."""

import os
import shutil
import signal
import socket
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from nyro_conformance import files
from nyro_conformance.exceptions import SetupError
from nyro_conformance.harness.gateway.isolation import isolated_environment
from nyro_conformance.harness.gateway.target import Target, fill
from nyro_conformance.harness.gateway.watchdog import Watchdog

_GRACE_SECONDS = 3
_SEARCHED_BYTES = 1 << 20
_TAIL_BYTES = 8192
_TAIL_LINES = 15


@dataclass
class GatewayProcess:
    process: subprocess.Popen[bytes]
    log: Path

    def ending(self) -> str | None:
        """How the process ended, if it has."""
        status = self.process.poll()
        if status is None:
            return None
        return f"exited with status {status}" if status >= 0 else f"was ended by signal {-status}"

    def output(self) -> str:
        with self.log.open("rb") as log:
            return log.read(_SEARCHED_BYTES).decode("utf-8", "replace")

    def quoted_log(self, hide: Callable[[str], str]) -> str:
        """To follow a sentence. Empty if the log is."""
        quoted = "".join(f"\n  | {line}" for line in hide(self.log_tail()).splitlines())
        return quoted and f" The end of its log:{quoted}"

    def log_tail(self) -> str:
        with self.log.open("rb") as log:
            start = log.seek(max(0, self.log.stat().st_size - _TAIL_BYTES))
            lines = log.read(_TAIL_BYTES).decode("utf-8", "replace").splitlines()
        # A line that was cut may begin with half a key, which could not be recognised and hidden.
        return "\n".join(lines[1 if start else 0 :][-_TAIL_LINES:])


def free_port() -> int:
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return int(listener.getsockname()[1])


def scratch_variables(watchdog: Watchdog) -> dict[str, str]:
    return {"dir": str(watchdog.folder / "files"), "python": sys.executable}


def write_files(target: Target, variables: Mapping[str, str]) -> None:
    Path(variables["dir"]).mkdir()
    for name, text in target.files.items():
        files.write(Path(variables["dir"], name), fill(text, variables).encode())


@contextmanager
def launched(
    target: Target, words: list[str], variables: Mapping[str, str], watchdog: Watchdog, *, piped: bool = False
) -> Iterator[GatewayProcess]:
    """Its output goes to a log. If it is `piped`, only its standard error does."""
    log = watchdog.folder / "gateway.log"
    command = [fill(word, variables) for word in words]
    env, cwd = _environment(target, variables), fill(target.cwd or ".", variables)
    if not Path(cwd).is_dir():
        raise SetupError(f"{target.name}: its working folder {cwd} does not exist")
    if shutil.which(Path(cwd, command[0]) if "/" in command[0] else command[0], path=env.get("PATH")) is None:
        raise SetupError(f"{target.name}: the program {command[0]!r} is not on PATH. {target.install}".strip())
    with log.open("wb") as output:
        stdin, stdout = (subprocess.PIPE, subprocess.PIPE) if piped else (subprocess.DEVNULL, output)
        try:
            process = subprocess.Popen(
                command, env=env, cwd=cwd, stdin=stdin, stdout=stdout, stderr=output, start_new_session=True
            )
        except (OSError, ValueError) as error:
            raise SetupError(f"{target.name}: cannot start {command[0]!r}: {error}") from None
    try:
        watchdog.watch_group(process.pid)
        yield GatewayProcess(process, log)
    finally:
        _stop(process)


def _environment(target: Target, variables: Mapping[str, str]) -> dict[str, str]:
    # A proxy must not come between the gateway and the scripted upstream.
    direct = ",".join(dict.fromkeys(["127.0.0.1", "localhost", target.upstream_host or target.upstream_bind]))
    env = dict(os.environ) | dict.fromkeys(("NO_PROXY", "no_proxy"), direct) | {"PYTHONUNBUFFERED": "1"}
    if target.isolate:
        env |= isolated_environment(Path(variables["dir"]), variables["proxy"])
    env |= {name: fill(value, variables) for name, value in target.env.items()}
    for name in filter(None, (target.api_key_env, target.upstream_key_env)):
        env[name] = variables[f"env:{name}"]
    return env


def _stop(process: subprocess.Popen[bytes]) -> None:
    """The whole group is signalled, because workers can outlive the process that started them."""
    try:
        with suppress(ProcessLookupError, PermissionError, subprocess.TimeoutExpired):
            os.killpg(process.pid, signal.SIGTERM)
            process.wait(_GRACE_SECONDS)
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
