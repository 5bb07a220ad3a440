import json

import pytest

from nyro_conformance.exceptions import SetupError
from nyro_conformance.older_reports import with_cause_ids
from nyro_conformance.reports import saved as saved_module
from nyro_conformance.reports.saved import load_report, merge
from nyro_conformance.results import KnownFailure
from tests.conformance.reports.sample import MINIMAL, check, hostile, report_of, sample


@pytest.mark.parametrize("report", [sample(), hostile(), report_of()], ids=["sample", "hostile", "empty"])
def test_a_report_comes_back_as_it_was_saved(saved, report):
    assert load_report(saved(report)) == with_cause_ids(report)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_report_opens_as_editors_and_shells_save_it(tmp_path, encoding):
    (tmp_path / "r").write_text(json.dumps(MINIMAL | {"later": 1}, indent=1), encoding, newline="\r\n")
    assert load_report(tmp_path / "r").results[0].case == "future/thing"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not valid JSON"),
        (json.dumps(MINIMAL)[:-9], "not valid JSON"),
        ("[" * 100_000, "not valid JSON"),
        ("[]", "not a report"),
        ('{"format": 1, "results": []}', "`target`"),
        ('{"format": 2}', "has format 2"),
        ('{"format": 1, "target": "x", "results": [{"id": "a"}]}', "a report of `lint`"),
        (json.dumps(MINIMAL).replace('"fail"', '"fine"'), r"results\[0\].outcome"),
    ],
    ids=lambda value: value[:24],
)
def test_a_file_that_is_no_report_is_named_with_the_cause(tmp_path, text, cause):
    (tmp_path / "odd.json").write_text(text)
    with pytest.raises(SetupError, match=f"odd.json: .*{cause}"):
        load_report(tmp_path / "odd.json")


def test_a_report_past_the_limit_is_refused(saved, monkeypatch):
    monkeypatch.setattr(saved_module, "MAX_REPORT_BYTES", 100)
    with pytest.raises(SetupError, match="larger than the limit"):
        load_report(saved(sample()))


def test_shards_merge_to_the_same_report_in_any_order():
    results = [check("a/x", "r.lost"), check("a/x", route="gemini:gemini"), check("b/y")]
    shards = [report_of(results[1]), report_of(results[0], results[2])]
    assert merge(shards) == merge(shards[::-1]) == merge(shards * 2) == report_of(*results)


def test_a_known_failure_is_stale_only_if_it_occurred_in_no_shard():
    occurs, elsewhere = KnownFailure("r.lost", "why", "a/*"), KnownFailure("r.lost", "why", route="gemini:*")
    shards = [report_of(check("a/x"), stale=[occurs, elsewhere]), report_of(check("a/y", "r.lost"), stale=[elsewhere])]
    assert merge(shards).stale == [elsewhere]


def test_a_merged_run_is_partial_until_every_check_has_a_verdict():
    cut = report_of(check("a/x", outcome="error"), partial=True)
    assert merge([report_of(check("a/y")), cut]).partial
    assert merge([cut, report_of(check("a/x"))]) == merge([report_of(check("a/x")), cut]) == report_of(check("a/x"))


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        (report_of(check("a/x")), "disagree on a/x"),
        (report_of(strict=True), "--strict"),
        (report_of(target="other"), "cannot be merged"),
    ],
)
def test_reports_that_are_not_shards_of_one_run_are_refused(other, cause):
    with pytest.raises(SetupError, match=cause):
        merge([report_of(check("a/x", "r.lost")), other])


def test_a_binary_body_must_be_base64(tmp_path):
    message = {"sender": "gateway", "receiver": "client", "headers": {}, "body": "", "body_base64": "no!"}
    result = MINIMAL["results"][0] | {"messages": [message]}
    (tmp_path / "odd.json").write_text(json.dumps(MINIMAL | {"results": [result]}))
    with pytest.raises(SetupError, match="`body_base64` is not base64"):
        load_report(tmp_path / "odd.json")


def test_a_report_of_other_cases_such_as_those_of_fuzz_shows_no_entry_to_be_stale(cli, saved, tmp_path):
    known = tmp_path / "known.toml"
    known.write_text('format = 2\n[[known]]\ncause = "request.text.lost"\n')
    assert cli("report", saved(report_of(check("fuzz/seed-1")).stamped()), "--known", known).status == 0
