"""What an agent runs in: scratch folders, a bare environment, and a network that leads only to the harness."""

import asyncio
import shutil
import socket
import subprocess
import sys
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from nyro_conformance.agents.process import Process, running
from nyro_conformance.exceptions import SetupError
from nyro_conformance.harness.gateway.watchdog import Watchdog, watched_folder

_LOOPBACK = "127.0.0.1"
_SYSTEM_PATH = "/usr/bin:/bin"
_NETWORK = ("--map-root-user", "--net")
_PROCESSES = ("--pid", "--fork", "--kill-child", "--mount-proc")
"""In a PID namespace, even a child that leaves the process group ends with the agent."""
_HANDOVER_SECONDS = 30


def python_script(name: str) -> list[str]:
    """The command for a script of this package that needs only the standard library."""
    return [sys.executable, "-I", "-S", "-B", str(Path(__file__).with_name(name))]


@cache
def namespace_command() -> tuple[str, ...]:
    """What goes before a command to confine it. It is empty where the system allows no network namespace."""
    unshare = shutil.which("unshare", path=_SYSTEM_PATH)
    if unshare is None:
        return ()
    for options in ((*_NETWORK, *_PROCESSES), _NETWORK):
        prefix = (unshare, *options, *python_script("namespace.py"))
        ours, theirs = socket.socketpair()
        with ours, theirs, suppress(OSError, subprocess.SubprocessError):
            trial = [*prefix, str(theirs.fileno()), "0", "/bin/sh", "-c", ":"]
            subprocess.run(
                trial, env={}, pass_fds=[theirs.fileno()], capture_output=True, check=True, timeout=_HANDOVER_SECONDS
            )
            return prefix
    return ()


@dataclass
class Sandbox:
    _watchdog: Watchdog
    _listener: socket.socket
    _dead_end: socket.socket
    """It is bound and does not listen, so a connection to it is refused."""

    @property
    def home(self) -> Path:
        return self._folder("home")

    @property
    def work(self) -> Path:
        return self._folder("work")

    @property
    def url(self) -> str:
        """Where the agent finds the harness."""
        return _url_of(self._listener)

    @asynccontextmanager
    async def started(
        self, command: Sequence[str], env: Mapping[str, str]
    ) -> AsyncIterator[tuple[Process, socket.socket]]:
        """The process, and the socket on which its requests arrive."""
        env = {**self._environment(), **env}
        if not namespace_command():
            async with running(command, env, self.work, self._watchdog) as process:
                yield process, self._listener
            return
        ours, theirs = socket.socketpair()
        with ours, theirs:
            confined = [*namespace_command(), str(theirs.fileno()), str(self._listener.getsockname()[1]), *command]
            async with running(confined, env, self.work, self._watchdog, [theirs.fileno()]) as process:
                theirs.close()
                with await _handed_over(ours, process) as listener:
                    yield process, listener

    def _folder(self, name: str) -> Path:
        # Agents compare real paths, and the system's temporary folder may be a link.
        folder = self._watchdog.folder.resolve() / name
        folder.mkdir(exist_ok=True)
        return folder

    def _environment(self) -> dict[str, str]:
        programs = self._folder("bin")
        if node := shutil.which("node"):
            (programs / "node").symlink_to(Path(node).resolve())
        env = {
            "PATH": f"{programs}:{_SYSTEM_PATH}",
            "HOME": str(self.home),
            "TMPDIR": str(self._folder("tmp")),
            "LANG": "C.UTF-8",
            "NO_COLOR": "1",
        }
        proxies = dict.fromkeys(("http_proxy", "https_proxy", "all_proxy"), _url_of(self._dead_end))
        proxies["no_proxy"] = _LOOPBACK
        return env | proxies | {name.upper(): value for name, value in proxies.items()}


@contextmanager
def new_sandbox() -> Iterator[Sandbox]:
    with watched_folder() as watchdog, socket.create_server((_LOOPBACK, 0)) as listener, socket.socket() as dead_end:
        dead_end.bind((_LOOPBACK, 0))
        yield Sandbox(watchdog, listener, dead_end)


def _url_of(bound: socket.socket) -> str:
    return f"http://{_LOOPBACK}:{bound.getsockname()[1]}"


async def _handed_over(channel: socket.socket, process: Process) -> socket.socket:
    channel.settimeout(_HANDOVER_SECONDS)
    with suppress(TimeoutError):
        _, descriptors, _, _ = await asyncio.to_thread(socket.recv_fds, channel, 1, 1)
        if descriptors:
            return socket.socket(fileno=descriptors[0])
    raise SetupError(f"a network namespace for the agent could not be made.{process.quoted_tail()}")
