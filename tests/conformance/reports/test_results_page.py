import re

import pytest
from msgspec.structs import replace

from nyro_conformance.reports.results_page import render_results
from nyro_conformance.reports.results_page.shares import percentage
from nyro_conformance.results import Scope
from nyro_conformance.rules import SHOULD
from tests.conformance.reports.sample import agents_run, check, hostile, report_of

LOST = "request.text.lost"
SHARED, OTHER = "anthropic:gemini", "anthropic:openai-chat"


def streamed(*arguments, **options):
    return replace(check(*arguments, **options), mode="stream")


def wide():
    results = [streamed("text/hello"), streamed("tools/one-call", LOST), streamed("tools/rare", LOST)]
    results += [streamed(case, LOST, route=OTHER) for case in ("text/hello", "tools/one-call")]
    return report_of(*results, target="wide", target_version="2.0", version="0.1", date="2026-05-14T09:30:00Z")


def narrow():
    results = [streamed("text/hello"), streamed("tools/one-call"), streamed("tools/rare", outcome="unsupported")]
    return report_of(*results, streamed("text/hello", route=OTHER, outcome="unsupported"), target="narrow")


def rows(page, heading):
    """The cells of the first table under a heading."""
    table = re.search(r"(^\|.*\n)+", page.partition(f"# {heading}\n")[2], re.MULTILINE)[0]
    return [line[2:-2].split(" | ") for line in table.splitlines() if "---" not in line]


def test_it_names_each_version_and_says_when_ours_differ():
    page = render_results([narrow(), wide()])
    assert rows(page, "What was run")[1:] == [
        ["wide", "2.0", "anthropic → openai-chat, gemini", "0.1", "2026-05-14"],
        ["narrow", "not saved", "anthropic → gemini", "not saved", "not saved"],
    ]
    assert "not all judged by one version" in page


def test_a_row_counts_only_the_checks_that_its_gateways_share():
    page = render_results([narrow(), wide()])
    assert rows(page, "Route by gateway")[1:] == [
        ["anthropic → openai-chat", "2", "100%", "-"],
        ["anthropic → gemini", "2", "50%", "0%"],
    ]
    assert rows(page, "Routes: anthropic → openai-chat, gemini") == [
        ["Feature", "Checks", "wide"],
        ["text", "2", "50%"],
        ["tools", "3", "100%"],
    ]
    assert rows(page, "Routes: anthropic → gemini")[1:] == [["text", "1", "0%", "0%"], ["tools", "1", "100%", "0%"]]


def test_a_gateway_that_judged_little_does_not_shrink_the_row():
    few = report_of(streamed("tools/one-call"), target="few")
    assert rows(render_results([wide(), few]), "Route by gateway")[2] == ["anthropic → gemini", "3", "67%", "-"]


def test_known_failures_and_strictness_change_no_figure():
    excused = report_of(check("text/a", LOST, outcome="known", known="Later."), check("text/b"), target="a")
    lesser = check("text/b", LOST, level=SHOULD, outcome="fail")
    strict = report_of(check("text/a", LOST), lesser, target="b", strict=True)
    assert rows(render_results([excused, strict]), "Route by gateway")[1][2:] == ["50%", "50%"]


def test_rounding_never_gives_none_or_all():
    assert [percentage(failing, 1000) for failing in (0, 1, 999, 1000)] == ["0%", "1%", "99%", "100%"]


def test_real_runs_take_the_place_of_the_profile_and_are_in_no_share():
    page = render_results([wide(), narrow(), replace(agents_run(), target="wide")])
    assert rows(page, "Claude Code") == [
        ["Gateway", "From", "openai-chat", "gemini"],
        ["wide", "real runs", "-", "a result missing"],
        ["wide", "profile", "fails in text, tools", "-"],
        ["narrow", "profile", "-", "passes"],
    ]
    assert rows(page, "Route by gateway") == rows(render_results([wide(), narrow()]), "Route by gateway")
    assert "Not checked: " in page


def test_causes_are_those_of_the_corpus_and_name_the_real_agents_that_they_stop():
    real = replace(agents_run(), target="wide")
    real.results[0].findings = [replace(real.results[0].findings[0], cause=LOST)]
    real.results[1].findings = [replace(real.results[1].findings[0], cause="request.text.changed")]
    ((*_, agents, cause),) = rows(render_results([wide(), real]), "wide")[1:]
    assert (agents, cause) == ("affects Claude Code; stops claude-code (a result missing)", f"`{LOST}`")


def test_a_narrowed_run_does_not_pass_a_whole_profile():
    page = render_results([replace(narrow(), scopes=[Scope(4, cases=("t*",))])])
    assert rows(page, "Claude Code")[1][2] == "passes the part that was checked"
    assert "Only some checks were asked for, with --case." in page


def test_text_from_a_report_stays_text():
    report = hostile()
    report.results[0].route = f"{report.target}:{report.target}"
    page = render_results([replace(report, target_version=report.target), wide()])
    outside_code = re.sub(r"(`+)(?!`).+?(?<!`)\1(?!`)", "", page)
    assert "onerror" in page
    assert not re.search(r"onerror|@octocat|\]\(|^# |[\x00\x1b]", outside_code, re.MULTILINE)


def test_into_replaces_only_what_is_between_the_marks(cli, saved, tmp_path):
    page = tmp_path / "results.md"
    page.write_bytes(b"Before\r\n<!-- results -->\r\nold\r\n<!-- /results -->\r\nAfter\r\n")
    report = saved(replace(wide(), target="<!-- /results -->"))
    printed = cli("results", report).out
    for _ in range(2):
        assert cli("results", report, "--into", page).status == 0
        expected = f"Before\n<!-- results -->\n\n{printed}\n<!-- /results -->\nAfter\n"
        assert page.read_bytes() == expected.replace("\n", "\r\n").encode()


def test_a_file_without_the_marks_is_left_alone(cli, saved, tmp_path):
    (tmp_path / "notes.md").write_text("Mine")
    ran = cli("results", saved(wide()), "--into", tmp_path / "notes.md")
    assert (ran.status, (tmp_path / "notes.md").read_text()) == (2, "Mine")
    assert "<!-- results -->" in ran.err


@pytest.mark.parametrize(
    ("change", "words"),
    [({"target_version": "2.1"}, "versions 2.0 and 2.1"), ({"scopes": [Scope(5, profiles=("codex",))]}, "--profile")],
)
def test_unlike_runs_are_refused(cli, saved, change, words):
    ran = cli("results", saved(wide()), saved(replace(wide(), **change), "other.json"))
    assert ran.status == 2
    assert words in ran.err
