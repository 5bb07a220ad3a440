"""The table of models: its names, its facts against real traffic, and what the judge makes of them."""

import json

import pytest

from nyro_conformance.exchange import Exchange, Reply, Request, UpstreamCall
from nyro_conformance.harness.client.requests import ask
from nyro_conformance.judge.request.model_forms import model_of, refused_by
from nyro_conformance.judge.request.views import read_request
from nyro_conformance.judge.verdict import judge
from nyro_conformance.protocols.registry import specs
from nyro_conformance.reference.messages import Call
from nyro_conformance.reference.translation import translate
from nyro_conformance.traffic.entries import Found
from nyro_conformance.traffic.linting import lint
from nyro_conformance.traffic.recorders import from_record
from nyro_conformance.traffic.secrets import Secrets
from nyro_ir.models import find_model
from nyro_ir.protocol import ANTHROPIC, CHAT, GEMINI
from tests.conformance.judge.in_process import check_of, exchange_of


@pytest.mark.parametrize(
    ("protocol", "name", "known_as"),
    [
        (CHAT, "gpt-5-mini-2025-08-07", "gpt-5-mini"),
        (CHAT, "openrouter/openai/GPT-5.2", "gpt-5.2"),
        (CHAT, "openai:gpt-4.1", "gpt-4.1"),
        (ANTHROPIC, "us.anthropic.claude-sonnet-4-5-20250929-v1:0", "claude-sonnet-4-5"),
        (ANTHROPIC, "claude-opus-4-1@20250805", "claude-opus-4-1"),
        (ANTHROPIC, "claude-sonnet-4-20250514", "claude-sonnet-4"),
        (ANTHROPIC, "anthropic/claude-opus-4.8", "claude-opus-4-8"),
        (GEMINI, "models/gemini-2.5-pro-preview-03-25", "gemini-2.5-pro"),
        (GEMINI, "gemini-2.5-flash-preview-tts", ""),
        (CHAT, "gpt-5-chat-latest", ""),
        (CHAT, "my-gpt-5-mini", ""),
        (CHAT, "claude-opus-4-8", ""),
        (CHAT, None, ""),
    ],
)
def test_a_model_is_known_by_its_name_in_its_vendors_protocols(protocol, name, known_as):
    assert find_model(protocol, name).name == known_as


def test_the_fifth_generation_of_claude_is_not_four_and_a_half():
    assert "budget" in find_model(ANTHROPIC, "claude-opus-5").refuses
    assert "budget" not in find_model(ANTHROPIC, "claude-opus-4-5").refuses


def test_the_reference_gateways_own_models_are_unknown():
    assert {find_model(spec.protocol, spec.endpoints.unlisted_model).name for spec in specs()} == {""}


def test_the_table_refuses_no_request_that_a_vendor_accepted(recordings):
    known, refused = 0, []
    for each in recordings:
        if each["first_party"] and each["request"] and (each["response"] or {}).get("status") == 200:
            view = read_request(each["protocol"], from_record(each).request)
            known += bool(model_of(view).name)
            refused += [(each["id"], one.what) for one in refused_by(model_of(view), view)]
    assert known > 1000
    assert refused == []


@pytest.mark.parametrize(("status", "rules"), [(None, ["api.model.key"]), (400, ["api.model.key"]), (200, [])])
def test_lint_holds_a_request_to_its_model_unless_the_host_accepted_it(status, rules):
    body = {"model": "openai/gpt-5-mini", "messages": [{"role": "user", "content": "Hi."}], "max_tokens": 9}
    record = {"request": {"path": "/v1/chat/completions", "headers": {}, "body": body}}
    if status:
        record["response"] = {"status": status, "headers": {}, "body": "{}"}
    result = lint(Found("one", from_record(record)), Secrets())
    assert [one.rule for one in result.findings if one.rule.startswith("api.model.")] == rules
    assert any("max_completion_tokens" in note for note in result.notes) == (status == 200)


