import pytest
from msgspec.structs import replace

from nyro_conformance.reports.changes import find_changes
from nyro_conformance.reports.changes_terminal import print_changes
from nyro_conformance.rules import SHOULD
from tests.conformance.reports.sample import check, printed, report_of, sample

LOST = "request.text.lost"
PASSES, FAILS = check("a/x"), check("a/x", "request.text.lost")
KNOWN = check("a/x", "request.text.lost", outcome="known", known="Later.")
WARNS = check("a/x", "r.untidy", level=SHOULD)


def test_changes(text_snapshot):
    before = report_of(
        *(check(case) for case in ("usage/count", "text/gone")),
        check("settings/seed", "request.seed.lost"),
        check("text/tidy", route="gemini:gemini"),
        check("text/tidy", route="openai-responses:gemini"),
        check("text/tidy", route="gemini:anthropic"),
        check("media/sound", route="openai-chat:anthropic"),
    )
    assert printed(print_changes, find_changes(before, sample())) == text_snapshot


def kinds(changes):
    return {change.cause.id: change.kind for change in changes.causes}


@pytest.mark.parametrize(
    ("before", "after", "expected", "status"),
    [
        (PASSES, FAILS, {LOST: "new"}, 1),
        (FAILS, PASSES, {LOST: "mended"}, 0),
        (FAILS, FAILS, {}, 0),
        (FAILS, KNOWN, {}, 0),
        (KNOWN, FAILS, {}, 0),
        (PASSES, KNOWN, {LOST: "new"}, 1),
        (PASSES, WARNS, {"r.untidy": "new"}, 0),
        (FAILS, check("a/x", f"{LOST}:other"), {f"{LOST}:other": "new", LOST: "mended"}, 1),
        (FAILS, check("a/x", "gateway.refused"), {"gateway.refused": "new", LOST: "unchecked"}, 1),
        (FAILS, check("a/x", outcome="unsupported"), {LOST: "unchecked"}, 1),
        (FAILS, check("a/x", outcome="error"), {LOST: "unchecked"}, 2),
        (FAILS, check("a/other"), {LOST: "unchecked"}, 0),
        (FAILS, check("a/x", outcome="declined"), {LOST: "mended"}, 0),
        (check("a/x", "response.text.lost"), check("a/x", outcome="declined"), {"response.text.lost": "unchecked"}, 0),
        (check("a/x", outcome="error"), FAILS, {}, 2),
    ],
)
def test_only_a_cause_that_came_or_went_counts(before, after, expected, status):
    changes = find_changes(report_of(before, check("a/y")), report_of(after, check("a/y")))
    assert (kinds(changes), changes.exit_status()) == (expected, status)


def test_a_cause_spreads_to_more_checks_and_narrows_to_fewer():
    few, many = report_of(FAILS, check("a/y")), report_of(FAILS, check("a/y", LOST))
    spread, narrowed = find_changes(few, many), find_changes(many, few)
    assert (kinds(spread), spread.exit_status()) == ({LOST: "spread"}, 1)
    assert (kinds(narrowed), narrowed.exit_status()) == ({LOST: "narrowed"}, 0)


def test_a_cause_is_not_mended_while_one_of_its_checks_was_not_run_again():
    changes = find_changes(report_of(FAILS, check("a/y", LOST)), report_of(PASSES))
    assert kinds(changes) == {LOST: "narrowed"}
    assert "1 check could not show it again" in printed(print_changes, changes)


def test_a_cause_that_is_hidden_in_some_checks_is_mended_only_if_each_of_its_routes_is_clear():
    def after_refusing(route):
        before = report_of(FAILS, check("a/y", LOST, route=route))
        return kinds(find_changes(before, report_of(PASSES, check("a/y", "gateway.refused", route=route))))[LOST]

    assert (after_refusing(FAILS.route), after_refusing("gemini:gemini")) == ("mended", "narrowed")


@pytest.mark.parametrize(("gone", "kind"), [("request.tool.lost", "uncovered"), ("response.text.lost", "spread")])
def test_what_was_lost_before_may_now_meet_an_old_bug_on_the_same_leg(gone, kind):
    old = check("a/y", "api.gemini.schema")
    changes = find_changes(report_of(check("a/x", gone), old), report_of(check("a/x", "api.gemini.schema"), old))
    assert kinds(changes) == {"api.gemini.schema": kind, gone: "mended"}


def test_a_cause_that_a_fix_brought_to_light_names_what_hid_it():
    changes = find_changes(report_of(check("a/x", "gateway.refused")), report_of(FAILS))
    assert "an old bug that was hidden by gateway.refused" in printed(print_changes, changes)


def test_a_fix_that_shows_another_cause_under_its_rule_is_a_fix():
    changes = find_changes(report_of(check("a/x", f"{LOST}:all")), report_of(check("a/x", f"{LOST}:some")))
    assert kinds(changes) == {f"{LOST}:some": "new", f"{LOST}:all": "mended"}
    assert f"an old bug that was hidden by {LOST}:all" in printed(print_changes, changes)


def test_an_old_cause_on_a_turn_that_was_not_judged_before_has_not_spread():
    moved, second_turn = check("a/y", "response.content.reordered"), check("a/y", LOST)
    first_turn = report_of(FAILS, check("a/y", LOST))
    second_turn.findings[0] = replace(second_turn.findings[0], message="On the second turn: It is lost.")
    changes = find_changes(report_of(FAILS, moved), report_of(FAILS, second_turn))
    assert (kinds(changes)[LOST], changes.exit_status()) == ("uncovered", 0)
    assert "UNCOVERED" in printed(print_changes, changes)
    changes = find_changes(report_of(FAILS, moved), first_turn)
    assert (kinds(changes)[LOST], changes.exit_status()) == ("spread", 1)
    assert kinds(find_changes(report_of(second_turn), report_of(moved)))[LOST] == "unchecked"


def test_a_finding_that_is_now_put_down_to_another_cause_is_not_mended():
    after = check("a/x", "r.root", "r.root")
    after.findings[1] = replace(after.findings[1], rule=LOST)
    assert kinds(find_changes(report_of(FAILS), report_of(after))) == {"r.root": "new", LOST: "unchecked"}


def test_a_report_without_causes_is_compared_with_one_grouped_alike():
    new = check("a/x", f"{LOST}:first", f"{LOST}:second")
    old = replace(new, findings=[replace(one, cause=None, title=None) for one in new.findings])
    changes = find_changes(report_of(old), report_of(new))
    assert (changes.causes, changes.is_guessed, changes.exit_status()) == ([], True, 0)


def test_a_new_lesser_finding_breaks_a_strict_run():
    assert find_changes(report_of(PASSES), report_of(WARNS, strict=True)).exit_status() == 1
