"""Checks through a gateway that a test writes as a function, with real sockets on both of its sides."""

import asyncio
from dataclasses import dataclass, replace
from functools import partial

import httpx2

from nyro_conformance.harness.client.http import Address, open_client, send
from nyro_conformance.harness.driver import Driver
from nyro_conformance.harness.gateway.secrets import Secrets
from nyro_conformance.harness.gateway.target import Target, Upstream
from nyro_conformance.harness.grading import grade
from nyro_conformance.harness.upstream.server import serving
from nyro_conformance.listening import listening
from nyro_conformance.reference.server import application
from nyro_conformance.reference.side_calls import answer_side_call
from nyro_conformance.reference.translation import translate
from nyro_ir import Protocol
from nyro_ir.jsonio import dumps, loads

UPSTREAM = "x-upstream"
"""The header in which a gateway is told its upstream's URL."""


@dataclass
class _Direct(Driver):
    client: httpx2.AsyncClient

    async def send(self, check, pending, request):
        address = Address(self.target.url, {UPSTREAM: self.upstream.url}, {})
        return await send(
            self.client, address, request, pending.start_waiting(), partial(pending.client_has, check.route.client)
        )


def exchanges(gateway, *checks, alone=False, side_gateway=answer_side_call):
    """One after another, through the same gateway."""

    async def run():
        async with serving() as upstream, open_client() as client:
            app = application(upstream.url, gateway, side_gateway)
            async with listening(app, 0, "127.0.0.1", cancel=True) as url:
                target = Target("small", url, {protocol: Upstream(protocol.value) for protocol in Protocol})
                driver = _Direct(target, upstream, Secrets(target), client)
                return [await driver.exchange(check, alone=alone) for check in checks]

    return asyncio.run(run())


def results(gateway, *checks, **options):
    made = exchanges(gateway, *checks, **options)
    return [grade(check, exchange, strict=True) for check, exchange in zip(checks, made, strict=True)]


def rules(result):
    return {finding.rule for finding in result.findings}


def editing(edit):
    """The reference gateway, with an edit of the body that it sends to the upstream."""

    def gateway(call, send):
        def edited(outgoing):
            body = loads(outgoing.body)
            edit(body)
            return send(replace(outgoing, body=dumps(body)))

        return translate(call, edited)

    return gateway


async def side_call(call, method, path, **options):
    """A call that a gateway makes to its upstream beside the one for the answer."""
    async with open_client() as client:
        return await client.request(method, call.headers[UPSTREAM] + path, **options)
