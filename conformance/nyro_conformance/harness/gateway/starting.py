"""The steps from a target file to a gateway that is ready: its start, its port, its set-up command and its key."""

import asyncio
import re
import time
from collections.abc import Awaitable, Callable
from contextlib import ExitStack

import httpx2
from msgspec.structs import replace

from nyro_conformance.exceptions import SetupError
from nyro_conformance.harness.client.http import status_of
from nyro_conformance.harness.gateway.process import GatewayProcess, free_port, launched, scratch_variables, write_files
from nyro_conformance.harness.gateway.secrets import Secrets
from nyro_conformance.harness.gateway.target import Target, fill
from nyro_conformance.harness.gateway.watchdog import watched_folder

_POLL_SECONDS = 0.05
_ATTACH_SECONDS = 5
_NOT_MINTED = "not-minted-yet"


def awaiting_key(target: Target) -> Target:
    """A gateway whose set-up hands back the key has none until then."""
    if not target.setup or target.api_key_env is None or target.has_variable(target.api_key_env):
        return target
    return replace(target, env=target.env | {target.api_key_env: _NOT_MINTED})


class Instance:
    """One life of the gateway, with a scratch folder of its own. `servers` has the variables that name ours."""

    def __init__(self, target: Target, servers: dict[str, str], client: httpx2.AsyncClient, secrets: Secrets) -> None:
        self._target, self._servers, self._client, self._secrets = target, servers, client, secrets
        self._stack = ExitStack()
        self.variables: dict[str, str] = {}
        self.key = ""
        self.upstream_key: str | None = None
        self.process: GatewayProcess | None = None

    @property
    def url(self) -> str:
        return fill(self._target.url, self.variables).rstrip("/")

    async def start(self) -> None:
        target, watchdog = self._target, self._stack.enter_context(watched_folder())
        self.variables = self._servers | scratch_variables(watchdog) | {"port": str(free_port())}
        self._read_keys()
        write_files(target, self.variables)
        if target.start:
            if "${port}" not in target.url and await status_of(self._client, self.url, 1) is not None:
                raise self.failure(f"was not started, because something else already answers at {self.url}")
            self.process = self._stack.enter_context(launched(target, target.start, self.variables, watchdog))
        if target.port_pattern is not None:
            await self._until("named no port", self._read_port)
        if target.setup:
            await self._until_answers("up", target.up or target.ready)
            await self._set_up()
        await self._until_answers("ready", target.ready)

    def stop(self) -> None:
        self.process = None
        self._stack.close()

    def failure(self, what: str, process: GatewayProcess | None = None) -> SetupError:
        process = process or self.process
        return SetupError(f"{self._target.name} {what}." + (process.quoted_log(self._secrets.hide) if process else ""))

    def _read_keys(self) -> None:
        target = self._target
        self.key = target.api_key(self.variables)
        if target.api_key_env is not None:
            # Wherever the target file passes the key on, the gateway gets the one that the client sends.
            self.variables[f"env:{target.api_key_env}"] = self.key
        self.upstream_key = target.upstream_key(self.variables)
        if self.upstream_key is not None:
            self.variables[f"env:{target.upstream_key_env}"] = self.upstream_key

    async def _read_port(self, _: float) -> str | None:
        assert self.process is not None
        # A line that is still being written may have half the number.
        found = re.search(self._target.port_pattern or "", self.process.output().rpartition("\n")[0])
        if found is None or not re.fullmatch(r"[0-9]{1,5}", found[1] or "") or not 0 < int(found[1]) < 1 << 16:
            return "`port_pattern` finds none in its output"
        self.variables["port"] = found[1]
        return None

    async def _until_answers(self, state: str, path: str) -> None:
        url = f"{self.url}/{path.lstrip('/')}"

        async def obstacle(seconds: float) -> str | None:
            status = await status_of(self._client, url, min(seconds, self._target.timeout))
            if status is not None and status < 500:
                return None
            return f"{'nothing answers' if status is None else f'it answers {status}'} at {self._secrets.hide(url)}"

        await self._until(f"was not {state}", obstacle)

    async def _until(
        self, what: str, obstacle: Callable[[float], Awaitable[str | None]], shown: GatewayProcess | None = None
    ) -> None:
        """`obstacle` takes the seconds that are left, and says what is still in the way."""
        is_ours = self.process is not None or shown is not None
        limit = self._target.ready_timeout if is_ours else min(self._target.ready_timeout, _ATTACH_SECONDS)
        deadline, seen = time.monotonic() + limit, None
        while (left := deadline - time.monotonic()) > 0:
            seen = await obstacle(left)
            if self.process and (ending := self.process.ending()):
                raise self.failure(f"{ending} before it was ready")
            if seen is None:
                return
            await asyncio.sleep(_POLL_SECONDS)
        raise self.failure(f"{what} after {limit:g} s: {seen}", shown)

    async def _set_up(self) -> None:
        target = self._target
        with (
            watched_folder() as watchdog,
            launched(target, target.setup, self.variables | {"url": self.url}, watchdog) as step,
        ):

            async def obstacle(_: float) -> str | None:
                has_ended = step.ending() is not None
                self._take_key(step.output())
                return None if has_ended else "the command still runs"

            await self._until("was not set up", obstacle, step)
            if step.process.returncode:
                raise self.failure(f"was not set up: the command {step.ending()}", step)
            if self.key == _NOT_MINTED:
                raise SetupError(
                    f"{target.name}: {target.api_key_env} is not set, and `setup` printed no line that sets it"
                )

    def _take_key(self, output: str) -> None:
        if (name := self._target.api_key_env) is None:
            return
        for key in re.findall(rf"^{re.escape(name)}=([!-~]+)\s*$", output, re.MULTILINE):
            self.key = self.variables[f"env:{name}"] = key
            self._secrets.add(key)
