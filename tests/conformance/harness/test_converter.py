"""A converter in any language, judged through its lines."""

import json
import sys
from pathlib import Path

import pytest

from nyro_conformance.exceptions import SetupError
from nyro_conformance.results import Outcome

ADAPTER = str(Path(__file__).with_name("adapter.py"))
ROUTE = ["anthropic:gemini"]
STRUCK_AND_SPARED = ["tools/one-call", "usage/cache-read"]


@pytest.fixture
def converter(tmp_path):
    def write(fault="", top="", command=None):
        path = tmp_path / "converter.toml"
        command = [sys.executable, ADAPTER, fault] if command is None else command
        path.write_text(f'name = "adapter"\nconverter = {json.dumps(command)}\n{top}')
        return str(path)

    return write


@pytest.mark.parametrize("fault", ["", "bodies-alone", "windows"])
def test_our_own_codecs_pass_on_sixteen_routes(run_plan, converter, fault):
    cases = ["tools/parallel-calls", "values/large-integers", "values/line-separators", "failures/cut-in-text"]
    cases += ["turns/anthropic-thinking-then-call", "errors/rate-limit"] if not fault else []
    results = run_plan(converter(fault), cases)
    assert len({result.route for result in results}) == 16
    assert [(one.key, one.findings, one.reason) for one in results if one.outcome != Outcome.PASS] == []


def test_bedrock_is_checked_once_the_routes_name_it(run_plan, converter):
    results = run_plan(converter(top='routes = ["bedrock:*", "*:bedrock"]'), ["tools/one-call"])
    assert len({result.route for result in results if result.outcome == Outcome.PASS}) == 9


def test_what_it_does_not_support_is_no_verdict(run_plan, converter):
    plain, streamed = run_plan(converter("no-streams"), ["tools/one-call"], ROUTE)
    assert (plain.outcome, streamed.outcome) == (Outcome.PASS, Outcome.UNSUPPORTED)
    results = run_plan(converter("only-from-anthropic"), ["tools/one-call"])
    assert {one.route.partition(":")[0] for one in results if one.outcome != Outcome.UNSUPPORTED} == {"anthropic"}


def test_a_route_that_it_claims_must_be_supported(run_plan, converter):
    results = run_plan(converter("only-from-anthropic", 'routes = ["gemini:*"]'), ["text/hello"], ["gemini:*"])
    assert {result.outcome for result in results} == {Outcome.ERROR}


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        ("dies", "exited with status 1. panicked, with [hidden]"),
        ("says=converting", "it is not JSON"),
        ("says={}", "it has no `body`"),
        ('says={"body": {}}', "Expected `str | null`, got `object`"),
    ],
)
def test_a_message_that_breaks_it_costs_that_check_alone(run_plan, converter, fault, said):
    target = converter(fault, '[env]\nADAPTER_KEY = "only-for-this-test"')
    struck, spared = run_plan(target, STRUCK_AND_SPARED, ROUTE, "json")
    assert [(finding.rule, said in finding.message) for finding in struck.findings] == [("converter.broken", True)]
    assert spared.outcome == Outcome.PASS


def test_a_hang_costs_a_finding_and_many_end_the_run(run_plan, converter, monkeypatch):
    # It starts in no time, so that the timeout can be short.
    script = (
        """while read -r line; do case $line in *Oslo*) sleep 600;; esac; echo '{"body": "{}", "chunks": []}'; done"""
    )
    target = converter(top="timeout = 1", command=["sh", "-c", script])
    (struck,) = run_plan(target, ["tools/one-call"], ROUTE, "json")
    assert ["wrote no line in 1 s" in finding.message for finding in struck.findings] == [True]
    monkeypatch.setattr("nyro_conformance.harness.converters.program._LOST_TIMEOUTS", 0.5)
    with pytest.raises(SetupError, match="fails too often to go on"):
        run_plan(target, ["tools/one-call"], ROUTE)


@pytest.mark.parametrize(
    ("command", "said"),
    [
        (["sh", "-c", "echo no such module >&2; exit 3"], "gave no first reply: it exited with status 3"),
        (["sh", "-c", "echo Ready; cat"], "a log belongs on standard error): Ready"),
        (["./no-such-program"], "is not on PATH"),
        ([], "`converter` must not be empty"),
    ],
)
def test_one_that_never_works_is_one_message(nyro, converter, command, said):
    done = nyro("run", "--target", converter(command=command), "--case", "text/hello")
    assert (done.status, done.err.count(said), "Traceback" in done.err) == (2, 1, False)


def test_its_bug_report_needs_no_server(nyro, converter):
    done = nyro(
        "show",
        "tools/one-call",
        "--route",
        *ROUTE,
        "--mode",
        "json",
        "--target",
        converter("dies"),
        "--cause",
        "converter.broken",
        "--markdown",
    )
    assert ("panicked" in done.out, "nyro-conformance show" in done.out, "curl" in done.out) == (True, True, False)


def test_it_runs_in_the_folder_of_its_target_file(run_plan, converter, tmp_path):
    (tmp_path / "here.py").write_text(Path(ADAPTER).read_text())
    results = run_plan(converter(command=["${python}", "here.py"]), ["text/hello"], ROUTE)
    assert {result.outcome for result in results} == {Outcome.PASS}


def test_a_gateways_keys_are_mistakes(run_plan, converter):
    with pytest.raises(SetupError, match="unknown field `url`"):
        run_plan(converter(top='url = "http://127.0.0.1:1"'))
