"""What was not checked is said, and fails the run unless the target or the user left it out."""

import json
import re
from collections import Counter

import pytest

from nyro_conformance.corpus.selection import expand, shard_numbers
from nyro_conformance.location import GOLDEN
from tests.conformance.conftest import golden_cases
from tests.conformance.own_library import IN_PROCESS

HELLO = ("--case", "text/hello")
CHAT, GEMINI = "openai-chat:openai-chat", "gemini:gemini"
BOTH = ("--route", "openai-chat:*-chat", "--route", "g*:gemini")
"""As globs, so that neither route is asked for by name."""


def outcomes(path):
    return {result["route"]: result["outcome"] for result in json.loads(path.read_text())["results"]}


@pytest.mark.parametrize(("status", "outcome"), [(404, "unsupported"), (501, "unsupported"), (500, "error")])
def test_only_a_clean_refusal_makes_a_route_unsupported(nyro, relays, tmp_path, status, outcome):
    target = relays.target(f"gemini={status}", routes=[])
    done = nyro("run", "--target", target, *HELLO, *BOTH, "--json", tmp_path / "r.json")
    assert outcomes(tmp_path / "r.json") == {CHAT: "pass", GEMINI: outcome}
    assert done.status == (2 if outcome == "error" else 0)


def test_the_routes_line_of_an_error_makes_the_run_pass(nyro, relays):
    done = nyro("run", "--target", relays.target(routes=[]), *HELLO)
    assert done.status == 2
    routes = json.loads(re.search(r"routes = (\[.*\])", done.out)[1])
    assert len(routes) == 4
    assert nyro("run", "--target", relays.target(routes=routes), *HELLO).status == 0


@pytest.mark.parametrize("command", [("run", *HELLO), ("probe",), ("fuzz", "--examples", 1)])
@pytest.mark.parametrize(("routes", "options"), [([CHAT, GEMINI], BOTH), ([], ("--route", CHAT, "--route", GEMINI))])
def test_a_route_that_is_named_must_work(nyro, relays, command, routes, options):
    done = nyro(*command, "--target", relays.target("gemini=404", routes=routes), *options)
    assert (done.status, "It must work" in done.out) == (2, True)


def test_a_known_failures_file_remembers_the_routes_that_worked(nyro, relays, tmp_path):
    known = tmp_path / "known.toml"

    def run(fault):
        target = relays.target(fault, routes=[])
        return nyro("run", "--target", target, *HELLO, *BOTH, "--known", known, "--update-known")

    assert run("").status == 0
    before = known.read_text() + '\n[[known]]\nrule = "request.text.lost"\nreason = "Soon."\nroute = "gemini:gem*"\n'
    known.write_text(before)
    done = run("gemini=404")
    assert (done.status, "known-failures file says" in done.out, known.read_text()) == (2, True, before)


@pytest.mark.parametrize("status", [400, 401, 429])
def test_a_documented_field_is_never_declined_on_a_native_route(nyro, relays, status):
    selection = ("--route", "anthropic:anthropic", "--case", "media/image-url")
    done = nyro("run", "--target", relays.target(f"images={status}"), *selection)
    assert (done.status, "gateway.refused" in done.out) == (1, True)


def saved(path, *outcomes):
    results = [
        {"case": f"text/{number}", "route": CHAT, "mode": "json", "outcome": outcome, "findings": []}
        for number, outcome in enumerate(outcomes)
    ]
    path.write_text(json.dumps({"target": "t", "results": results}))
    return path


@pytest.mark.parametrize(
    ("before", "after", "status"),
    [("pass", "declined", 1), ("error", "error", 2), ("error", "fail", 2), ("error", "pass", 0)],
)
def test_diff_is_green_only_if_nothing_can_have_broken(nyro, tmp_path, before, after, status):
    paths = saved(tmp_path / "a.json", "pass", before), saved(tmp_path / "b.json", "pass", after)
    assert nyro("diff", *paths).status == status


def test_a_missing_shard_is_named_by_report_and_by_diff(nyro, tmp_path):
    shards = [tmp_path / f"{number}.json" for number in (1, 2, 3)]
    for number, path in enumerate(shards, 1):
        done = nyro("run", *IN_PROCESS, *HELLO, "--shard", f"{number}/3", "--json", path)
        assert (done.status, f"--case, --shard {number}/3" in done.out) == (0, True)
    whole, part, junit = (tmp_path / name for name in ("whole.json", "part.json", "junit.xml"))
    assert nyro("report", *shards, "--json", whole).status == 0
    done = nyro("report", shards[0], shards[2], shards[2], "--json", part, "--junit", junit)
    assert (done.status, "shard 2/3" in done.err, 'errors="1"' in junit.read_text()) == (2, True, True)
    assert nyro("report", part, shards[1]).status == 0
    assert nyro("report", shards[0], whole).status == 0
    assert nyro("report", part, "--known", tmp_path / "k.toml", "--update-known").status == 2
    assert not (tmp_path / "k.toml").exists()
    done = nyro("diff", whole, part)
    assert (done.status, "shard 2/3" in done.out) == (2, True)


@pytest.mark.parametrize("count", [2, 4, 16])
def test_each_shard_has_its_share_of_each_route(count):
    numbers = shard_numbers(golden_cases(), count)
    sizes = Counter((str(check.route), numbers[check.key[:2]]) for check in expand(golden_cases()))
    for route in {route for route, _ in sizes}:
        shares = [sizes[route, number] for number in range(1, count + 1)]
        assert max(shares) - min(shares) <= 6


def test_narrowing_a_run_moves_no_check_to_another_shard(nyro, tmp_path):
    def keys(*options):
        nyro("run", *IN_PROCESS, *options, "--shard", "2/3", "--mode", "json", "--json", tmp_path / "r.json")
        return {(one["case"], one["route"]) for one in json.loads((tmp_path / "r.json").read_text())["results"]}

    narrow = keys(*HELLO, "--route", "*:gemini")
    wide = keys(*HELLO, "--case", "history/one-result")
    assert narrow == {(case, route) for case, route in wide if case == HELLO[1] and route.endswith(":gemini")} != set()


def test_a_case_with_a_false_witness_is_refused(nyro, tmp_path):
    case = json.loads((GOLDEN / "cases/text/hello/case.json").read_text())
    case["witnesses"] = [{"file": "anthropic.request.json", "pointer": "/messages/0/role", "value": "system"}]
    (tmp_path / "case.json").write_text(json.dumps(case))
    done = nyro("run", "--corpus", tmp_path, "--case", tmp_path.name)
    assert (done.status, "a witness is false" in done.err, "/messages/0/role" in done.err) == (2, True, True)


@pytest.mark.parametrize(("options", "status"), [((), 2), (("--budget", 3), 0)])
def test_fuzz_says_what_it_had_no_time_for(nyro, monkeypatch, options, status):
    monkeypatch.setattr("nyro_conformance.cli.fuzz._BUDGET", 3)
    monkeypatch.setattr("nyro_conformance.fuzzing.campaign._BATCH", 1)
    done = nyro("fuzz", "--route", CHAT, "--examples", 100_000, *options)
    assert (done.status, "examples unsent" in done.out) == (status, True)
