"""The harness against a relay that is none of ours."""

from collections import Counter

import pytest

from nyro_conformance.harness.upstream.playback import play
from nyro_conformance.results import Outcome
from nyro_conformance.routes import Mode
from nyro_ir import Protocol

CHAT = ["openai-chat:openai-chat"]


def rules(results):
    return {finding.rule for result in results for finding in result.findings}


@pytest.mark.parametrize("protocol", Protocol)
def test_a_plain_relay_passes_the_whole_corpus_on_its_own_route(relays, run_plan, protocol):
    """A relay changes nothing, so this also shows that each wire file means what its case says."""
    results = run_plan(relays.target(), routes=[f"{protocol}:{protocol}"], strict=True)
    assert len(results) > 300
    # The scripted upstream refuses a WebSocket, and the relay passes that on.
    expected = {"endpoints/websocket": Outcome.DECLINED}
    wrong = [one for one in results if one.outcome != expected.get(one.case, Outcome.PASS) or one.findings]
    assert [(one.key, one.findings, one.reason) for one in wrong] == []


def test_routes_that_the_target_leaves_out_are_unsupported(relays, run_plan):
    results = run_plan(relays.target(), ["text/hello"], mode=Mode.JSON)
    assert Counter(result.outcome for result in results) == {Outcome.PASS: 5, Outcome.UNSUPPORTED: 20}


def test_a_relay_that_drops_a_tool_result_fails_by_that_rule_alone(relays, run_plan):
    results = run_plan(relays.target("drops-results"), ["history/one-result"], CHAT)
    assert {result.outcome for result in results} == {Outcome.FAIL}
    assert rules(results) == {"request.tool-result.lost"}


@pytest.mark.parametrize(
    ("fault", "rule"),
    [
        ("stalls", "gateway.timeout"),
        ("drips", "gateway.timeout"),
        ("floods", "gateway.body.unusable"),
        ("inflates", "gateway.body.unusable"),
        ("babbles", "gateway.upstream-not-called"),
        ("redirects", "gateway.refused"),
    ],
)
def test_an_abusive_answer_costs_its_own_check_and_no_other(relays, run_plan, fault, rule):
    target = relays.target(fault, top=f"timeout = {3 if rule == 'gateway.timeout' else 60}")
    hello, one_call = run_plan(target, ["text/hello", "tools/one-call"], CHAT, Mode.JSON)
    assert (hello.outcome, one_call.outcome) == (Outcome.PASS, Outcome.FAIL)
    assert rules([one_call]) == {rule}


def test_a_gateway_that_is_ready_before_its_models_is_probed_again(relays, run_plan):
    results = run_plan(relays.target("warms-up"), ["text/hello"], CHAT)
    assert {result.outcome for result in results} == {Outcome.PASS}


def test_a_crash_of_the_scripted_upstream_is_not_put_down_to_the_gateway(relays, run_plan, monkeypatch):
    def crash_on_a_call(golden, *arguments, **options):
        if golden.id == "tools/one-call":
            raise KeyError("ours")
        return play(golden, *arguments, **options)

    monkeypatch.setattr("nyro_conformance.harness.upstream.server.play", crash_on_a_call)
    hello, one_call = run_plan(relays.target(), ["text/hello", "tools/one-call"], CHAT, Mode.JSON)
    assert (hello.outcome, one_call.outcome, one_call.findings) == (Outcome.PASS, Outcome.ERROR, [])
    assert one_call.reason == "the scripted upstream failed: KeyError('ours')"


def test_retries_are_counted_and_are_no_fault(relays, run_plan):
    (result,) = run_plan(relays.target("retries"), ["errors/server"], CHAT, Mode.JSON)
    assert (result.outcome, result.retries) == (Outcome.PASS, 1)


def test_a_cooldown_is_waited_out_and_blamed_on_no_case(relays, run_plan):
    results = run_plan(relays.target("cools-down=0.5"), ["errors/*", "text/hello"], CHAT)
    assert len(results) > 20
    assert {result.outcome for result in results} == {Outcome.PASS}
    assert any(result.repeated == "cooldown" for result in results)


def test_a_cooldown_that_does_not_end_gives_no_verdict(relays, run_plan):
    results = run_plan(relays.target("cools-down=600", top="cooldown_timeout = 0.3"), ["errors/*"], CHAT)
    assert {result.outcome for result in results} == {Outcome.PASS, Outcome.ERROR}
    assert all("cooldown_timeout" in result.reason for result in results if result.outcome == Outcome.ERROR)
