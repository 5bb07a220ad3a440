"""A gateway between our client and our upstream, from its start to its stop."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import partial

import httpx2
from msgspec.structs import replace

from nyro_conformance.corpus.case import Check
from nyro_conformance.exceptions import SetupError
from nyro_conformance.exchange import Keys, Reply, Request
from nyro_conformance.harness.client.http import Address, open_client, send
from nyro_conformance.harness.client.requests import credentials
from nyro_conformance.harness.driver import Driver
from nyro_conformance.harness.gateway.isolation import refusing_proxy
from nyro_conformance.harness.gateway.secrets import Secrets
from nyro_conformance.harness.gateway.starting import Instance, awaiting_key
from nyro_conformance.harness.gateway.target import NO_KEY, Client, Target, fill
from nyro_conformance.harness.upstream.pending import PendingCheck
from nyro_conformance.harness.upstream.server import serving
from nyro_ir.protocol import protocols


@dataclass
class RunningGateway(Driver):
    client: httpx2.AsyncClient
    instance: Instance

    async def send(self, check: Check, pending: PendingCheck, request: Request) -> Reply:
        client = self.target.clients.get(check.route.client, Client())
        headers, query = credentials(check.route.client, client.auth, self.instance.key)
        for name, value in self.target.upstreams[check.route.table].headers.items():
            headers[name.lower()] = fill(value, self.instance.variables)
        address = Address(self.instance.url + client.prefix.rstrip("/"), headers, query)
        has_enough = partial(pending.client_has, check.route.client)
        if padding := check.golden.case.script.request_padding:
            request = replace(request, body=request.body + b" " * padding)
        reply = await send(self.client, address, request, pending.start_waiting(), has_enough)
        await pending.settled()
        return reply

    def keys_to_judge(self) -> Keys:
        key, upstream_key = self.instance.key, self.instance.upstream_key
        # A gateway that has no key of its own for the upstream is meant to pass its client's on.
        if upstream_key in (None, key):
            return Keys()
        return Keys(None if key == NO_KEY else key, upstream_key)

    def ending(self) -> str | None:
        return self.instance.process.ending() if self.instance.process else None

    async def restart(self) -> None:
        self.instance.stop()
        await self.instance.start()

    def failure(self, what: str) -> SetupError:
        return self.instance.failure(what)


@asynccontextmanager
async def running_gateway(target: Target, outbound: set[str] | None = None) -> AsyncIterator[RunningGateway]:
    """`outbound` gets the other hosts that an isolated gateway tries to reach."""
    target = awaiting_key(target)
    secrets = Secrets(target)
    async with AsyncExitStack() as stack:
        upstream = await stack.enter_async_context(
            serving(target.upstream_port, target.upstream_bind, target.upstream_host)
        )
        # A gateway may refuse a model that its upstream does not list. Its own name often ends in the vendor's.
        upstream.models = {
            protocol: [target.upstreams[protocol].model.rpartition("/")[2]]
            for protocol in protocols()
            if protocol in target.upstreams
        }
        servers = {"upstream": upstream.url}
        if target.isolate:
            servers["proxy"] = await stack.enter_async_context(refusing_proxy(set() if outbound is None else outbound))
        client = await stack.enter_async_context(open_client())
        instance = Instance(target, servers, client, secrets)
        stack.callback(instance.stop)
        await instance.start()
        yield RunningGateway(target, upstream, secrets, client, instance)
