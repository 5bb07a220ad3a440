"""The variants are worth running: each benign one does something, and each kind of fault has one."""

import asyncio
from functools import cache

import pytest

from nyro_conformance.corpus.selection import expand
from nyro_conformance.exchange import CallKind, Request
from nyro_conformance.harness.client.requests import ask
from nyro_conformance.harness.upstream.playback import play
from nyro_conformance.harness.upstream.side_calls import side_reply
from nyro_conformance.location import served_media
from nyro_conformance.protocols.side_calls import Called
from nyro_conformance.reference.messages import Call, HttpResponse
from nyro_conformance.selftest.names import refuse_unknown_names
from nyro_conformance.selftest.trials import checks_for
from nyro_conformance.selftest.variants import gateway_of, variants
from tests.golden_corpus import golden_cases

KINDS = {
    "answers-crossed",
    "anthropic-block-lifecycle",
    "beta-header-dropped",
    "cache-marker-dropped",
    "cache-prefix-unstable",
    "cache-token-arithmetic",
    "content-encoding-mismatch",
    "cut-stream-reported-as-success",
    "disconnect-not-passed",
    "empty-content-emitted",
    "error-class-lost",
    "error-envelope-wrong",
    "error-flag-lost",
    "gemini-call-result-mispaired",
    "gemini-thought-signature-lost",
    "generation-control-mistranslated",
    "harmless-chunk-misread",
    "identifier-illegal-for-target",
    "legal-sse-variant-ignored",
    "midstream-error-swallowed",
    "network-split-corrupts",
    "non-function-tool-dropped",
    "parallel-turn-regrouped",
    "previous-response-ignored",
    "reasoning-replay-broken",
    "reasoning-tokens-uncounted",
    "refusal-reported-as-normal",
    "required-field-missing",
    "responses-item-lifecycle",
    "retry-after-dropped",
    "schema-keyword-rejected",
    "stream-arguments-lost",
    "stream-buffered",
    "stream-envelope-wrong",
    "stream-usage-misfolded",
    "strict-flag-flipped",
    "structured-output-dropped",
    "system-text-lost",
    "tool-choice-mistranslated",
    "tool-index-collision",
    "tool-result-media-lost",
    "tool-stop-reported-as-end",
    "truncation-reported-as-complete",
    "user-media-lost",
}
"""The kinds of fault that people report against gateways."""
BENIGN = [variant for variant in variants().values() if variant.rule is None]
FAULTY = [variant for variant in variants().values() if variant.rule is not None]

reference = gateway_of(None)


@cache
def corpus():
    return expand(golden_cases())


async def traffic(gateway, check, model=None):
    """What a gateway sends to the upstream, and what it writes to the client, with no socket between them."""
    sent = []

    async def send(call):
        sent.append(call)
        if file := served_media().get(call.path.removeprefix("/media/")):
            return HttpResponse(200, {"content-type": "application/octet-stream"}, file)
        if call.kind != CallKind.GENERATION:
            reply = side_reply(Called(call.protocol, call.kind), Request(call.path, {}, call.body), check.golden.case)
            return HttpResponse(reply.status, reply.headers, reply.body)
        playback = play(check.golden, call.protocol, Request(call.path, call.headers, call.body))
        return HttpResponse(playback.status, dict(playback.headers), b"".join(playback.chunks))

    request, _ = ask(check, model or check.route.upstream, "nonce", "http://127.0.0.1/media/")
    answer = await gateway(
        Call(check.route.client, request.path, request.headers, request.body, check.golden.case.call), send
    )
    written = b""
    try:
        async for chunk in answer.chunks():
            written += chunk
            if chunk and not chunk.endswith((b"\n", b"}", b"]")):
                written += b"<flush>"
    except ConnectionError:
        written += b"<dropped>"
    return sent, answer.status, answer.headers, written


@pytest.mark.parametrize("variant", BENIGN, ids=lambda variant: variant.name)
def test_a_benign_variant_changes_the_traffic_of_a_check_that_it_is_run_on(variant):
    async def differs():
        for check in checks_for(variant, corpus(), 1):
            model = variant.model_for(check.route.upstream)
            if await traffic(variant.gateway, check, model) != await traffic(reference, check):
                return True
        return False

    assert asyncio.run(differs())


def test_the_reference_gateway_writes_the_same_traffic_each_time():
    for check in corpus()[::97]:
        assert asyncio.run(traffic(reference, check)) == asyncio.run(traffic(reference, check))


def test_every_reported_kind_of_fault_has_a_variant():
    assert {variant.kind for variant in FAULTY} - {None} == KINDS


def test_every_rule_case_route_and_mode_that_a_variant_names_exists():
    refuse_unknown_names(variants().values(), corpus())
