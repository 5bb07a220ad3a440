"""What the scripted upstream reads, what else it serves, and whose fault it is when it does not."""

import asyncio
import json
import sys
import zlib
from dataclasses import replace

import brotli
import pytest

import nyro_ir as ir
from nyro_conformance.harness.client.http import open_client
from nyro_conformance.harness.upstream.server import serving
from nyro_conformance.reference.messages import HttpResponse
from nyro_conformance.reference.translation import refusal, translate
from nyro_conformance.results import Outcome
from nyro_ir.jsonio import dumps, loads
from tests.conformance.harness.small_gateways import exchanges, results, rules, side_call
from tests.conformance.judge.in_process import check_of, corpus

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

HELLO, IMAGE = ("text/hello", "ca"), ("media/png", "ca")


def sending(change):
    return lambda call, send: translate(call, lambda outgoing: send(change(outgoing)))


def refuse(call, message="No."):
    return refusal(call.protocol, ir.AiErrorKind.INVALID_REQUEST, message, 400)


def test_a_long_header_is_read():
    gateway = sending(lambda call: replace(call, headers=call.headers | {"baggage": "x" * 9000}))
    assert results(gateway, check_of(*HELLO))[0].outcome == Outcome.PASS


@pytest.mark.parametrize(
    ("name", "compress"), [("zstd", zstd.compress), ("br", brotli.compress), ("deflate", zlib.compress)]
)
def test_a_compressed_request_is_read(name, compress):
    encoded = {"content-encoding": name}
    gateway = sending(lambda call: replace(call, headers=call.headers | encoded, body=compress(call.body)))
    assert results(gateway, check_of(*HELLO))[0].outcome == Outcome.PASS


@pytest.mark.parametrize("header", [{"content-encoding": "zstd"}, {"baggage": "x" * 70_000}])
def test_a_request_that_cannot_be_read_is_refused_with_no_traceback(header, caplog):
    (exchange,) = exchanges(sending(lambda call: replace(call, headers=call.headers | header)), check_of(*HELLO))
    assert (exchange.reply.status, caplog.records) == (400, [])


def needing(method, path, *, sends_prompt=False, quotes=False):
    async def gateway(call, _):
        told = await side_call(call, method, path, content=call.body if sends_prompt else None)
        return refuse(call, told.text if quotes else "No.")

    return gateway


@pytest.mark.parametrize(
    ("gateway", "alone"),
    [
        (needing("POST", "/v1/files?key=secret", sends_prompt=True), False),
        (needing("POST", "/v1/files?key=secret", quotes=True), False),
        (needing("POST", "/v1/files?key=secret"), True),
    ],
)
def test_an_unserved_call_that_costs_the_answer_is_an_error_of_the_harness(gateway, alone):
    (result,) = results(gateway, check_of(*IMAGE), alone=alone)
    assert (result.outcome, result.findings) == (Outcome.ERROR, [])
    assert result.reason == "the gateway called POST /v1/files, which the scripted upstream does not serve"


def test_an_unserved_call_of_nobodys_makes_the_check_run_alone():
    (exchange,) = exchanges(needing("POST", "/v1/files"), check_of(*IMAGE))
    assert (exchange.is_unmatched, exchange.gap) == (True, None)


def test_an_unserved_call_after_the_answer_is_known_by_the_id_in_its_path():
    async def gateway(call, send):
        answer = loads(await (await translate(call, send)).read())
        await side_call(call, "GET", f"/v1/responses/{answer['id']}")
        return HttpResponse(502, {}, b"")

    assert results(gateway, check_of("text/hello", "rr"))[0].outcome == Outcome.ERROR


@pytest.mark.parametrize("alone", [False, True])
def test_calls_that_a_gateway_survives_change_no_verdict(alone):
    async def gateway(call, send):
        await side_call(call, "GET", "/v1/models")
        await side_call(call, "POST", "/telemetry")
        await side_call(call, "POST", "/v1/messages/count_tokens", content=call.body)
        return refuse(call) if b"image_url" in call.body else await translate(call, send)

    outcomes = [one.outcome for one in results(gateway, check_of(*HELLO), check_of(*IMAGE), alone=alone)]
    assert outcomes == [Outcome.PASS, Outcome.DECLINED]


def caching(stored_keys, edit=lambda stored: None):
    def gateway(call, send):
        async def through_cache(outgoing):
            body = loads(outgoing.body)
            stored = {key: body.pop(key) for key in stored_keys}
            edit(stored)
            assert (await side_call(call, "GET", "/v1beta/cachedContents")).json() == {}
            made = await side_call(call, "POST", "/v1beta/cachedContents", json=stored | {"model": "models/m"})
            return await send(replace(outgoing, body=dumps(body | {"cachedContent": made.json()["name"]})))

        return translate(call, through_cache)

    return gateway


@pytest.mark.parametrize("stored", [["systemInstruction"], ["systemInstruction", "contents"]])
def test_cached_content_counts_as_part_of_the_request(stored):
    assert results(caching(stored), check_of("cache/instruction", "ag"))[0].outcome == Outcome.PASS


def test_what_is_lost_on_the_way_into_the_cache_is_found():
    (result,) = results(caching(["systemInstruction"], dict.clear), check_of("cache/instruction", "ag"))
    assert rules(result) == {"request.instruction.lost"}


def test_an_instruction_beside_a_cached_content_is_refused_as_by_the_api():
    (result,) = results(caching(["contents"]), check_of("cache/instruction", "ag"))
    assert {finding.cause for finding in result.findings} == {"api.gemini.cache-conflict"}


def test_a_standing_case_is_played_as_it_is_whatever_is_asked():
    golden = corpus()["reasoning/thought-then-text"]

    async def ask():
        async with serving() as upstream, open_client() as client:
            upstream.standing = golden
            question = {"contents": [{"parts": [{"text": "Hello"}]}]}
            return await client.post(f"{upstream.url}/v1beta/models/m:generateContent", json=question)

    assert asyncio.run(ask()).json()["candidates"] == json.loads(golden.files["gemini.response.json"])["candidates"]