def verdict_of(case, route, model, edit=lambda body: None):
    check = check_of(case, route)

    async def gateway(call, send):
        request, _ = ask(check, f"{check.route.upstream}/{model}", "", "")

        async def edited(outgoing):
            body = json.loads(outgoing.body)
            edit(body)
            return await send(Call(outgoing.protocol, outgoing.path, outgoing.headers, json.dumps(body).encode()))

        return await translate(Call(call.protocol, request.path, request.headers, request.body), edited)

    return judge(check, exchange_of(check, gateway))


@pytest.mark.parametrize(
    ("case", "route", "model"),
    [
        ("settings/temperature-zero", "ac", "gpt-5-mini"),
        ("settings/temperature-and-top-p", "ca", "claude-sonnet-4-5"),
        ("settings/negative-penalties", "cg", "gemini-3-flash-preview"),
    ],
)
def test_a_setting_that_the_model_refuses_may_be_dropped(case, route, model):
    verdict = verdict_of(case, route, model)
    assert (verdict.findings, "model-refuses" in verdict.tolerances) == ([], True)


@pytest.mark.parametrize(("edit", "is_lowered"), [({}, True), ({"max_completion_tokens": 48000}, False)])
def test_a_token_limit_beyond_the_model_may_be_lowered_or_passed_on(edit, is_lowered):
    verdict = verdict_of("settings/large-token-limit", "ac", "gpt-4o", lambda body: body.update(edit))
    assert (verdict.findings, "model-refuses" in verdict.tolerances) == ([], is_lowered)


@pytest.mark.parametrize("route", ["ca", "cb"])
def test_the_encoders_keep_the_most_thinking_within_the_models_limit(route):
    assert verdict_of("reasoning/effort-xhigh", route, "claude-sonnet-4-5").findings == []


@pytest.mark.parametrize(
    ("route", "model", "default"),
    [
        ("ar", "gpt-5-mini", {"reasoning": {"effort": "medium"}}),
        ("ar", "gpt-5.4", {"top_p": 0.98}),
        ("ca", "claude-opus-4-6", {"output_config": {"effort": "high"}}),
        ("cg", "gemini-3-flash-preview", {"generationConfig": {"thinkingConfig": {"thinkingLevel": "HIGH"}}}),
        ("cg", "gemini-2.5-flash", {"generationConfig": {"thinkingConfig": {"thinkingBudget": -1}}}),
    ],
)
def test_a_default_may_be_spelt_out_only_for_the_model_that_has_it(route, model, default):
    verdict = verdict_of("text/hello", route, model, lambda body: body.update(default))
    assert (verdict.findings, "model-default" in verdict.tolerances) == ([], True)
    (finding,) = verdict_of("text/hello", route, "another", lambda body: body.update(default)).findings
    assert finding.change == "invented"


@pytest.mark.parametrize(
    ("model", "declined", "rules"),
    [("gpt-5-mini", True, []), ("gpt-5.2", False, ["gateway.refused"]), ("x", True, ["gateway.unsupported-setting"])],
)
def test_a_refusal_by_name_is_held_against_the_model_that_the_route_reached_before(model, declined, rules):
    check = check_of("settings/temperature-zero", "cc")
    request, _ = ask(check, "an-alias", "", "")
    error = {"message": "temperature is not supported", "type": "invalid_request_error", "param": None, "code": None}
    reply = Reply(400, {"content-type": "application/json"}, json.dumps({"error": error}).encode())
    earlier = Request(request.path, {}, json.dumps({"model": model, "messages": []}).encode())
    verdict = judge(check, Exchange(request, reply, earlier_call=UpstreamCall(CHAT, earlier, Reply(200))))
    assert (verdict.declined, [finding.rule for finding in verdict.findings]) == (declined, rules)


@pytest.mark.parametrize(("model", "rules"), [("gpt-5.2", []), ("gpt-5.5", ["request.reasoning.lost"])])
def test_the_effort_none_may_be_left_out_only_where_it_is_the_default(model, rules):
    verdict = verdict_of("reasoning/off", "cc", model, lambda body: body.pop("reasoning_effort"))
    assert [finding.rule for finding in verdict.findings] == rules
