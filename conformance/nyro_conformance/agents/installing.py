"""From what `--agent` says to a program: the user's own file, or a copy from npm in the suite's cache."""

import asyncio
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from nyro_conformance.agents.process import running
from nyro_conformance.agents.programs import AGENTS, Agent
from nyro_conformance.exceptions import SetupError
from nyro_conformance.harness.gateway.watchdog import watched_folder

_CHOICE = re.compile(r"(?P<name>[^@=]*)(?:@(?P<version>.*)|=(?P<program>.*))?", re.DOTALL)
_EXACT = re.compile(r"\d+\.\d+\.\d+(?:-[\w.-]+)?", re.ASCII)
_TAG = re.compile(r"[a-z][a-z-]*")
_NPM_SECONDS = 600


class Choice(NamedTuple):
    agent: Agent
    written: str
    version: str
    program: Path | None


def parse_choices(texts: Sequence[str]) -> list[Choice]:
    """None means all."""
    choices: dict[str, Choice] = {}
    for choice in map(_parse_choice, texts or AGENTS):
        if choices.setdefault(choice.agent.name, choice) is not choice:
            raise SetupError(f"--agent names {choice.agent.name} twice; a run takes one copy of each agent")
    return list(choices.values())


def _parse_choice(text: str) -> Choice:
    found = _CHOICE.fullmatch(text)
    agent = AGENTS.get(found["name"].lower()) if found else None
    if found is None or agent is None:
        raise SetupError(f"--agent {text!r}: there is no such agent; they are {', '.join(AGENTS)}")
    if found["program"] is not None:
        program = Path(os.path.expanduser(found["program"])).absolute()
        if not (os.path.isfile(program) and os.access(program, os.X_OK)):
            raise SetupError(f"--agent {text!r}: {program} is not an executable file. PATH is never searched.")
        return Choice(agent, text, agent.version, program)
    version = agent.version if found["version"] is None else found["version"]
    if not (_EXACT.fullmatch(version) or _TAG.fullmatch(version)):
        raise SetupError(f"--agent {text!r}: give an exact version, such as {agent.version}, or a tag, such as latest")
    return Choice(agent, text, version, None)


def default_cache() -> Path:
    # The XDG specification has a relative path ignored.
    base = Path(os.environ.get("XDG_CACHE_HOME", ""))
    return (base if base.is_absolute() else Path.home() / ".cache") / "nyro-conformance"


async def program_of(choice: Choice, cache: Path, tell: Callable[[str], None]) -> Path:
    if choice.program is not None:
        return choice.program
    agent, version, cache = choice.agent, choice.version, cache.absolute()
    try:
        if not _EXACT.fullmatch(version):
            version = await _tagged_version(agent, version, cache)
        home = cache / "agents" / f"{agent.name}-{version}"
        if not home.is_dir():
            tell(f"Installing {agent.package}@{version} into {home}")
            await _install(agent, version, home, cache)
    except OSError as error:
        raise SetupError(f"{agent.name} cannot be installed in {cache}: {error.strerror}") from None
    program = _find_program(agent, home)
    if program is None:
        raise SetupError(f"{agent.name}: {home} has lost its program. Delete that folder, and it is installed anew.")
    return program


async def _tagged_version(agent: Agent, tag: str, cache: Path) -> str:
    output = await _npm(agent, cache, "view", f"{agent.package}@{tag}", "version")
    if not _EXACT.fullmatch(output.strip()):
        raise SetupError(f"{agent.name} cannot be installed: {agent.package} has no tag {tag!r}")
    return output.strip()


async def _install(agent: Agent, version: str, home: Path, cache: Path) -> None:
    """The folder gets its name only when it is whole, so an install that was cut short is never taken for one."""
    home.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".installing-", dir=home.parent, ignore_cleanup_errors=True) as folder:
        prefix = Path(folder, "prefix")
        prefix.mkdir()
        options = ["--ignore-scripts", "--include=optional", "--no-audit", "--no-fund", "--prefix", str(prefix)]
        await _npm(agent, cache, "install", *options, f"{agent.package}@{version}")
        if _find_program(agent, prefix) is None:
            raise SetupError(
                f"{agent.name} cannot be installed: {agent.package}@{version} has no program for this platform "
                f"at {' or '.join(agent.programs)}. Name one with --agent {agent.name}=PROGRAM."
            )
        with suppress(OSError):  # Another run may have installed it meanwhile.
            prefix.rename(home)


def _find_program(agent: Agent, home: Path) -> Path | None:
    for glob in agent.programs:
        # The shortest name is the plain build. Others end in a word such as "musl".
        if found := sorted(home.glob(f"node_modules/{glob}"), key=lambda path: len(str(path))):
            return found[0]
    return None


async def _npm(agent: Agent, cache: Path, *arguments: str) -> str:
    """npm has the user's environment, which may name a registry."""
    npm = shutil.which("npm")
    if npm is None:
        raise SetupError(f"{agent.name} cannot be installed: npm is not on PATH. Install Node.js 20 or later.")
    command = [npm, *arguments, "--no-update-notifier", "--loglevel=error", "--cache", str(cache / "npm")]
    with watched_folder() as watchdog:
        env = os.environ | {"TMPDIR": str(watchdog.folder)}
        async with running(command, env, watchdog.folder, watchdog) as process:
            with suppress(TimeoutError):
                await asyncio.wait_for(process.wait(), _NPM_SECONDS)
            if process.status == 0:
                return process.output().decode("utf-8", "replace")
            how = f"took over {_NPM_SECONDS} s" if process.status is None else "failed"
            raise SetupError(f"{agent.name} cannot be installed: npm {arguments[0]} {how}.{process.quoted_tail()}")
