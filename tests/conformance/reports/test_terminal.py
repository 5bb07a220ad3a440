import re
from functools import partial
from pathlib import Path

import pytest

from nyro_conformance.reports.detail import print_check
from nyro_conformance.reports.terminal import print_comparison, print_report
from nyro_conformance.results import KnownFailure, Scope
from tests.conformance.reports.sample import check, hostile, printed, report_of, rival, sample


def test_report(text_snapshot):
    assert printed(print_report, sample()) == text_snapshot


def test_comparison(text_snapshot):
    assert printed(print_comparison, [sample(), rival()]) == text_snapshot


def test_a_replay_line_is_never_wrapped():
    assert "--route anthropic:anthropic --target toy.toml\n" in printed(print_report, sample(), width=40)


@pytest.mark.parametrize(("environment", "is_coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_a_terminal_gets_colour_unless_it_asks_for_none(environment, is_coloured):
    text = printed(print_report, sample(), force_terminal=True, color_system="standard", _environ=environment)
    assert bool(re.search(r"\x1b\[(\d+;)*3\dm", text)) == is_coloured


def test_text_from_a_gateway_cannot_steer_the_terminal():
    report = hostile()
    text = printed(print_report, report) + printed(print_comparison, [report, rival()])
    text += "".join(printed(print_check, result) for result in report.results)
    assert text.replace("\n", "").isprintable()
    assert r"[bold]x[/] \x1b[2J\x00\ud800" in text


def test_known_findings_take_one_line_for_each_cause():
    known = [check(f"a/{number}", "r.lost", outcome="known", known="Later.") for number in range(50)]
    assert "\n\nKNOWN r.lost   50 checks on 1 route: Later.\n\n1 cause" in printed(print_report, report_of(*known))


@pytest.mark.parametrize(
    ("outcome", "verdict"), [("pass", "PASSED"), ("known", "PASSED"), ("fail", "FAILED"), ("error", "INCOMPLETE")]
)
def test_the_verdict_comes_first(outcome, verdict):
    report = report_of(check("a/x"), check("a/y", outcome=outcome), scopes=[Scope(2, cases=("a/*",))])
    text = printed(print_report, report)
    assert text.startswith(f"{verdict} toy   ")
    assert text.index("Only some checks were asked for, with --case") < text.index("client")


def test_a_known_cause_on_another_route_says_where_it_is_new():
    known = check("a/x", "r.lost", outcome="known", known="Later.")
    text = printed(print_report, report_of(known, check("a/x", "r.lost", route="gemini:gemini")))
    assert "new in    1 check on gemini:gemini; it is known in the others" in text


@pytest.mark.parametrize(("route", "is_told"), [("anthropic:gemini", True), ("gemini:*", False)])
def test_a_cause_that_a_mended_one_may_have_hidden_says_so(route, is_told):
    stale = [KnownFailure("gateway.refused", "", route=route, cause="gateway.refused:400")]
    text = printed(print_report, report_of(check("a/x", "request.text.lost"), stale=stale))
    assert ("hidden by gateway.refused:400" in text) == is_told


def test_a_run_that_judged_nothing_says_so():
    assert "Nothing could be checked." in printed(print_report, report_of(check("a/x", outcome="unsupported")))


def test_a_long_report_has_ten_causes_and_the_way_to_the_rest():
    report = report_of(*(check(f"a/{number}", f"stream.r{number}") for number in range(60)))
    text = printed(partial(print_report, saved=Path("my run.json")), report)
    assert (text.count("FAIL Bug"), len(text.splitlines()) < 80) == (10, True)
    assert "nyro-conformance show --cause stream.r0 --report 'my run.json'\n" in text
    assert "nyro-conformance report 'my run.json' --all-causes\n" in text
    assert printed(partial(print_report, all_causes=True), report).count("FAIL Bug") == 60
