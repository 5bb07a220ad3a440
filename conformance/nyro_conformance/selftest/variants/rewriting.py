"""Benign variants that are made of the rewrites that the protocols list."""

from collections.abc import Callable

import nyro_ir as ir
from nyro_conformance.protocols.facts.variants import OTHERS, Draft, End, Places, ResponseEdit, Rewrite
from nyro_conformance.protocols.registry import spec_of, specs
from nyro_conformance.reference.messages import Call, Gateway, HttpResponse, Send
from nyro_conformance.reference.translation import translate
from nyro_conformance.routes import Route
from nyro_conformance.selftest.variants.payloads import with_edit
from nyro_conformance.selftest.variants.variant import Scope, Variant, is_among
from nyro_ir.codecs import same_vendor
from nyro_ir.jsonio import JsonObject, dumps, loads
from nyro_ir.protocol import Protocol

_Edits = dict[tuple[Route, End], Callable[[Draft], ResponseEdit | None]]


def rewritable_routes() -> list[Route]:
    """Those with `Places` at both ends."""
    known = [spec.protocol for spec in specs() if spec.variants.places is not None]
    return [Route(client, upstream) for client in known for upstream in known]


def rewritable_route(call: Call) -> Route | None:
    """None also for a request that the reference gateway refuses. Its clients name an upstream as their model."""
    try:
        model = ir.decode_request(call.protocol, call.body, path=call.path, headers=call.headers).model
    except ir.NyroError:
        return None
    upstream = (model or "").partition("/")[0]
    return next((route for route in rewritable_routes() if tuple(route) == (call.protocol, upstream)), None)


def places_of(protocol: Protocol) -> Places:
    places = spec_of(protocol).variants.places
    assert places is not None, "only for the ends of a rewritable route"
    return places


def body_of(call: Call) -> JsonObject:
    return places_of(call.protocol).in_usual_spelling(loads(call.body))


def redrafted(
    call: Call, route: Route, client_call: Call, edit: Callable[[Draft], ResponseEdit | None]
) -> tuple[Call, ResponseEdit | None]:
    """The call after the edit, and what the edit returned. A body that it leaves alone keeps its bytes."""
    draft = Draft(
        protocol=call.protocol,
        places=places_of(call.protocol),
        path=call.path,
        headers=call.headers,
        body=body_of(call),
        is_native=route.is_native,
        is_same_vendor=same_vendor(route.client, route.upstream),
        client_settings=places_of(route.client).settings(body_of(client_call)),
    )
    before = dumps(draft.body)
    response_edit = edit(draft)
    after = dumps(draft.body)
    return Call(call.protocol, draft.path, draft.headers, call.body if after == before else after), response_edit


def variants() -> list[Variant]:
    edits: dict[str, _Edits] = {}
    scopes: dict[str, list[Scope]] = {}
    for spec in specs():
        for rewrite in spec.variants.rewrites:
            routes = [route for route in rewritable_routes() if _applies(rewrite, spec.protocol, route)]
            edits.setdefault(rewrite.name, {}).update({(route, rewrite.end): rewrite.edit for route in routes})
            scopes.setdefault(rewrite.name, []).append(Scope(rewrite.cases, ",".join(map(str, routes)), rewrite.modes))
    return [Variant(name, _gateway(edits[name]), tuple(scopes[name])) for name in edits]


def _applies(rewrite: Rewrite, protocol: Protocol, route: Route) -> bool:
    near, peer = route if rewrite.end == End.CLIENT else (route.upstream, route.client)
    if near != protocol:
        return False
    return peer != protocol if rewrite.peers == OTHERS else is_among(peer, rewrite.peers)


def _gateway(edits: _Edits) -> Gateway:
    async def gateway(call: Call, send: Send) -> HttpResponse:
        route = rewritable_route(call)
        if route is None:
            return await translate(call, send)

        async def passing(end: End, request: Call, forward: Send) -> HttpResponse:
            if (route, end) not in edits:
                return await forward(request)
            request, response_edit = redrafted(request, route, call, edits[route, end])
            return with_edit(request, await forward(request), response_edit)

        async def translated(incoming: Call) -> HttpResponse:
            return await translate(incoming, lambda outgoing: passing(End.UPSTREAM, outgoing, send))

        return await passing(End.CLIENT, call, translated)

    return gateway
