"""Token counts, model lists and upgrades as checks: what the self-test's variants do not show."""

import asyncio
import json
from dataclasses import replace

import pytest

from nyro_conformance.corpus.folders import load_corpus
from nyro_conformance.exceptions import SetupError
from nyro_conformance.harness.client.http import open_client
from nyro_conformance.harness.upstream.server import serving
from nyro_conformance.reference.side_calls import as_json, count_response
from nyro_conformance.reference.translation import translate
from nyro_conformance.results import Outcome
from nyro_conformance.selftest.variants import variants
from tests.conformance.harness.small_gateways import results, rules, side_call
from tests.conformance.judge.in_process import check_of


def result_of(side_gateway, case, route):
    (result,) = results(translate, check_of(f"endpoints/{case}", route), alone=True, side_gateway=side_gateway)
    return result


def variant(name):
    return variants()[name].gateway


@pytest.mark.parametrize(
    ("name", "case", "route", "outcome"),
    [
        ("has-no-count-404", "count-text", "ag", Outcome.DECLINED),
        ("has-no-count-501", "count-text", "ga", Outcome.DECLINED),
        ("has-no-list", "models", "ga", Outcome.DECLINED),
        ("relays-a-count", "count-text", "aa", Outcome.PASS),
        ("relays-a-count", "count-text", "rc", Outcome.PASS),
        ("relays-a-count", "count-text", "ac", Outcome.DECLINED),
        ("accepts-an-upgrade", "websocket", "ra", Outcome.PASS),
    ],
)
def test_a_side_call_is_served_or_declined(name, case, route, outcome):
    result = result_of(variant(name), case, route)
    assert (result.outcome, result.findings) == (outcome, [])


def test_an_estimate_passes_and_the_result_says_that_it_is_one():
    result = result_of(variant("estimates-counts"), "count-tools", "ag")
    assert (result.outcome, result.tolerances) == (Outcome.PASS, ["count-estimated"])


def test_a_part_that_is_not_counted_is_pointed_at_within_the_count():
    finding, *_ = result_of(variant("counts-without-tools"), "count-tools", "ga").findings
    assert finding.cause == "endpoint.count.prompt-lost:tools"
    assert finding.sent_at.startswith("/generateContentRequest/tools/0")


def test_an_instruction_beside_the_contents_of_a_count_is_found():
    async def gateway(call, _):
        wrapped = json.loads(call.body)["generateContentRequest"]
        del wrapped["model"]
        return as_json((await side_call(call, "POST", "/v1beta/models/m:countTokens", json=wrapped)).json())

    assert rules(result_of(gateway, "count-instruction", "gg")) == {"endpoint.count.request-invalid"}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"messages": [{"role": "user", "content": "Hello"}], "tools": []}, "endpoint.count.prompt-lost:conversation"),
        ({"tools": [{"type": "function", "function": {"name": "f"}}]}, "endpoint.count.request-invalid:prompt"),
    ],
)
def test_one_bug_in_a_count_is_one_cause(change, cause):
    async def gateway(call, send):
        return await send(replace(call, body=json.dumps(json.loads(call.body) | change).encode()))

    assert {finding.cause for finding in result_of(gateway, "count-history", "aa").findings} == {cause}


@pytest.mark.parametrize("tokens", ["29", -1, 2.5, True, None])
def test_a_count_is_a_whole_number(tokens):
    async def gateway(call, _):
        return count_response(call.protocol, tokens)

    assert rules(result_of(gateway, "count-text", "ac")) == {"endpoint.count.unreadable"}


@pytest.mark.parametrize(
    ("path", "headers", "members"),
    [
        ("/v1/models", {"authorization": "Bearer k"}, {"object", "data"}),
        ("/v1/models", {"anthropic-version": "2023-06-01"}, {"data", "has_more", "first_id", "last_id"}),
        ("/v1/models?key=k", {}, {"models"}),
        ("/v1beta/models", {}, {"models"}),
        ("/v1beta/openai/models", {"authorization": "Bearer k"}, {"object", "data"}),
        ("/v1/models/m", {}, {"id", "object", "created", "owned_by"}),
        ("/models", {"authorization": "Bearer k"}, {"error"}),
    ],
)
def test_the_upstream_lists_models_in_the_shape_of_the_vendor_that_is_asked(path, headers, members):
    async def ask():
        async with serving() as upstream, open_client() as client:
            return await client.get(upstream.url + path, headers=headers)

    assert asyncio.run(ask()).json().keys() == members


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"clients": ["gemini"]}, "has no stream"),
        ({"clients": ["openai-chat"], "modes": ["json"]}, "only a client of .* can make the call `count`"),
        ({"clients": ["gemini"], "modes": ["json"], "script": {"crowd": 2}}, "takes no `script`"),
    ],
)
def test_a_side_call_that_cannot_be_made_is_refused(tmp_path, members, message):
    case = {"why": "Why.", "call": "count", "request": {}, "answer": {}} | members
    (tmp_path / "case.json").write_text(json.dumps(case))
    with pytest.raises(SetupError, match=message):
        load_corpus(tmp_path)
