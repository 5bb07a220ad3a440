"""No attempt is forgotten, and none is blamed on the gateway that may have been late through no fault of its own."""

import json
import signal
import subprocess
import time

import pytest

from nyro_conformance.harness.attempts import Attempts
from nyro_conformance.results import Outcome
from nyro_conformance.routes import Mode

CHAT = "openai-chat:openai-chat"


def rules(results):
    return {finding.rule for result in results for finding in result.findings}


@pytest.mark.parametrize("fault", ["garbles-overlap", "garbles-overlap-in-silence", "garbles=5"])
def test_a_check_that_fails_in_company_and_passes_alone_is_a_finding(relays, run_plan, fault):
    results = run_plan(relays.target(fault), ["history/one-*", "tools/one-*", "text/hello"], [CHAT])
    assert "gateway.inconsistent" in rules(results)
    assert Outcome.ERROR not in {result.outcome for result in results}


def test_the_report_has_the_attempt_that_went_wrong(relays, run_plan):
    (result,) = run_plan(relays.target("garbles=2"), ["text/hello"], [CHAT], Mode.JSON)
    assert (result.outcome, len(result.messages), "oops" in result.messages[5].body) == (Outcome.FAIL, 8, True)


def test_a_probe_that_was_garbled_is_not_forgotten(relays, run_plan):
    results = run_plan(relays.target("garbles=0"), ["text/hello"], [CHAT], Mode.JSON)
    assert rules(results) == {"gateway.inconsistent"}


def test_a_gateway_that_serves_one_request_at_a_time_passes(nyro, relays):
    target = relays.target("queues", top="timeout = 1.5")
    cases = [
        word
        for case in ("history/one-result", "tools/one-call", "text/hello", "tools/parallel-calls")
        for word in ("--case", case)
    ]
    done = nyro("run", "--target", target, "--route", CHAT, *cases, "--strict")
    assert (done.status, "lower `concurrency`" in done.out) == (0, True)


def test_what_else_went_wrong_in_a_late_attempt_still_counts(relays, run_plan):
    (result,) = run_plan(relays.target("slips-once", top="timeout = 2"), ["tools/one-call"], [CHAT], Mode.JSON)
    assert (result.outcome, result.repeated, rules([result])) == (Outcome.FAIL, "late", {"request.text.changed"})


def test_a_stall_that_keeps_coming_is_not_tried_alone_each_time(relays, run_plan, monkeypatch):
    alone, sent_alone = Attempts.alone, []
    monkeypatch.setattr(Attempts, "alone", lambda *given: sent_alone.append(given) or alone(*given))
    target = relays.target("never-ends-streams", top="timeout = 1\nconcurrency = 4")
    results = run_plan(target, ["settings/t*", "settings/s*"], [CHAT], Mode.STREAM)
    assert (rules(results), {result.outcome for result in results}) == ({"gateway.timeout"}, {Outcome.FAIL})
    assert len(sent_alone) < len(results)


def test_a_pause_of_the_suite_is_not_put_down_to_the_gateway(program, relays, tmp_path):
    target = relays.target("queues", top="timeout = 2\nconcurrency = 2")
    command = [
        *program,
        "run",
        "--target",
        target,
        "--route",
        CHAT,
        "--case",
        "history/one-*",
        "--json",
        tmp_path / "r",
    ]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while not relays.started() and process.poll() is None:
            time.sleep(0.05)
        time.sleep(0.9)
        process.send_signal(signal.SIGSTOP)
        time.sleep(2.5)
        process.send_signal(signal.SIGCONT)
    assert {result["outcome"] for result in json.loads((tmp_path / "r").read_text())["results"]} == {"pass"}
