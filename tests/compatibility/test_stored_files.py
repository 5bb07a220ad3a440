"""What a release wrote opens whole. The files beside this one are never regenerated."""

import json
from pathlib import Path

import msgspec
import pytest

import nyro_ir as ir
from nyro_conformance.corpus.folders import generated_files, load_corpus
from nyro_conformance.corpus.selection import expand
from nyro_conformance.harness.gateway.target import load_target
from nyro_conformance.harness.plan import Plan
from nyro_conformance.known import Known
from nyro_conformance.reports.saved import load_report
from nyro_conformance.results import Outcome
from nyro_conformance.routes import Route, all_routes

STORED = Path(__file__).parent / "release-1"
FOUR = ["openai-chat", "openai-responses", "anthropic", "gemini"]
SIXTEEN = {f"{client}:{upstream}" for client in FOUR for upstream in FOUR}


def holds(whole, part):
    if isinstance(part, dict):
        return all(key in whole and holds(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


def stored(name):
    return json.loads((STORED / name).read_text())


def test_a_case_that_names_no_protocols_means_the_first_four():
    fuzzed, own = load_corpus(STORED / "corpus")
    assert {str(check.route) for check in expand([own])} == SIXTEEN
    assert {str(check.route) for check in expand([fuzzed])} == {"anthropic:gemini"}


def test_a_target_that_names_no_routes_means_the_first_sixteen():
    target = load_target(str(STORED / "target.toml"))
    assert {str(route) for route in all_routes() if target.lacks(route) is None} == SIXTEEN
    later = Route("a-later-protocol", ir.Protocol.GEMINI)
    assert msgspec.structs.replace(target, routes=["*:gemini"]).lacks(later)
    assert msgspec.structs.replace(target, routes=["a-later-protocol:*"]).lacks(later) is None


def test_the_manifest_keeps_its_members():
    corpus = STORED / "corpus"
    written = generated_files(corpus, ["2026-05-14"])[corpus / "manifest.json"]
    assert holds(json.loads(written), stored("manifest.json"))


def test_a_report_opens_whole():
    report = load_report(STORED / "report.json")
    assert holds(json.loads(msgspec.json.encode(report)), stored("report.json"))
    assert report.exit_status() == 0


@pytest.mark.parametrize("is_migrated", [False, True])
def test_known_failures_excuse_what_they_did(is_migrated):
    known = Known.load(STORED / "known.toml")
    if is_migrated:
        results = load_report(STORED / "report.json").results
        for result in results:
            result.findings = [msgspec.structs.replace(one, cause=one.rule) for one in result.findings]
        known = known.updated(results, [], strict=False)
        assert [word in known.text for word in ("format = 2", "cause = ", "Not mended")] == [True, True, False]
    excused = [one for one in load_report(STORED / "report.json").results if one.outcome == Outcome.KNOWN]
    assert excused
    for result in excused:
        findings = [msgspec.structs.replace(finding, known=None) for finding in result.findings]
        failing = msgspec.structs.replace(result, outcome=Outcome.FAIL, findings=findings)
        assert known.excuse(failing, strict=False).outcome == Outcome.KNOWN
        assert is_migrated or known.excuse(failing, strict=False) == result


@pytest.mark.parametrize(
    ("kind", "name", "encode"),
    [(ir.AiRequest, "request", ir.encode_request), (ir.AiResponse, "response", ir.encode_response)],
)
def test_ir_json_gives_the_wire_that_it_came_from(kind, name, encode):
    document = ir.from_json(kind, stored(f"{name}.ir.json"))
    assert encode("anthropic", document).body == stored(f"anthropic.{name}.json")


def test_an_error_as_ir_json_keeps_its_meaning():
    error = ir.from_json(ir.AiError, stored("error.ir.json"))
    assert (error.kind, error.message, error.retry_after) == ("rate_limit_error", "Slow down.", 7)


def test_a_target_file_has_no_check_of_a_later_protocol_until_it_or_the_run_names_it(tmp_path):
    def routes(text, *globs):
        (tmp_path / "target.toml").write_text(text)
        return set(map(str, Plan(str(tmp_path / "target.toml"), routes=globs).chosen_routes))

    old = (STORED / "target.toml").read_text()
    assert routes(old) == routes(old, "*:*") == SIXTEEN
    assert routes(old, "gemini:bedrock") == {"gemini:bedrock"}
    assert "gemini:bedrock" in routes(f'{old}\n[upstreams.bedrock]\nmodel = "m"')
