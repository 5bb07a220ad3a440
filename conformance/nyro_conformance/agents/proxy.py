"""The recording proxy that an agent takes for its vendor. It sets the route's model, headers and key."""

import asyncio
import re
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import quote

from aiohttp import web

from nyro_conformance.agents.model import Model, NoSuchTool, Turn
from nyro_conformance.exceptions import SetupError
from nyro_conformance.exchange import Reply, Request, lower_names
from nyro_conformance.framing import parsed
from nyro_conformance.harness.driver import Driver
from nyro_conformance.harness.gateway.running import RunningGateway
from nyro_conformance.harness.probe import probe_check
from nyro_conformance.protocols.registry import protocol_at, spec_of
from nyro_ir import DecodeError
from nyro_ir.jsonio import MAX_BYTES, dumps

MAX_REQUESTS = 16
"""To the model, in one run. No scenario needs more than half."""
_MAX_OTHER_REQUESTS = 64
_LINGER_SECONDS = 0.1
"""Lets the agent read what came before an abort."""
_MODEL_IN_PATH = re.compile(r"(?<=/models/)[^/:?]+")
_OF_ONE_HOP = frozenset(
    {"host", "connection", "keep-alive", "upgrade", "content-length", "content-encoding", "transfer-encoding"}
)


@dataclass
class Proxy:
    driver: Driver
    model: Model
    stopped: asyncio.Event = field(default_factory=asyncio.Event)
    """The run cannot go on: the agent is over its cap of requests, or there is a `gap`."""
    gap: str | None = None
    """What the harness could not do, so that the gateway cannot be judged."""
    _other_requests: int = 0
    _one_at_a_time: asyncio.Lock = field(default_factory=asyncio.Lock)
    """An agent's requests hold no nonce, so an upstream call is known by the request that is under way."""

    def application(self) -> web.Application:
        app = web.Application(client_max_size=MAX_BYTES)
        app.router.add_route("*", "/{path:.*}", self._handle)
        return app

    async def settled(self) -> None:
        """An agent may exit while a request of its own is under way, which must not spill into the next run."""
        self.stopped.set()
        async with self._one_at_a_time:
            return

    async def _handle(self, http: web.Request) -> web.StreamResponse:
        request = self._for_route(Request(http.raw_path, lower_names(http.headers), await http.read(), http.method))
        async with self._one_at_a_time:
            if len(self.model.turns) >= MAX_REQUESTS or self._other_requests >= _MAX_OTHER_REQUESTS:
                self.stopped.set()
            reply = Reply(503) if self.stopped.is_set() else await self._relay(request)
        return await _respond(http, reply)

    async def _relay(self, request: Request) -> Reply:
        try:
            if protocol_at(request.path, request.method) == self.model.route.client:
                return await self._relay_turn(request)
            return await self._relay_other(request)
        except SetupError as error:
            return self._give_up(str(error))
        except Exception as error:
            # aiohttp would answer 500, and the gateway be blamed for what the agent does then.
            return self._give_up(f"the recording proxy failed: {error!r}")

    def _give_up(self, gap: str) -> Reply:
        self.gap = gap
        self.stopped.set()
        return Reply(503)

    def _for_route(self, request: Request) -> Request:
        route = self.model.route
        name = self.driver.target.upstreams[route.table].model
        dropped = _OF_ONE_HOP | {"authorization", spec_of(route.client).endpoints.key_place}
        headers = {header: value for header, value in request.headers.items() if header not in dropped}
        headers["accept-encoding"] = "gzip, deflate"
        body = parsed(request.body)
        if type(body) is dict and "model" in body:
            request.body = dumps(body | {"model": name})
        return Request(_MODEL_IN_PATH.sub(quote(name), request.path), headers, request.body, request.method)

    async def _relay_turn(self, request: Request) -> Reply:
        try:
            check, place = self.model.next_check(request)
        except (DecodeError, NoSuchTool) as error:
            return self._give_up(f"the scripted model cannot answer {self.model.agent.name}: {error}")
        exchange = await self.driver.relay(check, request)
        exchange.earlier_reasoning = self.model.reasoning_so_far()
        self.model.turns.append(Turn(check, exchange, place))
        return exchange.reply

    async def _relay_other(self, request: Request) -> Reply:
        """Such as a token count. It is not judged, but the agent has to live with what it gets."""
        self._other_requests += 1
        if not isinstance(self.driver, RunningGateway):
            return Reply(404)
        return (await self.driver.relay(probe_check(self.model.route), request)).reply


async def _respond(http: web.Request, reply: Reply) -> web.StreamResponse:
    """The agent gets the gateway's bytes once they have all come, and then the abort if there was one."""
    headers = {name: value for name, value in reply.headers.items() if name not in _OF_ONE_HOP}
    if reply.status is not None and reply.failure is None:
        return web.Response(status=reply.status, headers=headers, body=reply.body)
    response = web.StreamResponse(status=reply.status or 502, headers=headers)
    if reply.status is not None:
        with suppress(ConnectionError):
            await response.prepare(http)
            await response.write(reply.body)
            await asyncio.sleep(_LINGER_SECONDS)
    if http.transport is not None:
        http.transport.close()
    return response
