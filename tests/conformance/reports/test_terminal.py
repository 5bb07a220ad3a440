import re

import pytest

from nyro_conformance.reports.detail import print_check
from nyro_conformance.reports.terminal import print_comparison, print_report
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


def test_known_findings_take_one_line_for_each_rule():
    known = [check(f"a/{number}", "r.lost", outcome="known", known="Later.") for number in range(50)]
    assert printed(print_report, report_of(*known)).startswith("KNOWN r.lost   50 checks on 1 route: Later.\n\nclient")


def test_a_run_that_judged_nothing_says_so():
    assert "Nothing could be checked." in printed(print_report, report_of(check("a/x", outcome="unsupported")))


def test_a_long_report_ends_by_recalling_the_worst():
    report = report_of(*(check(f"a/{number}", f"stream.r{number}") for number in range(60)), check("b/x", "r.lost"))
    assert printed(print_report, report).splitlines()[-3] == "Start with: r.lost, stream.r0, stream.r1"
