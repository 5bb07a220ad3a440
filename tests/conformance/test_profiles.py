"""`--profile`: the checks and findings that matter to one coding agent."""

import json
from fnmatch import fnmatchcase

import pytest
from msgspec.structs import replace

from nyro_conformance.agents.programs import AGENTS
from nyro_conformance.corpus.selection import expand
from nyro_conformance.judge.catalogue import rules_by_id
from nyro_conformance.judge.evidence import present
from nyro_conformance.profiles import profiles
from nyro_conformance.reports.causes import causes_of
from nyro_conformance.reports.wording import reach
from nyro_conformance.results import FORMAT, Outcome, Report, Result
from nyro_conformance.rules import MUST, SHOULD
from tests.golden_corpus import golden_cases

CODEX, CLAUDE_CODE = profiles()["codex"], profiles()["claude-code"]


def result(case, *rules, route="openai-responses:gemini", mode="stream", outcome=None):
    findings = [present(rules_by_id()[rule]("It broke.")) for rule in rules]
    fails = any(finding.level == MUST for finding in findings)
    return Result(case, route, mode, outcome or (Outcome.FAIL if fails else Outcome.PASS), findings)


def test_each_real_agent_has_a_profile_on_its_protocol():
    assert {name: one.client for name, one in profiles().items()} == {
        name: agent.protocol for name, agent in AGENTS.items()
    }


@pytest.mark.parametrize("name", profiles())
def test_each_entry_of_a_profile_has_an_effect(name):
    profile = profiles()[name]
    keys = [check.key for check in expand(golden_cases()) if check.route.client == profile.client]
    cases = {mode: {case for case, _, other in keys if other == mode} for mode in ("stream", "json")}
    for globs, names in (
        (profile.streamed, cases["stream"]),
        (profile.occasional, {key[0] for key in keys if profile.selects(key)}),
        (profile.plain, cases["json"]),
        (profile.requests, cases["json"] - cases["stream"]),
        ([glob.partition(":")[0] for glob in profile.needs], [r.id for r in rules_by_id().values() if r.level != MUST]),
        (
            [glob.partition(":")[0] for glob in profile.survives],
            [r.id for r in rules_by_id().values() if r.level == MUST],
        ),
    ):
        assert [glob for glob in globs if not any(fnmatchcase(one, glob) for one in names)] == []


def test_a_refusal_that_the_protocols_allow_fails_the_agent_that_gets_it():
    graded = CODEX.graded(result("agents/codex-unknown-model", outcome=Outcome.DECLINED), strict=False)
    assert (graded.outcome, [one.rule for one in graded.findings]) == (Outcome.FAIL, ["agent.refused"])


def test_what_an_agent_needs_only_now_and_then_is_told_and_does_not_fail():
    declined = result("agents/codex-compaction", outcome=Outcome.DECLINED)
    assert CODEX.graded(declined, strict=False) == declined
    broken = result("agents/codex-compaction", "response.compaction.missing")
    graded = CODEX.graded(broken, strict=False)
    assert (graded.outcome, graded.findings[0].level) == (Outcome.PASS, SHOULD)
    assert CODEX.graded(broken, strict=True).outcome == Outcome.FAIL


def test_a_lesser_finding_fails_only_the_agent_that_depends_on_it():
    buffered = result("transport/not-buffered", "gateway.buffered")
    assert CODEX.graded(buffered, strict=False).outcome == Outcome.PASS
    assert CLAUDE_CODE.graded(buffered, strict=False).outcome == Outcome.FAIL


def test_a_fault_that_an_agent_survives_does_not_excuse_what_follows_from_it():
    profile = replace(CODEX, survives={"stream.*.deltas-disagree": "It reads whole items."})
    form = result("text/hello", "stream.responses.deltas-disagree")
    assert profile.graded(form, strict=False).outcome == Outcome.PASS
    [lost] = result("text/hello", "response.text.lost").findings
    form.findings.append(replace(lost, cause=form.findings[0].cause))
    assert profile.graded(form, strict=False).outcome == Outcome.FAIL


@pytest.mark.parametrize(
    ("seen", "agents"),
    [
        (result("tools/one-call", "response.tool-call.lost"), ["codex"]),
        (result("tools/one-call", "response.tool-call.lost", mode="json"), []),
        (result("media/wav", "request.media.lost"), []),
        (result("history/long-result", "request.tool-result.lost", mode="json"), ["codex"]),
        (result("history/long-result", "response.text.lost", mode="json"), []),
        (result("opencode/tools/default", "agent.refused", route="openai-chat:gemini"), ["opencode"]),
    ],
)
def test_a_cause_affects_the_agents_that_send_or_read_what_shows_it(seen, agents):
    [cause] = causes_of(Report(FORMAT, "gateway", [seen]))
    assert cause.summary.agents == agents
    assert ("affects" in reach(cause)) == bool(agents)


def test_a_run_has_only_the_checks_of_the_profile(nyro, tmp_path):
    report = tmp_path / "report.json"
    narrowing = ("--case", "text/hello", "--case", "media/wav", "--route", "*:gemini")
    done = nyro("run", "--profile", "Codex", *narrowing, "--json", report, "--target-version", "7.1")
    saved = json.loads(report.read_text())
    assert (done.status, saved["scopes"][0]["profiles"], saved["target_version"]) == (0, ["codex"], "7.1")
    assert [(one["case"], one["route"], one["mode"], "messages" in one) for one in saved["results"]] == [
        ("text/hello", "openai-responses:gemini", "stream", False)
    ]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--profile", "cursor"], "the profiles are claude-code, codex, gemini-cli, opencode"),
        (["--profile", "codex", "--route", "anthropic:*"], "codex speaks openai-responses"),
    ],
)
def test_a_profile_that_selects_nothing_is_bad_usage(nyro, arguments, words):
    done = nyro("run", *arguments)
    assert done.status == 2
    assert words in done.err
