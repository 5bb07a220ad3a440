"""The command, against relays that damage some values and against ones that damage none."""

import json

import pytest

from nyro_conformance.corpus.folders import load_corpus
from nyro_conformance.pointers import nodes
from nyro_ir import to_json

ANTHROPIC = "anthropic:anthropic"


def target(name):
    return f"python:tests.conformance.fuzzing.damage:{name}"


@pytest.fixture
def fuzz(nyro, tmp_path):
    def run(name, *more, examples=24, route=ANTHROPIC, folder="found"):
        report = tmp_path / "report.json"
        options = ["--route", route, "--examples", examples, "--save", tmp_path / folder, "--json", report]
        finished = nyro("fuzz", "--target", name, *options, *more)
        finished.results = json.loads(report.read_text())["results"] if report.exists() else None
        finished.cases = load_corpus(tmp_path / folder) if any((tmp_path / folder).glob("*")) else []
        return finished

    return run


def failures(results):
    return {
        (one["case"], one["mode"], f["rule"]) for one in results if one["outcome"] == "fail" for f in one["findings"]
    }


def values(golden):
    return [value for part in (golden.case.request, golden.case.answer) for _, value in nodes(to_json(part))]


def test_the_reference_gateway_has_no_finding_on_any_route(fuzz):
    finished = fuzz("reference", "--strict", examples=3, route="*")
    assert (finished.status, finished.cases) == (0, [])
    assert [one["outcome"] for one in finished.results] == ["pass"] * 25 * 3 * 2


def test_a_plain_relay_has_no_finding_and_its_other_routes_are_unsupported(fuzz, relays):
    finished = fuzz(relays.target(), "--strict", examples=20, route="gemini:*")
    outcomes = {(one["route"] == "gemini:gemini", one["outcome"]) for one in finished.results}
    assert (finished.status, outcomes) == (0, {(True, "pass"), (False, "unsupported")})


@pytest.mark.parametrize(
    ("name", "route", "is_culprit"),
    [
        (
            "SEPARATOR_ANSWERED",
            "gemini:gemini",
            lambda value: type(value) is str and "\u2028" in value and len(value) < 3,
        ),
        (
            "PROTO_ASKED",
            "openai-responses:openai-responses",
            lambda value: type(value) is dict and "__proto__" in value,
        ),
        ("DOUBLES_ANSWERED", "openai-chat:openai-chat", lambda value: type(value) is int and abs(value) > 2**53),
    ],
)
def test_a_fault_of_some_values_is_shrunk_to_one_of_them(fuzz, name, route, is_culprit):
    finished = fuzz(target(name), route=route)
    assert finished.status == 1
    assert finished.cases
    for golden in finished.cases:
        assert sum(map(is_culprit, values(golden))) == 1
        assert len(values(golden)) < 70


def test_run_replays_the_saved_cases_with_the_same_rules(fuzz, nyro, tmp_path):
    found = fuzz(target("ASTRAL_ASKED"), examples=1)
    again = tmp_path / "again.json"
    selection = ["--corpus", tmp_path / "found", "--case", "fuzz/*", "--json", again]
    assert nyro("run", "--target", target("ASTRAL_ASKED"), *selection).status == 1
    assert failures(json.loads(again.read_text())["results"]) == failures(found.results)
    rules = {rule for _, _, rule in failures(found.results)}
    assert {"request.text.changed", "request.tool-result.changed", "request.tool.schema-changed"} <= rules
    assert f"--corpus {tmp_path / 'found'}" in found.out


def test_a_seed_gives_the_same_cases_each_time(fuzz):
    one, other = (fuzz(target("DOUBLES_ANSWERED"), "--seed", 5, examples=4, folder=name) for name in "ab")
    assert one.cases
    assert one.cases == other.cases


def test_neither_a_constant_fault_nor_a_fault_of_the_same_rule_hides_another(fuzz):
    cases = fuzz(target("THREE_FAULTS")).cases
    texts = {golden.case.answer.content[0].text for golden in cases if golden.id.startswith("fuzz/response.text.")}
    assert any("\0" in text for text in texts)
    assert any(max(text) > "\uffff" for text in texts)
    assert sum(golden.id.startswith("fuzz/response.usage.") for golden in cases) == 1


@pytest.mark.parametrize(("route", "status"), [(ANTHROPIC, 0), ("gemini:*", 1)])
def test_a_known_failure_holds_on_its_routes_whichever_cases_it_lists(fuzz, tmp_path, route, status):
    known = tmp_path / "known.toml"
    entry = f'rule = "response.tool-call.arguments-changed"\ncase = "values/large-integers"\nroute = "{route}"'
    known.write_text(f'[[known]]\n{entry}\nreason = "It is JavaScript."\n')
    finished = fuzz(target("DOUBLES_ANSWERED"), "--known", known, examples=4)
    assert (finished.status, bool(finished.cases)) == (status, bool(status))
    assert ("It is JavaScript." in finished.out) == (status == 0)


def test_the_budget_ends_a_run_that_would_take_hours(fuzz):
    finished = fuzz(target("PLAIN"), "--budget", 1, examples=10**7)
    assert "budget" in finished.out


def test_a_gateway_that_dies_is_no_verdict(fuzz, relays):
    finished = fuzz(relays.target("dies"))
    assert finished.status == 2
    assert "out of memory" in finished.err


@pytest.mark.parametrize(
    ("options", "told"),
    [
        (["--examples", 0], "--examples"),
        (["--route", "nowhere"], "no route matches"),
        (["--save", f"{__file__}/below"], "Not a directory"),
        (["--target", target("PLAIN"), "--route", "gemini:anthropic"], "nothing could be checked"),
    ],
)
def test_bad_usage_is_named(nyro, options, told):
    finished = nyro("fuzz", *options)
    assert finished.status == 2
    assert told in finished.err
