"""What a gateway may keep state by differs from check to check, and findings do not."""

import json
from dataclasses import replace

import pytest

from nyro_conformance.exchange import Request
from nyro_conformance.harness.client.identifiers import Identifiers
from nyro_conformance.harness.upstream.pending import Crowd, PendingCheck
from nyro_conformance.harness.upstream.server import play_pending
from nyro_conformance.pointers import dig
from nyro_conformance.protocols.registry import spec_of
from nyro_conformance.reference.translation import translate
from nyro_conformance.results import Outcome
from nyro_ir import Protocol
from nyro_ir.jsonio import loads
from tests.conformance.harness.small_gateways import editing, exchanges, results
from tests.conformance.judge.in_process import check_of, relay


@pytest.mark.parametrize(
    ("case", "route", "path"),
    [
        ("fields/anthropic-bookkeeping", "aa", ("metadata", "user_id")),
        ("fields/chat-bookkeeping", "cc", ("user",)),
        ("fields/chat-bookkeeping", "cc", ("prompt_cache_key",)),
        ("fields/responses-bookkeeping", "rr", ("safety_identifier",)),
        ("fields/responses-conversation", "rr", ("conversation",)),
        ("fields/responses-previous-response", "rr", ("previous_response_id",)),
    ],
)
def test_an_identifier_in_a_request_is_unique_and_a_finding_shows_the_cases(case, route, path):
    check = check_of(case, route)
    assert len({dig(loads(one.request.body), *path) for one in exchanges(relay, check, check)}) == 2
    first, second = results(editing(lambda body: body.pop(path[0])), check, check)
    assert first.findings == second.findings
    authored = dig(loads(check.golden.files[f"{check.route.client}.request.json"]), *path)
    assert any(json.dumps(authored) in finding.sent for finding in first.findings)


@pytest.mark.parametrize("path", [("id",), ("output", 0, "id"), ("output", 0, "call_id")])
def test_an_identifier_in_an_answer_is_unique(path):
    check = check_of("tools/one-call", "rr")
    assert len({dig(loads(one.reply.body), *path) for one in exchanges(relay, check, check)}) == 2


def test_a_gateway_that_keeps_state_by_user_meets_each_user_once():
    seen = set()

    def gateway(call, send):
        user = loads(call.body)["metadata"]["user_id"]
        known = user in seen
        seen.add(user)
        return translate(replace(call, body=call.body.replace(b"cheese", b"chalk")) if known else call, send)

    checks = [check_of("fields/anthropic-bookkeeping", "aa", mode) for mode in ("json", "stream")]
    assert [result.outcome for result in results(gateway, *checks)] == [Outcome.PASS] * 2


def test_an_error_that_quotes_the_request_gives_the_same_finding_each_time():
    async def gateway(call, send):
        return replace(await translate(replace(call, body=b""), send), body=call.body)

    check = check_of("fields/anthropic-bookkeeping", "aa")
    first, second = results(gateway, check, check)
    assert first.findings == second.findings != []


@pytest.mark.parametrize(
    "value", ['{"session_id":"0199a213-81c0-7800-8aa1-bbab2a035a53"}', "u" * 64, "-", "é", "a@b.org"]
)
def test_a_unique_identifier_keeps_its_form_and_its_limit(value):
    identifiers, body = Identifiers(), {"user": value}
    identifiers.in_request(spec_of(Protocol.OPENAI_CHAT).client, body)
    unique = restored = body["user"]
    for used, authored in identifiers.stand_ins.items():
        restored = restored.replace(used, authored)
    assert unique != restored == value
    assert len(unique) <= max(40, len(value))
    assert unique.endswith('"}') == value.endswith('"}')
    assert unique.partition("@")[2] == value.partition("@")[2]


def test_the_ids_of_a_json_array_that_is_cut_short_are_unique_too():
    golden = check_of("failures/cut-after-call", "gg", "stream").golden
    request = Request("/v1beta/models/m:streamGenerateContent", {}, golden.files["gemini.request.json"])
    played = [play_pending(PendingCheck(golden, Crowd(1), timeout=0), Protocol.GEMINI, request) for _ in range(2)]
    assert not b"".join(played[0].chunks).endswith(b"]")
    assert played[0].payloads()[0]["responseId"] != played[1].payloads()[0]["responseId"]
