"""Exchanges with the reference gateway or a plain relay, made with no socket."""

import asyncio
from functools import cache

from nyro_conformance.corpus.case import MEDIA_URL, Check
from nyro_conformance.exchange import Exchange, Failure, Reply, Request, UpstreamCall
from nyro_conformance.harness.client.requests import ask
from nyro_conformance.harness.upstream.playback import play
from nyro_conformance.reference.messages import Call, HttpResponse
from nyro_conformance.reference.translation import translate
from nyro_conformance.routes import Mode, Route
from nyro_ir import Protocol
from tests.golden_corpus import golden_cases

PROTOCOLS = dict(zip("cragb", Protocol, strict=True))


@cache
def corpus():
    return {golden.id: golden for golden in golden_cases()}


def plain_cases():
    """Those that one request and one answer settle."""
    scripts = ((golden, golden.case.script) for golden in corpus().values() if golden.case.call == "generation")
    return [
        golden
        for golden, script in scripts
        if not (golden.case.sequel or script.gzip or script.hold_for or script.crowd > 1 or script.repeats > 1)
    ]


def check_of(case_id, route, mode="json"):
    """A route is two letters, such as "ag" for an Anthropic client and a Gemini upstream."""
    return Check(corpus()[case_id], Route(*(PROTOCOLS[letter] for letter in route)), Mode(mode))


async def relay(call, send):
    return await send(call)


def exchange_of(check, gateway=translate):
    request, _ = ask(check, check.route.upstream, "", MEDIA_URL)
    calls = []

    async def send(call):
        asked = Request(call.path, call.headers, call.body)
        played = play(check.golden, call.protocol, asked)
        failure = Failure.ABORTED if check.golden.case.script.abort and played.streamed else None
        reply = Reply(played.status, played.headers, b"".join(played.chunks), failure)
        calls.append(UpstreamCall(call.protocol, asked, reply, said=played.said, json_in_call=played.json_in_call))
        return HttpResponse(played.status, played.headers, reply.body)

    async def converse():
        answer = await gateway(Call(check.route.client, request.path, request.headers, request.body), send)
        failure = calls[-1].reply.failure if gateway is relay else None
        return Reply(answer.status, answer.headers, await answer.read(), failure)

    return Exchange(request, asyncio.run(converse()), calls)
