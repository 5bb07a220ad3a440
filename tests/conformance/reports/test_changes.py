import pytest

from nyro_conformance.reports.changes import find_changes, print_changes
from nyro_conformance.rules import SHOULD
from tests.conformance.reports.sample import check, printed, report_of, sample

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


@pytest.mark.parametrize(
    ("before", "after", "broke", "mended", "status"),
    [
        (PASSES, FAILS, 1, 0, 1),
        (FAILS, PASSES, 0, 1, 0),
        (FAILS, FAILS, 0, 0, 0),
        (FAILS, KNOWN, 0, 0, 0),
        (KNOWN, FAILS, 0, 0, 0),
        (PASSES, KNOWN, 1, 0, 1),
        (PASSES, WARNS, 0, 0, 0),
        (FAILS, check("a/x", "response.text.lost"), 1, 1, 1),
        (FAILS, check("a/x", "gateway.refused"), 1, 0, 1),
        (FAILS, check("a/x", outcome="unsupported"), 0, 0, 1),
        (FAILS, check("a/x", outcome="error"), 0, 0, 2),
        (check("a/x", outcome="error"), FAILS, 0, 0, 2),
    ],
)
def test_only_a_fault_that_came_or_went_counts(before, after, broke, mended, status):
    changes = find_changes(report_of(before, check("a/y")), report_of(after, check("a/y")))
    assert (len(changes.broke), len(changes.mended), changes.exit_status()) == (broke, mended, status)


def test_a_new_lesser_finding_breaks_a_strict_run():
    assert find_changes(report_of(PASSES), report_of(WARNS, strict=True)).exit_status() == 1
