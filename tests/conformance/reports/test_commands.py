import json
import os
import subprocess
import sys

import pytest

from nyro_conformance.reports.saved import load_report
from tests.conformance.reports.sample import MINIMAL, check, report_of, rival


def test_a_minimal_report_opens_in_every_format(cli, tmp_path):
    (tmp_path / "bare.json").write_text(json.dumps(MINIMAL))
    formats = ("html", "junit", "markdown", "json")
    ran = cli("report", tmp_path / "bare.json", *(f"--{name}={tmp_path / 'out' / name}" for name in formats))
    assert ran == (1, "", "bare: 1 check: 1 fail\n")
    for name in formats:
        assert "request.future.lost" in (tmp_path / "out" / name).read_text("utf-8")
    shown = cli("report", tmp_path / "bare.json").out
    assert "FAIL request.future.lost" in shown
    assert "\x1b" not in shown


def test_an_empty_report_is_written_and_is_no_success(cli, saved, tmp_path):
    ran = cli("report", saved(report_of()), *(f"--{name}={tmp_path / name}" for name in ("html", "junit", "markdown")))
    assert ran.status == 2
    assert "Nothing could be checked." in (tmp_path / "html").read_text("utf-8")


def test_shards_are_merged(cli, saved):
    shards = [saved(report_of(check(f"a/{name}")), name) for name in "xy"]
    assert cli("report", *shards, "--json", shards[0]).status == 0
    assert load_report(shards[0]) == report_of(check("a/x"), check("a/y"))


def test_several_targets_are_compared(cli, saved):
    ran = cli("report", saved(report_of(check("a/x")), "a"), saved(rival(), "b"))
    assert ran.status == 1
    assert "Compared" in ran.out


def test_several_targets_do_not_go_into_one_json_report(cli, saved, tmp_path):
    ran = cli("report", saved(report_of(), "a"), saved(rival(), "b"), "--json", tmp_path / "c")
    assert ran == (2, "", "error: a JSON report holds one target, and these are of 2: toy, rival\n")
    assert not (tmp_path / "c").exists()


def test_a_report_is_not_overwritten_by_its_own_page(cli, saved):
    path = saved(rival())
    assert cli("report", path, "--html", path).status == 2
    assert load_report(path) == rival()


@pytest.mark.parametrize(("command", "files"), [("report", 1), ("diff", 2)])
def test_a_missing_file_is_named(cli, tmp_path, command, files):
    ran = cli(command, *[tmp_path / "none.json"] * files)
    assert ran == (2, "", f"error: {tmp_path / 'none.json'}: No such file or directory\n")


def test_diff_fails_only_if_something_broke(cli, saved):
    good, bad = saved(report_of(check("a/x")), "good"), saved(report_of(check("a/x", "r.lost")), "bad")
    broke, mended = cli("diff", good, bad), cli("diff", bad, good)
    assert (broke.status, broke.out.split()[:3]) == (1, ["NEW", "Bug", "r.lost"])
    assert (mended.status, mended.out.split()[:3]) == (0, ["MENDED", "Bug", "r.lost"])


def test_diff_refuses_runs_that_share_no_check(cli, saved):
    ran = cli("diff", saved(report_of(check("a/x")), "a"), saved(rival(), "b"))
    assert ran.status == 2
    assert "nothing could be compared" in ran.err


def test_a_terminal_without_unicode_gets_escapes(saved):
    command = [sys.executable, "-m", "nyro_conformance", "report", saved(report_of(check("a/x"), target="né"))]
    ran = subprocess.run(command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "ascii"}, check=True)
    assert rb"n\xe9: 1 check" in ran.stdout


@pytest.mark.parametrize(
    ("rules", "status", "label"), [(["r.lost"], 0, "KNOWN"), (["r.lost", "r.mended"], 1, "STALE"), ([], 1, "FAIL Bug")]
)
def test_merged_shards_are_held_to_a_known_failures_file(cli, saved, tmp_path, rules, status, label):
    excused = check("a/y", "r.lost", outcome="known", known="Earlier.")
    shards = saved(report_of(check("a/x")), "one"), saved(report_of(excused), "two")
    (tmp_path / "known.toml").write_text("".join(f'[[known]]\nrule = "{rule}"\nreason = "Later."\n' for rule in rules))
    ran = cli("report", *shards, "--known", tmp_path / "known.toml")
    assert ran.status == status
    assert f"{label} r." in ran.out


def test_a_crash_does_not_exit_as_findings_do(cli, saved, monkeypatch):
    path = saved(report_of())
    monkeypatch.setattr("nyro_conformance.reports.saved.load_report", lambda _: 1 / 0)
    ran = cli("report", path)
    assert (ran.status, "ZeroDivisionError" in ran.err) == (2, True)
