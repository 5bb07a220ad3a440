"""A gateway between our client and our upstream, from its start to its stop."""

import asyncio
import sys
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import partial

import httpx2

from nyro_conformance.corpus.case import Check
from nyro_conformance.exceptions import SetupError
from nyro_conformance.exchange import Keys, Reply, Request
from nyro_conformance.harness.client.http import Address, open_client, send, status_of
from nyro_conformance.harness.client.requests import credentials
from nyro_conformance.harness.driver import Driver
from nyro_conformance.harness.gateway.process import GatewayProcess, free_port, launched
from nyro_conformance.harness.gateway.secrets import Secrets
from nyro_conformance.harness.gateway.target import NO_KEY, Client, Target, fill
from nyro_conformance.harness.gateway.watchdog import watched_folder
from nyro_conformance.harness.upstream.pending import PendingCheck
from nyro_conformance.harness.upstream.server import serving

_POLL_SECONDS = 0.05
_ATTACH_SECONDS = 5


@dataclass
class RunningGateway(Driver):
    variables: dict[str, str]
    client: httpx2.AsyncClient
    secrets: Secrets
    key: str
    process: GatewayProcess | None = None
    upstream_key: str | None = None

    @property
    def url(self) -> str:
        return fill(self.target.url, self.variables).rstrip("/")

    async def send(self, check: Check, pending: PendingCheck, request: Request) -> Reply:
        client = self.target.clients.get(check.route.client, Client())
        headers, query = credentials(check.route.client, client.auth, self.key)
        for name, value in self.target.upstreams[check.route.upstream].headers.items():
            headers[name.lower()] = fill(value, self.variables)
        address = Address(self.url + client.prefix.rstrip("/"), headers, query)
        has_enough = partial(pending.client_has, check.route.client)
        reply = await send(self.client, address, request, pending.start_waiting(), has_enough)
        await pending.settled()
        return reply

    def keys_to_judge(self) -> Keys:
        # A gateway that has no key of its own for the upstream is meant to pass its client's on.
        if self.upstream_key in (None, self.key):
            return Keys()
        return Keys(None if self.key == NO_KEY else self.key, self.upstream_key)

    def ending(self) -> str | None:
        return self.process.ending() if self.process else None

    def failure(self, what: str) -> SetupError:
        tail = self.process.log_tail() if self.process else ""
        log = "".join(f"\n  | {line}" for line in self.secrets.hide(tail).splitlines())
        return SetupError(f"{self.target.name} {what}." + (f" The end of its log:{log}" if log else ""))

    async def wait_until_ready(self) -> None:
        limit = self.target.ready_timeout if self.process else min(self.target.ready_timeout, _ATTACH_SECONDS)
        url, deadline = f"{self.url}/{self.target.ready.lstrip('/')}", time.monotonic() + limit
        status = None
        while (left := deadline - time.monotonic()) > 0:
            status = await status_of(self.client, url, min(left, self.target.timeout))
            if ending := self.ending():
                raise self.failure(f"{ending} before it was ready")
            if status is not None and status < 500:
                return
            await asyncio.sleep(_POLL_SECONDS)
        seen = "nothing answers" if status is None else f"it answers {status}"
        raise self.failure(f"was not ready after {limit:g} s: {seen} at {self.secrets.hide(url)}")


@asynccontextmanager
async def running_gateway(target: Target) -> AsyncIterator[RunningGateway]:
    secrets = Secrets(target)
    async with AsyncExitStack() as stack:
        watchdog = stack.enter_context(watched_folder())
        (watchdog.folder / "files").mkdir()
        upstream = await stack.enter_async_context(
            serving(target.upstream_port, target.upstream_bind, target.upstream_host)
        )
        # A gateway may refuse a model that its upstream does not list. Its own name often ends in the vendor's.
        upstream.models = {protocol: [one.model.rpartition("/")[2]] for protocol, one in target.upstreams.items()}
        variables = {
            "port": str(free_port()),
            "upstream": upstream.url,
            "dir": str(watchdog.folder / "files"),
            "python": sys.executable,
        }
        key = target.api_key(variables)
        if target.api_key_env is not None:
            # Wherever the target file passes the key on, the gateway gets the one that the client sends.
            variables[f"env:{target.api_key_env}"] = key
        upstream_key = target.upstream_key(variables)
        if upstream_key is not None:
            variables[f"env:{target.upstream_key_env}"] = upstream_key
        client = await stack.enter_async_context(open_client())
        gateway = RunningGateway(target, upstream, variables, client, secrets, key, upstream_key=upstream_key)
        if target.start:
            if "${port}" not in target.url and await status_of(client, gateway.url, 1) is not None:
                raise gateway.failure(f"was not started, because something else already answers at {gateway.url}")
            gateway.process = stack.enter_context(launched(target, variables, watchdog))
        await gateway.wait_until_ready()
        yield gateway
